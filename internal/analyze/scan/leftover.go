package scan

import (
	"bytes"
	"iter"
	"regexp"
	"slices"

	"github.com/nodediag/nodediag/internal/logline"
	"github.com/nodediag/nodediag/internal/model"
)

// Content is a set of the kinds of text that can tell of a fault.
type Content uint16

// The kinds of content.
const (
	// TimedLines, JSONLines and BareLines are a log's lines at the left margin.
	// DataLines are all others: those that are indented, or look like YAML or JSON.
	TimedLines Content = 1 << iota
	JSONLines
	BareLines
	DataLines
	// Objects are cluster objects and manifests, and Statuses only the former.
	Objects
	Statuses
	// NodeConditions is a table of kubectl describe node, and OtherTables all else that
	// kubectl prints for people.
	NodeConditions
	OtherTables
	Processes
	Reports

	Tables = NodeConditions | OtherTables
	// LogLines is a log that was put into a file of another kind.
	LogLines = TimedLines | JSONLines | BareLines
	// notLogs is what may have been put into a log.
	notLogs = Objects | Tables | Processes | Reports
	// Anything is for a file that has no reader.
	Anything = LogLines | DataLines | notLogs
)

// Leftover is a line that could tell of a fault, and that its file's reader does not judge.
type Leftover struct {
	Line int
	// What completes "line 7 ...".
	What string
	// Symptom is set if a signature sees one in the line.
	Symptom model.Symptom
}

// leftovers keeps the first of each kind.
type leftovers []Leftover

func (l *leftovers) add(found Leftover) {
	if !slices.ContainsFunc(*l, func(known Leftover) bool {
		return known.What == found.What && known.Symptom.Problem == found.Symptom.Problem
	}) {
		*l = append(*l, found)
	}
}

// addLine puts a line to the signatures.
func (l *leftovers) addLine(s *Scanner, writer model.Component, text []byte, number int) {
	var r record
	s.match(&model.Line{Writer: writer, Text: bytes.TrimSpace(text)}, &r)
	for _, observation := range r.observations {
		switch o := observation.(type) {
		case model.Symptom:
			if o.Weight != model.Hint {
				l.add(Leftover{Line: number, What: "looks like a fault", Symptom: o})
			}
		case model.ErrorLine:
			l.add(Leftover{Line: number, What: "looks like a crash"})
		}
	}
}

// A shape recognises content that is no log by one of its lines.
type shape struct {
	content Content
	what    string
	// literals are searched for first. A line must have one of them.
	literals []string
	line     *regexp.Regexp
}

const objectKinds = `(?:Node|Pod|Event|ClusterOperator|MachineConfigPool)(?:List)?`

// kubectl indents the items of a list by 12 at most, and journalctl a message's
// further lines by more.
var shapes = []shape{
	{Objects, "is part of a cluster object or a manifest", []string{"kind"},
		regexp.MustCompile(`^[ >-]{0,12}"?kind"? ?: ?"?` + objectKinds + `"?,?\s*$|^\[?\{.*"kind": ?"` + objectKinds + `"`)},
	{Statuses, "is part of a cluster object", []string{"lastTransitionTime", "involvedObject"},
		regexp.MustCompile(`^[ -]*"?(?:lastTransitionTime|involvedObject)"?:`)},
	{OtherTables, "is kubectl's text about a node in trouble", []string{"NotReady"}, regexp.MustCompile(`^[a-z0-9][\w.-]* {2,}NotReady\b`)},
	{NodeConditions, "is kubectl's text about a node in trouble", []string{"Pressure  ", " Ready  "},
		regexp.MustCompile(`^ {1,12}(?:(?:Disk|PID|Memory)Pressure +True|Ready +(?:False|Unknown)) +\w{3}, `)},
	{OtherTables, "is kubectl's text about a pod in a crash loop", []string{"CrashLoopBackOff"},
		regexp.MustCompile(`^(?:[a-z0-9][\w./-]* +){1,2}\d+/\d+ +(?:Init:)?CrashLoopBackOff |^ {1,12}Reason: +CrashLoopBackOff`)},
	{OtherTables, "is kubectl's text about an operator in trouble", []string{"False  ", "True  "},
		regexp.MustCompile(`^[a-z][\w./-]* +\d+\.\d\S* +(?:False +(?:True|False) +(?:True|False)|True +(?:True|False) +True) `)},
	{Processes, "is part of a list of processes", []string{"<defunct>", "--exec-process-spec"},
		regexp.MustCompile(`^ *(?:[a-z_][\w+-]* +)?\d+ +\S+ .*(?:\[(?:conmon|(?:docker-)?runc|crun)\S* <defunct>|\bconmon .* (?:-T|--timeout)[ =].*--exec-process-spec)`)},
	{Reports, "is a finding in a report of nodediag", []string{`"problem"`},
		regexp.MustCompile(`^ {0,12}"problem": "[A-Z]\w+",|^\{"version":\d.*"problem":"[A-Z]`)},
}

// addShapes searches whole lines, which the given number of lines precede.
func (l *leftovers) addShapes(wanted Content, text []byte, before int) {
	for _, s := range shapes {
		if s.content&wanted == 0 {
			continue
		}
		for _, literal := range s.literals {
			needle := []byte(literal)
			for line, start := range linesWith(text, func(rest []byte) int { return bytes.Index(rest, needle) }) {
				if s.line.Match(line) && (line[0] != '{' || formOf(line) == logline.Bare) {
					l.add(Leftover{Line: before + bytes.Count(text[:start], []byte("\n")) + 1, What: s.what})
					break
				}
			}
		}
	}
}

// linesWith gives each line in which index finds something, and where the line starts.
func linesWith(text []byte, index func([]byte) int) iter.Seq2[[]byte, int] {
	return func(yield func([]byte, int) bool) {
		for from := 0; from < len(text); {
			at := index(text[from:])
			if at < 0 {
				return
			}
			start := from + bytes.LastIndexByte(text[from:from+at], '\n') + 1
			line, _, _ := bytes.Cut(text[start:], []byte("\n"))
			if !yield(line, start) {
				return
			}
			from = start + len(line) + 1
		}
	}
}
