package model

import "time"

// Check is a simple check that a pack declares. Exactly one of File, Sysctl, Unit, TCP, HTTP and Command is set.
type Check struct {
	// Name is the subject of its finding.
	Name    string      `yaml:"name"`
	Problem ProblemName `yaml:"problem"`
	// File must exist, and hold something that Matches if that is set.
	File    string `yaml:"file"`
	Matches string `yaml:"matches"`
	// Sysctl must have the Value.
	Sysctl string `yaml:"sysctl"`
	Value  string `yaml:"value"`
	// Unit must have a running process.
	Unit string `yaml:"unit"`
	// TCP is a HOST:PORT that must accept a connection, and HTTP a URL that must answer below 400.
	TCP  string `yaml:"tcp"`
	HTTP string `yaml:"http"`
	// Command is a plugin and its arguments. It exits 0 if all is well, and 1 for the problem.
	// It is run every Interval, and killed after Timeout.
	Command  []string      `yaml:"command"`
	Interval time.Duration `yaml:"interval"`
	Timeout  time.Duration `yaml:"timeout"`
}

// IsPlugin reports whether the check runs a program.
func (c *Check) IsPlugin() bool { return len(c.Command) > 0 }
