package model

import "time"

// MaintenanceLabel puts the Node that has it under maintenance, unless it is "false".
const MaintenanceLabel = "nodediag/maintenance"

// NodeObject is what the API server says of a node.
type NodeObject struct {
	Stamp    `json:"-"`
	Labels   map[string]string `json:"labels"`
	Cordoned bool              `json:"cordoned,omitempty"`
}

// Scope limits a setting to some nodes, and in time. An empty field limits nothing.
type Scope struct {
	// Nodes are names, in which * stands for any text.
	Nodes []string
	// Selects tests a node's labels.
	Selects  func(labels map[string]string) bool
	Cordoned bool
	Until    time.Time
}

// NeedsObject reports whether only the NodeObject can tell if a node is in scope.
func (s Scope) NeedsObject() bool { return s.Selects != nil || s.Cordoned }

// Ignore selects findings that the user does not want. An empty field matches
// all, and in a subject * stands for any text.
type Ignore struct {
	Key
	Scope
}

// Maintenance says that a node pages nobody. Its findings are reported as usual.
type Maintenance struct {
	// Reason reads on from "because": "the settings say so".
	Reason string    `json:"reason"`
	Until  time.Time `json:"until,omitzero"`
}
