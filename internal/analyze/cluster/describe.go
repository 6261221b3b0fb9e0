package cluster

import (
	"bufio"
	"cmp"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"

	prometheus "github.com/prometheus/common/model"

	"github.com/nodediag/nodediag/internal/analyze/plaintext"
	"github.com/nodediag/nodediag/internal/logline"
	"github.com/nodediag/nodediag/internal/rules/signature"
)

var (
	describedNode = regexp.MustCompile(`(?m)^(?:\* )?Name: +\S+\s*\n(?:\* )?Roles?: `)
	// A condition's reason may be empty, and its message then follows the times.
	describedCondition = regexp.MustCompile(`^ +(\w+) +(True|False|Unknown) +(` + describedTime + `) +(` + describedTime + `) *(\w*) *(.*)$`)
	describedEvent     = regexp.MustCompile(`^ +Warning +(\w+) +(\w+)(?: \(x(\d+) over (\w+)\))? +([\w-]+)(?:, \S+)? +(.*)$`)
)

const describedTime = `\w{3}, \d\d \w{3} \d{4} [\d:]{8} [+-]\d{4}`

// IsDescribedNode reports whether a text holds the output of kubectl describe node.
func IsDescribedNode(head []byte) bool { return describedNode.Match(head) }

// ReadDescribed is Read for the output of kubectl describe node.
func ReadDescribed(text io.Reader, matcher *signature.Matcher, sink Sink) Result {
	var result Result
	d := &description{}
	flush := func() {
		if d.isNode {
			d.read(reading{line: d.line, matcher: matcher, sink: sink, result: &result})
		}
	}
	lines := bufio.NewScanner(text)
	for lines.Buffer(nil, MaxObject); lines.Scan(); {
		result.Lines++
		// Older versions of minikube put a bullet before each line.
		line := strings.TrimPrefix(strings.TrimRight(string(plaintext.Clean(lines.Bytes())), " \r"), "* ")
		if strings.HasPrefix(line, "Name: ") {
			flush()
			d = &description{line: result.Lines}
		}
		d.add(line)
	}
	flush()
	result.Err = lines.Err()
	return result
}

// description gathers one node's lines into the object that they were printed from.
type description struct {
	node    object
	line    int
	isNode  bool
	section string
	// events are the parts of describedEvent.
	events [][]string
}

func (d *description) add(line string) {
	value := strings.TrimSpace(line)
	if line != "" && line[0] != ' ' {
		d.section, value, _ = strings.Cut(line, ":")
		value = strings.TrimSpace(value)
	}
	meta := &d.node.Metadata
	switch d.section {
	case "Name":
		meta.Name = cmp.Or(meta.Name, value)
	case "Roles", "Role":
		d.isNode, meta.Labels, meta.Annotations = true, map[string]string{}, map[string]string{}
	case "Labels":
		if key, _, _ := strings.Cut(value, "="); d.isNode {
			meta.Labels[key] = ""
		}
	case "Annotations":
		if key, text, _ := strings.Cut(value, ": "); d.isNode {
			meta.Annotations[key] = text
		}
	case "CreationTimestamp":
		meta.Created = describedMoment(value)
	case "Taints":
		key, _, _ := strings.Cut(value, ":")
		d.node.Spec.Taints = append(d.node.Spec.Taints, taint{Key: key})
	case "Addresses":
		if _, text, ok := strings.Cut(value, ": "); ok {
			d.node.Status.Addresses = append(d.node.Status.Addresses, address{strings.TrimSpace(text)})
		}
	case "Conditions":
		if parts := describedCondition.FindStringSubmatch(line); parts != nil {
			d.node.Status.Conditions = append(d.node.Status.Conditions, condition{
				Type: parts[1], Status: truth(parts[2]), Heartbeat: describedMoment(parts[3]), Changed: describedMoment(parts[4]),
				Reason: parts[5], Message: parts[6],
			})
		}
	case "Events":
		if parts := describedEvent.FindStringSubmatch(line); parts != nil {
			d.events = append(d.events, parts)
		}
	}
}

// read dates the events back from the node's latest condition, since they have only an age.
func (d *description) read(r reading) {
	d.node.Kind, r.object = "Node", &d.node
	r.read()
	if len(d.node.Status.Conditions) == 0 {
		r.unjudged("has no conditions that can be read; give it with -o yaml")
		return
	}
	now := r.seen(d.node.Metadata.Name)
	ago := func(age string) timestamp {
		length, _ := prometheus.ParseDuration(age) // An unknown age counts as none.
		return timestamp{now.Add(-time.Duration(length))}
	}
	for _, parts := range d.events {
		count, _ := strconv.Atoi(parts[3]) // An event that came once has no count.
		r.object = &object{event: event{
			Type: "Warning", Reason: parts[1], Last: ago(parts[2]), Count: count, First: ago(cmp.Or(parts[4], parts[2])),
			Source: reporter{Component: parts[5]}, Message: parts[6], Involved: reference{Kind: "Node", Name: d.node.Metadata.Name},
		}}
		r.readEvent()
	}
}

func describedMoment(text string) timestamp {
	at, _ := time.Parse(time.RFC1123Z, text) // What is no time stays unknown.
	return timestamp{logline.At(at).Time()}.unlessPlaceholder()
}
