// Package npd turns node-problem-detector's monitor files into a rule pack that
// gives the Node the same conditions and reasons.
package npd

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFileBytes is the largest monitor file that is read.
const maxFileBytes = 1 << 20

// The values of a monitor's plugin, and of a rule's type.
const (
	kmsg, journald, filelog, custom = "kmsg", "journald", "filelog", "custom"
	temporary, permanent            = "temporary", "permanent"
)

// monitor is one file, of a log monitor or a custom plugin monitor.
type monitor struct {
	Plugin string `json:"plugin"`
	Config struct {
		// Source is a syslog identifier, and Message finds the message in a line of a file.
		Source   string `json:"source"`
		Message  string `json:"message"`
		Interval string `json:"invoke_interval"`
		Timeout  string `json:"timeout"`
	} `json:"pluginConfig"`
	LogPath    string      `json:"logPath"`
	SkipList   []string    `json:"skipList"`
	Conditions []condition `json:"conditions"`
	Rules      []rule      `json:"rules"`
}

// condition has the reason and the message of a healthy node.
type condition struct {
	Type    string `json:"type"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

type rule struct {
	Type      string   `json:"type"`
	Condition string   `json:"condition"`
	Reason    string   `json:"reason"`
	Pattern   string   `json:"pattern"`
	Suffix    string   `json:"patternGeneratedMessageSuffix"`
	Path      string   `json:"path"`
	Args      []string `json:"args"`
	Interval  string   `json:"invoke_interval"`
	Timeout   string   `json:"timeout"`
}

func readMonitor(r io.Reader) (m monitor, err error) {
	content, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	switch {
	case err != nil:
		return m, err
	case len(content) > maxFileBytes:
		return m, errors.New("it is larger than 1 MiB")
	case len(bytes.TrimSpace(content)) == 0:
		return m, errors.New("it is empty")
	case bytes.Contains(content, []byte("kind: ConfigMap")):
		return m, errors.New("it is a ConfigMap: save each of its keys as a file")
	case !bytes.HasPrefix(bytes.TrimSpace(content), []byte("{")):
		return m, fmt.Errorf("it begins with %.20q, and a monitor's JSON begins with {", bytes.TrimSpace(content))
	}
	err = json.Unmarshal(content, &m)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return m, fmt.Errorf("line %d: %w", 1+bytes.Count(content[:syntax.Offset], []byte("\n")), err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return m, fmt.Errorf("line %d: %s cannot be a JSON %s", 1+bytes.Count(content[:wrong.Offset], []byte("\n")), wrong.Field, wrong.Value)
	}
	return m, err
}
