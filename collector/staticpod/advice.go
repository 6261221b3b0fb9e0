package staticpod

import (
	"fmt"
	"path"
	"slices"

	"github.com/nodediag/nodediag/internal/manifest"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact"
)

// Both scripts take the copy and the manifest's path. They write a dotfile first,
// so that the kubelet never reads half a manifest.
const (
	stageScript   = `umask 077; mkdir -p "${2%/*}" && t=$(mktemp "${2%/*}/.new-XXXXXX") && trap "rm -f \"\$t\"" EXIT && cp "$1" "$t" && `
	createScript  = stageScript + `ln -T "$t" "$2"`
	replaceScript = stageScript + `cp -P --backup=numbered "$2" /root/ && mv -T "$t" "$2"`
)

func scriptCommand(script, from, to string) string {
	return fmt.Sprintf("`sudo sh -c '%s' sh %s %s`", script, redact.ShellWord(from), redact.ShellWord(to))
}

// restorable returns the version that advice may put in place, or nil: the newest
// that was not seen to fail. Anything older is out of date, however well it ran.
func (r *record) restorable() *version {
	isUsable := func(v *version) bool {
		return v != nil && !v.Failed && (!r.RemovedAt.IsZero() || v.Fingerprint != r.current().Fingerprint)
	}
	if r.RemovedAt.IsZero() && r.ranWell(r.current()) {
		return nil // The edit is not to blame.
	}
	for i := range slices.Backward(r.Versions) {
		if v := &r.Versions[i]; isUsable(v) {
			return v
		}
	}
	if isUsable(r.Good) {
		return r.Good
	}
	return nil
}

func (r *record) ranWell(v *version) bool {
	return r.Good != nil && r.Good.Proven && r.Good.Fingerprint == v.Fingerprint
}

// describe claims no more for a version than was seen of it.
func (r *record) describe(v *version) string {
	switch {
	case r.ranWell(v):
		return "The last version that ran well"
	case v.Fingerprint == r.current().Fingerprint:
		return "The last version that was seen"
	}
	return "An earlier version, which is not known to have run well,"
}

// revertAdvice says how to undo the edit of a file that is there but faulty.
func (s *source) revertAdvice(symptom *model.Symptom) []string {
	r := s.history.Pods[podKey(symptom.Container)]
	if r == nil || symptom.Subject != r.current().Path || symptom.Problem == staticPodStrayFile {
		return nil
	}
	v := r.restorable()
	saved := s.store.copyPath(r, v)
	if saved == "" {
		return s.otherCopies(r, nil)
	}
	return slices.Concat([]string{
		fmt.Sprintf("%s is saved. See what going back would undo: `sudo diff %s %s`.%s",
			r.describe(v), redact.ShellWord(saved), redact.ShellWord(symptom.Subject), etcdCaution(r)),
		"To go back, which restarts the pod and first copies the present file to /root: " + scriptCommand(replaceScript, saved, symptom.Subject) + ".",
	}, s.otherCopies(r, v))
}

// restoreAdvice says how to bring back a pod whose file has gone.
func (s *source) restoreAdvice(r *record) (advice []string) {
	v := r.restorable()
	from := s.store.copyPath(r, v)
	lead := ""
	if from != "" {
		lead = r.describe(v) + " is saved."
	}
	parked, isSame := s.findParked(r, v)
	if isSame {
		advice = append(advice, "It may have been moved to "+redact.FileName(parked)+", which has the same text.")
		if from == "" {
			from, lead = parked, r.describe(v)+" is in that file."
		}
	}
	if from != "" {
		if last := s.store.copyPath(r, r.current()); v.Fingerprint != r.current().Fingerprint {
			lead += " The version that followed it was faulty, or did not stay up."
			if last != "" {
				lead += fmt.Sprintf(" See what going back would undo: `sudo diff %s %s`.", redact.ShellWord(from), redact.ShellWord(last))
			}
			advice, lead = append(advice, lead+etcdCaution(r)), ""
		} else {
			lead += " "
		}
		advice = append(advice, lead+"To put it back, which fails rather than overwrite a file: "+scriptCommand(createScript, from, s.freePath(r, v))+".")
	}
	advice = append(advice, s.otherCopies(r, v)...)
	if parked != "" && !isSame {
		advice = append(advice, redact.FileName(parked)+" is not known to be the current manifest, and may be an old one. Use it only after checking each flag and the image.")
	}
	return advice
}

func etcdCaution(r *record) string {
	if r.component() != model.Etcd {
		return ""
	}
	return " Do not take etcd back across a change of its data directory, its members or its minor version."
}

// otherCopies names, without a command, what is worth reading besides the offered version.
func (s *source) otherCopies(r *record, offered *version) []string {
	isOther := r.Good != nil && r.Good.Fingerprint != r.current().Fingerprint && (offered == nil || offered.Fingerprint != r.Good.Fingerprint)
	if good := s.store.copyPath(r, r.Good); good != "" && isOther {
		return []string{fmt.Sprintf("%s is older, and may be out of date. It is saved for comparison: `sudo cat %s`.", r.describe(r.Good), redact.ShellWord(good))}
	}
	if last := s.store.copyPath(r, r.current()); last != "" && offered == nil && !r.RemovedAt.IsZero() {
		return []string{fmt.Sprintf("The last version that was seen was faulty, or did not stay up, so correct it before using it: `sudo cat %s`.", redact.ShellWord(last))}
	}
	return nil
}

// freePath is where the version was, unless another file has taken that name.
func (s *source) freePath(r *record, v *version) string {
	if s.files.at(v.Path) == nil {
		return v.Path
	}
	return path.Join(path.Dir(v.Path), r.Namespace+"-"+r.Name+".yaml")
}

// findParked looks where people and OpenShift's scripts put a manifest to stop its
// pod. isSame says that the file holds the given version, which may be nil.
func (s *source) findParked(r *record, v *version) (found string, isSame bool) {
	if !r.component().IsControlPlane() {
		return "", false
	}
	dir, name := path.Split(r.current().Path)
	for _, place := range []string{"." + name, "../" + name, "../manifests-stopped/" + name, "../disabled-manifests/" + name} {
		parked := path.Join(dir, place)
		content, err := s.config.Host.Root.ReadFile(parked, manifest.MaxSize)
		if err == nil && v != nil && digest(string(content)) == v.Digest {
			return parked, true
		}
		if err == nil && found == "" {
			found = parked
		}
	}
	return found, false
}
