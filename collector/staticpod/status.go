package staticpod

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/nodediag/nodediag/internal/crilog"
	"github.com/nodediag/nodediag/internal/host/blocking"
	"github.com/nodediag/nodediag/internal/model"
)

// status is failing whenever something that the source did not read could hide a fault.
func (s *source) status() (model.SourceState, string) {
	failures, notes := []string{s.files.unseen(), s.absence, s.store.loss()}, []string{s.store.trouble()}
	if s.unwatched != nil {
		notes = append(notes, "polling: "+s.unwatched.Error())
	}
	if s.unseenLogs != nil {
		unseen := "cannot see in " + s.podLogs + " which versions have started: " + s.unseenLogs.Error()
		if s.isRolloutUnseen {
			failures = append(failures, unseen)
		} else {
			notes = append(notes, unseen)
		}
	}
	state, lead := model.SourceFailing, joinDetails(failures)
	switch {
	case lead != "":
	case s.files.exists:
		state, lead = model.SourceOK, model.Count(len(s.verdict.Pods), "pod")+" in "+s.files.path
	default:
		state, lead = model.SourceAbsent, "there is no "+s.files.path
	}
	return state, joinDetails(slices.Insert(notes, 0, lead))
}

func joinDetails(details []string) string {
	return strings.Join(slices.DeleteFunc(details, func(detail string) bool { return detail == "" }), "; ")
}

// explainAbsence returns "" if the directory exists, or if the node has no use for one.
func (s *source) explainAbsence() string {
	if s.files.exists {
		return ""
	}
	lead := "there is no " + s.files.path
	if len(s.history.Pods) > 0 {
		return lead + ", though the node had static pods. If they are meant to be gone, make the directory again, empty"
	}
	if etc, err := s.config.Host.Root.Resolve("/etc"); err == nil && s.exists("/etc") && s.files.isUnmounted(s.files.path, etc) {
		return lead + " in the agent's view, and that part of the host is not mounted for it"
	}
	root, podLogs := s.config.Host.Root, s.podLogs
	// Logs that cannot be listed are for their own source to report.
	entries, _ := blocking.Call(&s.logDisk, diskLimit, func() ([]fs.DirEntry, error) { return root.ReadDir(podLogs) })
	for _, entry := range entries {
		// The API server's UIDs have dashes, and the kubelet's hash of a manifest has none.
		const hashLength = 32
		if pod, ok := crilog.ParsePodDirectory(entry.Name()); ok && len(pod.UID) == hashLength && !strings.Contains(pod.UID, "-") {
			return lead + ", though " + podLogs + " holds the logs of static pods. If their manifests are elsewhere, set --manifests.dir"
		}
	}
	return ""
}
