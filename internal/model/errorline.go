package model

import (
	"strings"
	"time"
)

// ErrorLine is a line in which one of the node's programs complains, whether or not a
// signature knows it. It is no fault in itself, but may be the reason for one.
type ErrorLine struct {
	Stamp
	Component Component
	Container Container
	// Unit is the name of the service that wrote it, if that is known.
	Unit    string
	Gravity Gravity
	// Message is the line without its log's framing.
	Message string
	// Known says that a signature gave the line a meaning.
	Known    bool
	Evidence Evidence
}

// Gravity says how likely a line is to be the reason for an exit. Greater is likelier.
type Gravity uint8

const (
	// ExitStatus is systemd's word that the program has ended.
	ExitStatus Gravity = iota + 1
	// Logged is an error from the program's logger.
	Logged
	// Printed is an error that bypassed the logger, as a program's last words often do.
	Printed
	// Fatal is what a program says as it gives up, or systemd's word that it never ran.
	Fatal
)

// Shape is what messages of one kind have in common: their words, without the numbers,
// IDs and quoted names that differ.
func Shape(message string) string {
	const longest = 160
	var words []string
	for word := range strings.FieldsSeq(message) {
		if !strings.ContainsAny(word, `0123456789"`) {
			words = append(words, word)
		}
	}
	shape := strings.Join(words, " ")
	return shape[:min(len(shape), longest)]
}

// RepeatedError is a kind of line that no signature knows, and that goes on to the end
// of its log.
type RepeatedError struct {
	Node      string    `json:"node"`
	Component Component `json:"component"`
	// Since and Count are lower bounds, since only a log's end is searched.
	Since    time.Time `json:"since"`
	Count    int       `json:"count"`
	Evidence Evidence  `json:"evidence"`
}
