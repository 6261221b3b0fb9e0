package manifest

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

const (
	// maxNamed is how many files of one pod a finding names.
	maxNamed    = 4
	maxEvidence = 400
	maxReason   = 200
)

// Severity is critical for the control plane's pods, and warning for the rest.
func Severity(component model.Component) model.Severity {
	if component.IsControlPlane() {
		return model.Critical
	}
	return model.Warning
}

// pod names the pod that the file defines, or was meant to.
func (e *entry) pod() model.Container {
	d := e.Document
	switch {
	case d.IsPod():
	case e.stray:
		return model.Container{} // a rejected copy harms no pod
	case e.Former.Pod != "":
		return e.Former
	case d.foreign || d.Name == "":
		return model.Container{}
	}
	return model.Container{Namespace: d.Namespace, Pod: d.Name}
}

func (e *entry) component() model.Component {
	switch pod := e.pod(); {
	case e.Document.IsPod():
		return e.Document.Component()
	case pod.Pod != "":
		return cmp.Or(e.FormerComponent, ComponentOf(pod))
	case e.Document.foreign:
		return ""
	}
	return componentNamed(e.Name)
}

func (e *entry) shown() string { return redact.FileName(e.Name) }

func (e *entry) symptom(problem model.ProblemName) model.Symptom {
	pod, component := e.pod(), e.component()
	return model.Symptom{
		Problem: problem, Subject: e.path, Weight: model.Proof, Severity: Severity(component),
		Component: component, Container: pod, Since: e.since(),
	}
}

func (e *entry) evidence(kind model.EvidenceKind, line int, text string) model.Evidence {
	return model.Evidence{Time: e.since(), Source: e.path, Line: line, Text: text, Kind: kind}
}

func (e *entry) editEvidence() []model.Evidence {
	if e.Edit == "" {
		return nil
	}
	return []model.Evidence{{Time: cmp.Or(e.EditedAt, e.since()), Source: e.path, Text: e.Edit, Kind: model.DiffEvidence}}
}

// difference shows how e differs from another file.
func (e *entry) difference(from *entry) model.Evidence {
	if e.Document.Fingerprint == from.Document.Fingerprint {
		return e.evidence("", 0, fmt.Sprintf("%s and %s define the pod identically, but an edit to one may be undone by the other", from.shown(), e.shown()))
	}
	return e.evidence(model.DiffEvidence, 0, Diff(from.path, e.path, from.Document.Text, e.Document.Text))
}

// moveOut is a command that takes the file out of the kubelet's sight and
// overwrites nothing.
func (e *entry) moveOut() string {
	return fmt.Sprintf("`sudo mv --backup=numbered %s /root/`", redact.ShellWord(e.path))
}

// editCommand keeps a copy of the file and opens it. Unlike an editor, sudoedit
// puts no working file into the directory.
func (e *entry) editCommand() string {
	return fmt.Sprintf("`sudo install -m 600 --backup=numbered %s /root/ && sudoedit %[1]s`", redact.ShellWord(e.path))
}

// restartAdvice warns of what taking away any one of a pod's files does.
func (e *entry) restartAdvice() string {
	return "Moving either file restarts the pod, even if that file is not the one in use." + restartCost(e.component())
}

// restartCost is a further sentence or two for a component whose restart matters.
func restartCost(component model.Component) string {
	const outage = " This node's API server can be away for over a minute, and with no other control-plane node so is the cluster's API."
	switch {
	case component == model.Etcd:
		return outage + " Check that the other etcd members are healthy first, and do one node at a time."
	case component == model.APIServer:
		return outage + " Check that the other API servers are healthy first, and do one node at a time."
	case component.IsControlPlane():
		return " Do one control-plane node at a time."
	}
	return ""
}

// discardAdvice is for a file that the kubelet rejects and no pod needs.
func (e *entry) discardAdvice() []string {
	if e.Former.Pod != "" {
		// The kubelet remembers the pod that a file last defined, and stops it when the file goes.
		return []string{
			"It once defined a pod, so moving it restarts that pod if another file defines it too." + restartCost(e.FormerComponent),
			"Move it out of the directory: " + e.moveOut() + ".",
		}
	}
	return []string{"It defines no pod. Unless a pod mounts it or names it in a flag, move it out of the directory: " + e.moveOut() + "."}
}

// repairAdvice is for the file that a pod falls back on when its stray is gone.
func (e *entry) repairAdvice() string {
	return "Repair " + e.shown() + " first, since the pod cannot run properly from it. Saving it restarts the pod, at the cost that the next step gives: " + e.editCommand() + "."
}

func (e *entry) straySymptom() model.Symptom {
	s, d, original := e.symptom(staticPodStrayFile), e.Document, e.original
	switch {
	case !d.IsPod():
		s.Summary = e.shown() + " is a leftover that the kubelet tries to read as a pod at every scan"
		s.Evidence = []model.Evidence{e.evidence("", 0, "the kubelet reads every name that does not begin with a dot")}
		s.Advice = e.discardAdvice()
		return s
	case len(e.rivals) > 1:
		e.explainRival(&s)
	case original == nil:
		s.Summary = fmt.Sprintf("%s is named like a backup, yet the kubelet runs pod %s from it", e.shown(), d.Key())
		s.Advice = []string{
			"No other file defines this pod, so renaming the file restarts it, and moving the file away stops it for good." + restartCost(e.component()),
			"If the pod should run, give the file a proper name that is not taken: `sudo mv -nvT " + redact.ShellWord(e.path) + " " + redact.ShellWord(path.Dir(e.path)) + "/NAME.yaml`.",
			"Only if the pod was meant to stop, move the file out of the directory: " + e.moveOut() + ".",
		}
	case original.Document.IsPod():
		s.Summary = fmt.Sprintf("%s is a stray copy of %s, and the kubelet runs it as a further pod, %s", e.shown(), original.shown(), d.Key())
		s.Advice = []string{"Moving the file stops that pod for good. If nothing needs the pod, move it out of the directory: " + e.moveOut() + "."}
	default:
		s.Summary = fmt.Sprintf("The kubelet runs pod %s from the stray copy %s, which hides that it cannot use %s", d.Key(), e.shown(), original.shown())
		s.Advice = []string{original.repairAdvice(), e.restartAdvice(), "Then move the copy out of the directory: " + e.moveOut() + "."}
	}
	s.Evidence = []model.Evidence{e.evidence("", 0, "defines pod "+d.Key()+"; the kubelet reads every name that does not begin with a dot")}
	if original != nil && original.Document.Text != "" {
		s.Evidence = append(s.Evidence, e.difference(original))
	}
	return s
}

// explainRival words the finding for a stray that shares its pod with other files.
func (e *entry) explainRival(s *model.Symptom) {
	key, winner, kept := e.Document.Key(), e.winner(), cmp.Or(e.original, e)
	if winner == e {
		s.Summary = fmt.Sprintf("The kubelet runs pod %s from the stray copy %s, not from %s", key, e.shown(), cmp.Or(e.original, e.rivals[0]).shown())
	} else {
		s.Summary = fmt.Sprintf("%s is a stray copy that also defines pod %s; the kubelet runs %s", e.shown(), key, winner.shown())
	}
	switch {
	case kept == e:
		s.Advice = append(s.Advice, "Compare the files that define this pod, and keep the current one. Go on only if that is not "+e.shown()+".")
	case !kept.Document.IsPod() || len(kept.Document.commands.faults) > 0:
		s.Advice = append(s.Advice, kept.repairAdvice())
	case winner == e && kept.Document.Fingerprint != e.Document.Fingerprint:
		s.Advice = append(s.Advice, "Check that "+kept.shown()+" has the settings that you want: they differ from those that run, and take over.")
	}
	s.Advice = append(s.Advice, e.restartAdvice(), "Move the copy out of the directory rather than deleting it: "+e.moveOut()+".")
	if kept != e {
		s.Advice = append(s.Advice, "Straight afterwards, `sudo touch -c "+redact.ShellWord(kept.path)+"` spares the wait for the kubelet's next scan.")
	}
}

// duplicateSymptom is made for the winner.
func (e *entry) duplicateSymptom() model.Symptom {
	s := e.symptom(staticPodDuplicate)
	s.Subject = e.Document.Key()
	// The clash began with the second file.
	byAge := slices.SortedFunc(slices.Values(e.rivals), func(a, b *entry) int { return a.since().Compare(b.since()) })
	s.Since = byAge[1].since()
	for _, rival := range byAge {
		if rival.stray {
			s.Since = rival.since() // an edit of the original is not when it began
			break
		}
	}

	losers := e.rivals[:len(e.rivals)-1]
	var names []string
	for _, loser := range losers[:min(len(losers), maxNamed)] {
		names = append(names, loser.shown())
		s.Evidence = append(s.Evidence, e.difference(loser))
	}
	if more := len(losers) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("%d more", more))
	}
	s.Summary = fmt.Sprintf("%d files define pod %s; the kubelet runs %s, which sorts last, and not %s",
		len(e.rivals), s.Subject, e.shown(), strings.Join(names, " or "))
	s.Evidence = slices.Insert(s.Evidence, 0, e.evidence("", 0, "runs; an edit to another of the files holds only until the kubelet's next scan"))
	s.Advice = []string{
		e.restartAdvice(),
		"Compare the files and keep the current one. Move the others out of " + safetext.Line(path.Dir(e.path)) + " with `sudo mv --backup=numbered FILE /root/`. If they are meant to be different pods, give each its own metadata.name.",
	}
	return s
}

func (e *entry) invalidSymptom() model.Symptom {
	s, d := e.symptom(staticPodInvalid), e.Document
	reason := safetext.Truncate(d.Rejection, maxReason)
	s.Summary = fmt.Sprintf("The kubelet cannot use %s: %s", e.shown(), reason)
	s.Evidence = []model.Evidence{e.evidence("", d.rejectionLine, reason)}
	// A line by itself may hold a secret without its name.
	if lines := strings.Split(redact.Text(d.Text), "\n"); d.Text != "" && d.rejectionLine > 0 && d.rejectionLine <= len(lines) {
		s.Evidence = append(s.Evidence, e.evidence(model.CommandEvidence, d.rejectionLine, safetext.Truncate(lines[d.rejectionLine-1], maxEvidence)))
	}
	s.Evidence = append(s.Evidence, e.editEvidence()...)
	if e.stray || d.foreign && e.Former.Pod == "" {
		s.Advice = e.discardAdvice()
	} else {
		s.Advice = []string{"The kubelet runs nothing from this file, not even its last good version. Keep a copy outside the directory and correct it: " + e.editCommand() + "."}
	}
	return s
}

func (e *entry) commandSymptom() model.Symptom {
	s, faults := e.symptom(staticPodBadCommand), e.Document.commands.faults
	first := faults[0]
	s.Container.Name = first.container
	s.Summary = fmt.Sprintf("%s line %d, container %s: %s", e.shown(), first.line, redact.Mention(first.container), first.what)
	for _, f := range faults {
		s.Evidence = append(s.Evidence, e.evidence(model.CommandEvidence, f.line, safetext.Truncate(strings.TrimLeft(redact.Text(f.context), " \t"), maxEvidence)))
		s.Advice = append(s.Advice, fmt.Sprintf("Line %d: %s", f.line, f.remedy))
	}
	correct := "Keep a copy outside the directory and correct the file: " + e.editCommand() + ". Saving it restarts the pod and deletes its logs."
	if e.Edit != "" {
		correct += " Do not repeat the edit on other nodes."
	}
	s.Advice = slices.Concat([]string{correct}, slices.Compact(s.Advice))
	s.Evidence = append(s.Evidence, e.editEvidence()...)
	return s
}
