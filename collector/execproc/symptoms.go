package execproc

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

// historyKey is the same for a container and the one that replaces it.
func historyKey(names model.Container) model.Container {
	if names.Pod != "" {
		names.ID = ""
	}
	return names
}

// containerSymptoms also returns the hangs whose pod has been deleted, so that
// they end without waiting for the log to fall silent.
func (s *source) containerSymptoms(v *view) (symptoms []model.Symptom, over []model.Key) {
	t := s.table
	for _, c := range t.containers {
		isMonitorStopped := c.init != nil && c.init.parent != nil && c.init.parent.isStopped()
		if len(c.runs)+len(c.runtimes)+len(c.leftovers) == 0 && !isMonitorStopped && c.monitorStopped == 0 {
			continue
		}
		t.follow(c)
		leftovers := t.probeLeftovers(c)
		v.addContainer(c, leftovers)

		h := s.historyOf(c)
		hang, leak := t.judge(c, h, leftovers)
		if hang != nil {
			h.recordHang(hang, leftovers, t.now)
		}
		if h.until > t.now {
			s.histories[historyKey(c.names)] = h
		}
		if leak != nil {
			if h.hang != nil {
				leak.since = max(leak.since, h.since)
			}
			symptoms = append(symptoms, t.symptom(execProcessLeak, c.names, leak, v.now))
		}
	}
	for key, h := range s.histories {
		switch {
		case !s.exists(h.names):
			delete(s.histories, key)
			// Only the API tells a deleted pod from one between two containers.
			if h.names.Pod != "" && s.Pods.whyUnknown() == "" {
				over = append(over, model.Key{Problem: execProbeHang, Subject: h.names.String()})
			}
		case h.until <= t.now:
			delete(s.histories, key)
		case h.hang != nil:
			symptoms = append(symptoms, t.symptom(execProbeHang, h.names, h.hang, v.now))
		}
	}
	return symptoms, over
}

func (s *source) historyOf(c *container) *history {
	h := s.histories[historyKey(c.names)]
	if h == nil {
		// The container may have got its name since.
		unnamed := model.Container{ID: c.names.ID, UID: c.names.UID}
		h = cmp.Or(s.histories[unnamed], &history{})
		delete(s.histories, unnamed)
	}
	h.names = c.names
	return h
}

// exists reports whether a container runs or, as its pod is still there, may run again.
func (s *source) exists(names model.Container) bool {
	if s.table.containers[names.ID] != nil || s.Pods.lookup(names) != nil {
		return true
	}
	for _, c := range s.table.containers {
		if names.UID != "" && c.names.UID == names.UID {
			return true
		}
	}
	return false
}

func (s *source) runtimeSymptoms(v *view) []model.Symptom {
	var symptoms []model.Symptom
	for parent, zombies := range s.table.uncollected() {
		slices.SortFunc(zombies, oldestFirst)
		for _, p := range zombies[:min(len(zombies), maxViewedOfAKind)] {
			v.add(p, "", kindZombie, 0, false)
		}
		if len(zombies) < leakProcesses {
			continue
		}
		summary := fmt.Sprintf("%s has not collected %s", safetext.Line(parent), s.table.census(zombies))
		f := &fault{since: zombies[leakProcesses-1].started, processes: zombies, what: func(string) string { return summary }}
		symptom := s.table.symptom(execProcessLeak, model.Container{}, f, v.now)
		symptom.Subject, symptom.Component = safetext.Line(parent), model.Runtime
		symptoms = append(symptoms, symptom)
	}
	return symptoms
}
