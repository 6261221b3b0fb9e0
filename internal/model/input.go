package model

import "time"

// Input accounts for what an analysis was given.
type Input struct {
	Files int       `json:"files"`
	Lines int64     `json:"lines"`
	Nodes []string  `json:"nodes"`
	From  time.Time `json:"from,omitzero"`
	To    time.Time `json:"to,omitzero"`
	// Filter is set if the report shows only a part of the input.
	Filter *Filter `json:"filter,omitempty"`
	// Skipped names what was not read, and why.
	Skipped []Skipped `json:"skipped,omitempty"`
	// Assumptions are the years and time zones that had to be assumed.
	Assumptions []string `json:"assumptions,omitempty"`
	Warnings    []string `json:"warnings,omitempty"`
}

// Filter is what --node, --since and --until selected. Any field may be empty.
type Filter struct {
	Nodes []string  `json:"nodes,omitempty"`
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
}

// Skipped is a file that an analysis did not read.
type Skipped struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
	// Unnamed is set if the entry stands for that many files, which Path then says.
	Unnamed int `json:"unnamed,omitempty"`
}

// Files is how many files the entry stands for.
func (s Skipped) Files() int { return max(s.Unnamed, 1) }
