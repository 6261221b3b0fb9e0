// Package processes reads the output of ps for what exec probes leave behind:
// defunct runtime helpers, and conmons that outlive their timeout or pile up.
package processes

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

const (
	// One zombie may be a moment from being reaped, and a container has a liveness,
	// a readiness and a startup probe, which can all run at once.
	manyZombies = 2
	manyExecs   = 4
	// overdue is how long past its timeout a conmon has surely missed it.
	overdue = 30 * time.Second

	maxContainers = 1000
	maxEvidence   = 5
	maxLine       = 1 << 20
)

var (
	header = regexp.MustCompile(`(?m)^[ \t]*(?:[A-Z%_]+[ \t]+)*PID[ \t]+(?:[A-Z%_]+[ \t]+)*(?:COMMAND|CMD|ARGS)[ \t\r]*$`)
	// row is a line of ps aux or ps -ef, for listings whose header grep has dropped.
	row         = regexp.MustCompile(`(?m)^\s*(?:[a-z_][\w+-]* +)?\d+ +\S+ .*\d:\d\d +(?:[|\\_ ]+)?\S*(?:conmon|runc|crun)\b`)
	zombie      = regexp.MustCompile(`[\[ ](conmon|(?:docker-)?runc|crun|exe)(?::\[\d:[A-Z]+\]|-current)?\]? <defunct>`)
	execConmon  = regexp.MustCompile(`\bconmon .*--exec-process-spec`)
	containerID = regexp.MustCompile(` (?:-c|--cid)[ =]([0-9a-f]{12,64})\b`)
	timeout     = regexp.MustCompile(` (?:-T|--timeout)[ =](\d{1,6})\b`)
)

// IsListing reports whether a text that has no log lines is a list of processes.
func IsListing(head []byte) bool {
	const headerWithin, rowWithin = 1 << 10, 8 << 10
	return header.Match(head[:min(len(head), headerWithin)]) || row.Match(head[:min(len(head), rowWithin)])
}

// tally counts processes of one kind, and keeps the first as evidence.
type tally struct {
	count    int
	evidence []model.Evidence
}

func (t *tally) add(line []byte, number int) {
	const evidenceLimit = 1024
	if t.count++; len(t.evidence) < maxEvidence {
		text := safetext.Truncate(string(bytes.TrimSpace(line)), evidenceLimit)
		t.evidence = append(t.evidence, model.Evidence{Line: number, Text: text, Kind: model.CommandEvidence})
	}
}

type execs struct {
	all, late tally
	oldest    time.Duration
}

type listing struct {
	// columns are the header's names, if there is one.
	columns    []string
	zombies    tally
	programs   map[string]bool
	containers map[string]*execs
	// lastConmon is the PID of the latest: ps -L repeats a row for each thread.
	lastConmon string
	overflow   bool
}

func newListing(header []byte) *listing {
	return &listing{columns: strings.Fields(string(header)), programs: map[string]bool{}, containers: map[string]*execs{}}
}

// field is what a row has in the named column, or empty.
func (l *listing) field(row []byte, column string) string {
	if at, fields := slices.Index(l.columns, column), bytes.Fields(row); at >= 0 && at < len(fields) {
		return string(fields[at])
	}
	return ""
}

// Read returns the symptoms in a listing. They have no stamp, and their evidence
// names no source. With an error, they are those of the part that was judged.
func Read(text io.Reader) (symptoms []model.Symptom, lines int, err error) {
	l := newListing(nil)
	hadSymptoms := false
	scanner := bufio.NewScanner(text)
	scanner.Buffer(nil, maxLine)
	for scanner.Scan() {
		lines++
		line := scanner.Bytes()
		switch {
		case bytes.Contains(line, []byte("<defunct>")):
			if program := zombie.FindSubmatch(line); program != nil {
				l.programs[string(program[1])] = true
				l.zombies.add(line, lines)
			}
		case bytes.Contains(line, []byte("PID")) && header.Match(line):
			// A file may hold several listings, and the last one is the state.
			hadSymptoms = hadSymptoms || len(l.symptoms()) > 0
			l = newListing(line)
		case bytes.Contains(line, []byte("conmon")) && execConmon.Match(line):
			l.addExec(line, lines)
		}
	}
	symptoms, err = l.symptoms(), scanner.Err()
	switch {
	case err != nil:
	case l.overflow:
		err = fmt.Errorf("it has exec probes of more than %d containers", maxContainers)
	case hadSymptoms && len(symptoms) == 0:
		// The earlier one may be another node's.
		err = errors.New("only the last list of processes counts, and an earlier one shows a fault")
	}
	return symptoms, lines, err
}

func (l *listing) addExec(line []byte, number int) {
	id, limit := containerID.FindSubmatch(line), timeout.FindSubmatch(line)
	// Without a timeout it is a hook or a session, which may rightly run long.
	if id == nil || limit == nil {
		return
	}
	pid := l.field(line, "PID")
	if pid != "" && pid == l.lastConmon {
		return
	}
	l.lastConmon = pid
	of := l.containers[string(id[1])]
	if of == nil {
		if len(l.containers) == maxContainers {
			l.overflow = true
			return
		}
		of = new(execs)
		l.containers[string(id[1])] = of
	}
	of.all.add(line, number)
	seconds, _ := strconv.Atoi(string(limit[1]))
	if age := parseElapsed(l.field(line, "ELAPSED")); age > time.Duration(seconds)*time.Second+overdue {
		of.oldest = max(of.oldest, age)
		of.late.add(line, number)
	}
}

// parseElapsed reads [[DAYS-]HOURS:]MINUTES:SECONDS, or seconds alone. It is 0
// for anything else.
func parseElapsed(text string) time.Duration {
	units := []time.Duration{time.Second, time.Minute, time.Hour, 24 * time.Hour}
	parts := strings.Split(strings.Replace(text, "-", ":", 1), ":")
	var age time.Duration
	for i, part := range parts {
		number, err := strconv.ParseUint(part, 10, 31)
		if err != nil || len(parts) > len(units) {
			return 0
		}
		age += time.Duration(number) * units[len(parts)-1-i]
	}
	return age
}

func (l *listing) symptoms() []model.Symptom {
	var symptoms []model.Symptom
	add := func(symptom model.Symptom, from tally) {
		symptom.Weight, symptom.Evidence = model.Proof, from.evidence
		symptoms = append(symptoms, symptom)
	}
	if l.zombies.count >= manyZombies {
		add(model.Symptom{
			Problem: execProcessLeak, Component: model.Runtime,
			Summary: fmt.Sprintf("%d defunct %s processes have not been reaped",
				l.zombies.count, strings.Join(slices.Sorted(maps.Keys(l.programs)), " and ")),
		}, l.zombies)
	}
	for _, id := range slices.Sorted(maps.Keys(l.containers)) {
		of, container := l.containers[id], model.Container{ID: id}
		if of.late.count > 0 {
			add(model.Symptom{
				Problem: execProbeHang, Container: container,
				Summary: fmt.Sprintf("An exec probe's conmon has run for %s, long past its timeout", of.oldest),
			}, of.late)
		}
		if of.all.count >= manyExecs {
			add(model.Symptom{
				Problem: execProcessLeak, Container: container,
				Summary: fmt.Sprintf("%d conmons of exec probes have piled up in one container", of.all.count),
			}, of.all)
		}
	}
	return symptoms
}
