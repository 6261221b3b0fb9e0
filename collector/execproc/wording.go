package execproc

import (
	"fmt"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

const (
	maxEvidenceProcesses = 2
	maxShownCommand      = 1024
)

// clock turns times since the boot into wall-clock times.
type clock struct {
	wall   time.Time
	uptime time.Duration
}

func (c clock) at(sinceBoot time.Duration) time.Time { return c.wall.Add(sinceBoot - c.uptime) }

func (t *table) symptom(problem model.ProblemName, names model.Container, f *fault, now clock) model.Symptom {
	s := model.Symptom{
		Stamp: model.Stamp{Time: now.wall}, Problem: problem, Weight: model.Proof,
		Container: names, Component: names.Component(), Since: now.at(f.since), Summary: f.what(safetext.Line(names.String())),
	}
	if s.Component == model.Application || s.Component == "" {
		s.Severity = model.Warning
	}
	if f.probe != nil {
		s.Evidence = append(s.Evidence, model.Evidence{
			Time: now.wall, Source: "pod spec", Kind: model.CommandEvidence,
			Text: fmt.Sprintf("%s probe, every %s with a timeout of %s: %s", f.probe.kind, f.probe.period, f.probe.timeout, commandText(f.probe.command)),
		})
	}
	for _, p := range f.processes[:min(len(f.processes), maxEvidenceProcesses)] {
		source := fmt.Sprintf("/proc/%d", p.pid)
		text := fmt.Sprintf("%s, child of PID %d, is %s and %s old", describe(p), p.ppid, stateName(p), seconds(t.now-p.started))
		if p.gone {
			text = describe(p) + " has ended"
		} else {
			t.argv(p)
		}
		s.Evidence = append(s.Evidence, model.Evidence{Time: now.wall, Source: source, Text: text})
		if len(p.argv) > 0 {
			s.Evidence = append(s.Evidence, model.Evidence{Time: now.wall, Source: source + "/cmdline", Kind: model.CommandEvidence, Text: commandText(p.argv)})
		}
	}
	if f.advice != "" && !f.processes[0].gone {
		s.Advice, s.KeepsGeneralAdvice = []string{f.advice}, true
	}
	return s
}

// describe names a process by the kernel's name for it, which holds no arguments.
func describe(p *process) string { return fmt.Sprintf("%s (PID %d)", safetext.Line(p.comm), p.pid) }

// census describes processes, which are sorted oldest first.
func (t *table) census(processes []*process) string {
	zombies := 0
	for _, p := range processes {
		if p.isZombie() {
			zombies++
		}
	}
	var counts []string
	if alive := len(processes) - zombies; alive == 1 {
		counts = append(counts, "1 process")
	} else if alive > 1 {
		counts = append(counts, fmt.Sprintf("%d processes", alive))
	}
	if zombies > 0 {
		counts = append(counts, model.Count(zombies, "zombie"))
	}
	return fmt.Sprintf("%s; the oldest, %s, is %s old", strings.Join(counts, " and "), describe(processes[0]), seconds(t.now-processes[0].started))
}

func probeName(probe *probeSpec) string {
	if probe == nil {
		return "An exec probe"
	}
	return "The " + string(probe.kind) + " probe"
}

func stackAdvice(p *process) string {
	return fmt.Sprintf("See what %s is waiting for: `sudo cat /proc/%d/stack; sudo ls -l /proc/%[2]d/fd`.", strings.ReplaceAll(describe(p), "`", "'"), p.pid)
}

func stateName(p *process) string {
	switch {
	case p.isZombie():
		return "a zombie"
	case p.isStopped():
		return "stopped"
	case p.isBlocked():
		return "blocked"
	case p.state == 'R':
		return "running"
	}
	return "sleeping"
}

func commandText(argv []string) string {
	words := make([]string, len(argv))
	for i, word := range argv {
		// Not ShellQuote: its escapes would hide a password from redaction.
		if words[i] = safetext.Line(word); word == "" || strings.ContainsAny(word, " \t\n") {
			words[i] = "'" + words[i] + "'"
		}
	}
	return safetext.Truncate(strings.Join(words, " "), maxShownCommand)
}

func seconds(d time.Duration) time.Duration { return max(d, 0).Truncate(time.Second) }
