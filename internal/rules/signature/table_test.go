package signature

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
	"github.com/nodediag/nodediag/test/harness/golden"
)

var testTime = time.Date(2025, 3, 4, 10, 0, 1, 0, time.UTC)

func compile(t testing.TB, signatures ...Signature) *Matcher {
	t.Helper()
	matcher, err := Compile(signatures, builtinCatalog())
	if err != nil {
		t.Fatal(err)
	}
	return matcher
}

func match(m *Matcher, writer model.Component, text string) (all []model.Observation) {
	line := &model.Line{Stamp: model.Stamp{Time: testTime}, Writer: writer, Text: []byte(text)}
	m.Match(line, func(o model.Observation) { all = append(all, o) })
	// What still points into the line shows up as noise.
	for i := range line.Text {
		line.Text[i] = '#'
	}
	return all
}

func describe(o model.Observation) string {
	switch o := o.(type) {
	case model.Symptom:
		text := fmt.Sprintf("%s %s %s subject=%q %s %s", o.Problem, [...]string{"sign", "proof", "hint", "preface"}[o.Weight],
			o.Severity, o.Subject, o.Component, o.Container)
		if o.Flag != "" {
			text += " flag=" + o.Flag
		}
		if !o.Since.IsZero() {
			text += " for " + o.Time.Sub(o.Since).String()
		}
		return strings.Join(strings.Fields(text+" "+string(o.Evidence[0].Kind)), " ") + ": " + showQuotes(o.Summary)
	case model.Event:
		return strings.Join(strings.Fields(fmt.Sprintf("event %s %s %s %s restarts=%d",
			o.Kind, o.Component, o.Subject, o.Container, o.Restarts)), " ")
	case model.Recovery:
		return fmt.Sprintf("recovery %s subject=%q", o.Problem, o.Subject)
	case model.Identity:
		c := o.Container
		return fmt.Sprintf("identity %.12s is %s/%s/%s uid=%.8s sandbox=%.12s", c.ID, c.Namespace, c.Pod, c.Name, c.UID, o.Sandbox)
	}
	return fmt.Sprintf("unexpected %T", o)
}

// showQuotes adds the sentence's public form if that differs.
func showQuotes(sentence string) string {
	full, public := safetext.Full(sentence), safetext.Public(sentence)
	if full == public {
		return full
	}
	return full + " | " + public
}

func TestBuiltinSignaturesVerify(t *testing.T) {
	problems := builtinCatalog()
	for _, s := range builtinSignatures() {
		if err := s.Verify(problems); err != nil {
			t.Error(err)
		}
		if len(s.Examples) == 0 {
			t.Errorf("%s has no example", s.Name)
		}
		for _, literal := range s.Literals {
			if len(literal) < shortestFastLiteral {
				t.Errorf("%s: the literal %q is so short that it slows down every line", s.Name, literal)
			}
		}
	}
}

// The whole table runs over each example, so the file also shows which
// signature wins and what else a line means.
func TestExamplesGiveTheRecordedObservations(t *testing.T) {
	matcher := compile(t, builtinSignatures()...)
	var got strings.Builder
	for _, s := range builtinSignatures() {
		for i, example := range s.Examples {
			fmt.Fprintf(&got, "%s %d\n", s.Name, i+1)
			for _, o := range match(matcher, s.lineOf(example).Writer, example) {
				fmt.Fprintf(&got, "\t%s\n", describe(o))
			}
		}
	}
	golden.Check(t, "testdata/examples.golden", got.String())
}

func TestApplicationsMatchNothing(t *testing.T) {
	matcher := compile(t, builtinSignatures()...)
	for _, s := range builtinSignatures() {
		for _, example := range s.Examples {
			for _, o := range match(matcher, model.Application, example) {
				t.Errorf("%s: an application's line gives %s", s.Name, describe(o))
			}
		}
	}
}

func TestEveryProblemThatLogsCanShowHasASignature(t *testing.T) {
	covered := map[model.ProblemName]bool{
		"StaticPodStale": true, "SourceFailing": true, "CNIConfigMissing": true, "KubeletMisconfigured": true, "NodeNameMismatch": true,
		"ServiceFailing": true, "StaticPodMisconfigured": true, "StaticPodNotRunning": true,
		"ClockUnsynchronized": true, "DefaultRouteLost": true, "DiskFilling": true, "DiskSlow": true, "NodeCPUPressure": true, "NodeMemoryPressure": true,
		"EtcdMemberCutOff": true, "EtcdStaleMember": true,
	}
	for _, s := range builtinSignatures() {
		covered[s.Problem] = true
	}
	for _, problem := range builtinCatalog().Problems() {
		if !covered[problem.Name] {
			t.Errorf("no signature for %s", problem.Name)
		}
	}
}
