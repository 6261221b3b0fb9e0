package manifest

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/nodediag/nodediag/internal/catalog"
	"github.com/nodediag/nodediag/internal/observe"
	"github.com/nodediag/nodediag/internal/redact"
	"github.com/nodediag/nodediag/internal/report"
	"github.com/nodediag/nodediag/internal/safetext"
)

const (
	// maxNamed is how many files of one pod a finding names.
	maxNamed    = 4
	maxEvidence = 400
	maxReason   = 200
)

// Severity is critical for the control plane's pods, and warning for the rest.
func Severity(component catalog.Component) catalog.Severity {
	if component.IsControlPlane() {
		return catalog.Critical
	}
	return catalog.Warning
}

// pod names the pod that the file defines, or was meant to.
func (e *entry) pod() observe.Container {
	d := e.Document
	switch {
	case d.IsPod():
	case e.stray:
		return observe.Container{} // a rejected copy harms no pod
	case e.Former.Pod != "":
		return e.Former
	case d.foreign || d.Name == "":
		return observe.Container{}
	}
	return observe.Container{Namespace: d.Namespace, Pod: d.Name}
}

func (e *entry) component() catalog.Component {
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

func (e *entry) symptom(problem catalog.Name) observe.Symptom {
	pod, component := e.pod(), e.component()
	return observe.Symptom{
		Problem: problem, Subject: e.path, Weight: observe.Proof, Severity: Severity(component),
		Component: component, Container: pod, Since: e.since(),
	}
}

func (e *entry) evidence(kind report.EvidenceKind, line int, text string) report.Evidence {
	return report.Evidence{Time: e.since(), Source: e.path, Line: line, Text: text, Kind: kind}
}

func (e *entry) editEvidence() []report.Evidence {
	if e.Edit == "" {
		return nil
	}
	return []report.Evidence{{Time: cmp.Or(e.EditedAt, e.since()), Source: e.path, Text: e.Edit, Kind: report.Diff}}
}

// difference shows how e differs from another file.
func (e *entry) difference(from *entry) report.Evidence {
	if e.Document.Fingerprint == from.Document.Fingerprint {
		return e.evidence("", 0, fmt.Sprintf("%s and %s define the pod identically, but an edit to one may be undone by the other", from.shown(), e.shown()))
	}
	return e.evidence(report.Diff, 0, Diff(from.path, e.path, from.Document.Text, e.Document.Text))
}

// moveOut is a command that takes the file out of the kubelet's sight and
// overwrites nothing.
func (e *entry) moveOut() string {
	return fmt.Sprintf("`sudo mv --backup=numbered %s /root/`", redact.ShellWord(e.path))
}

// restartAdvice warns of what taking away any one of a pod's files does.
func (e *entry) restartAdvice() string {
	advice := "Before you move it: taking away either file stops the pod at once, even if that file is not the one in use. It returns at the kubelet's next scan, within 20 s."
	switch component := e.component(); {
	case component == catalog.Etcd:
		advice += " This restarts etcd: check that the other members are healthy first, and do one node at a time."
	case component.IsControlPlane():
		advice += " Do one control-plane node at a time."
	}
	return advice
}

func (e *entry) straySymptom() observe.Symptom {
	s, d, original := e.symptom(catalog.StaticPodStrayFile), e.Document, e.original
	switch {
	case !d.IsPod():
		s.Summary = e.shown() + " is a leftover that the kubelet tries to read as a pod at every scan"
		s.Evidence = []report.Evidence{e.evidence("", 0, "the kubelet reads every name that does not begin with a dot")}
		s.Advice = []string{"Move it out of the directory: " + e.moveOut() + "."}
		return s
	case len(e.rivals) > 1:
		e.explainRival(&s)
	case original == nil:
		s.Summary = fmt.Sprintf("%s is named like a backup, yet the kubelet runs pod %s from it", e.shown(), d.Key())
		s.Advice = []string{
			"No other file defines this pod. If it should run, give the file its proper name. If renaming was meant to stop it, move it out of the directory: " + e.moveOut() + ".",
			"Renaming the file restarts the pod, so for the control plane do one node at a time.",
		}
	case original.Document.IsPod():
		s.Summary = fmt.Sprintf("%s is a stray copy of %s, and the kubelet runs it as a further pod, %s", e.shown(), original.shown(), d.Key())
		s.Advice = []string{"Moving it out of the directory stops that pod: " + e.moveOut() + "."}
	default:
		s.Summary = fmt.Sprintf("The kubelet runs pod %s from the stray copy %s, which hides that it cannot use %s", d.Key(), e.shown(), original.shown())
		s.Advice = []string{"Repair " + original.shown() + " first, or the pod stops for good.", e.restartAdvice(), "Then move the copy out of the directory: " + e.moveOut() + "."}
	}
	s.Evidence = []report.Evidence{e.evidence("", 0, "defines pod "+d.Key()+"; the kubelet reads every name that does not begin with a dot")}
	if original != nil && original.Document.Text != "" {
		s.Evidence = append(s.Evidence, e.difference(original))
	}
	return s
}

// explainRival words the finding for a stray that shares its pod with other files.
func (e *entry) explainRival(s *observe.Symptom) {
	key, winner, kept := e.Document.Key(), e.winner(), cmp.Or(e.original, e)
	if winner == e {
		s.Summary = fmt.Sprintf("The kubelet runs pod %s from the stray copy %s, not from %s", key, e.shown(), cmp.Or(e.original, e.rivals[0]).shown())
	} else {
		s.Summary = fmt.Sprintf("%s is a stray copy that also defines pod %s; the kubelet runs %s", e.shown(), key, winner.shown())
	}
	if !kept.Document.IsPod() || len(kept.Document.commands.faults) > 0 {
		s.Advice = append(s.Advice, "Repair "+kept.shown()+" first: it has a mistake of its own, and the pod would not run properly from it.")
	}
	s.Advice = append(s.Advice, e.restartAdvice(), "Move the copy out of the directory rather than deleting it: "+e.moveOut()+".")
	if kept != e {
		s.Advice = append(s.Advice, "Straight afterwards, `sudo touch "+redact.ShellWord(kept.path)+"` brings the pod back without waiting for the scan.")
	}
}

// duplicateSymptom is made for the winner.
func (e *entry) duplicateSymptom() observe.Symptom {
	s := e.symptom(catalog.StaticPodDuplicate)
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
		"Keep one file and move the rest out of " + safetext.Line(path.Dir(e.path)) + ". If they are meant to be different pods, give each its own metadata.name.",
	}
	return s
}

func (e *entry) invalidSymptom() observe.Symptom {
	s, d := e.symptom(catalog.StaticPodInvalid), e.Document
	reason := safetext.Truncate(safetext.Line(d.Rejection), maxReason)
	s.Summary = fmt.Sprintf("The kubelet cannot use %s: %s", e.shown(), reason)
	s.Evidence = []report.Evidence{e.evidence("", d.rejectionLine, reason)}
	// A line by itself may hold a secret without its name.
	if lines := strings.Split(redact.Text(d.Text), "\n"); d.Text != "" && d.rejectionLine > 0 && d.rejectionLine <= len(lines) {
		s.Evidence = append(s.Evidence, e.evidence(report.Command, d.rejectionLine, safetext.Truncate(lines[d.rejectionLine-1], maxEvidence)))
	}
	s.Evidence = append(s.Evidence, e.editEvidence()...)
	if e.stray || d.foreign && e.Former.Pod == "" {
		s.Advice = []string{"It defines no pod, so moving it out restarts nothing: " + e.moveOut() + ". If a pod mounts the file, change that path too."}
	} else {
		s.Advice = []string{"The kubelet runs nothing from this file, not even its last good version. Correct it, and keep any backup outside the directory."}
	}
	return s
}

func (e *entry) commandSymptom() observe.Symptom {
	s, faults := e.symptom(catalog.StaticPodBadCommand), e.Document.commands.faults
	first := faults[0]
	s.Container.Name = first.container
	s.Summary = fmt.Sprintf("%s line %d, container %s: %s", e.shown(), first.line, redact.Mention(first.container), first.what)
	for _, f := range faults {
		s.Evidence = append(s.Evidence, e.evidence(report.Command, f.line, safetext.Truncate(strings.TrimLeft(redact.Text(f.context), " \t"), maxEvidence)))
		s.Advice = append(s.Advice, fmt.Sprintf("Line %d: %s", f.line, f.remedy))
	}
	caution := "Keep any backup outside the directory."
	if e.Edit != "" {
		caution = "Do not repeat the edit on other nodes, and keep any backup outside the directory."
	}
	s.Advice = append(slices.Compact(s.Advice), caution)
	s.Evidence = append(s.Evidence, e.editEvidence()...)
	return s
}
