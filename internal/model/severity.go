package model

import "fmt"

// Severity says how urgently a person is needed. Greater is worse, and the
// zero value means "not stated".
type Severity uint8

// Info is context, Warning waits for working hours, Critical wakes someone.
const (
	Info Severity = iota + 1
	Warning
	Critical
)

var severityNames = [...]string{Info: "info", Warning: "warning", Critical: "critical"}

func (s Severity) String() string { return severityNames[s] }

// MarshalText writes the severity's name.
func (s Severity) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a severity's name.
func (s *Severity) UnmarshalText(text []byte) error {
	for severity, name := range severityNames {
		if name == string(text) {
			*s = Severity(severity)
			return nil
		}
	}
	return fmt.Errorf("unknown severity %q: use info, warning or critical", text)
}
