package model

import (
	"time"
)

// TimelineEvent is a mark on the timeline.
type TimelineEvent struct {
	Time time.Time `json:"time"`
	// Until is the end of an event that lasts.
	Until     time.Time `json:"until,omitzero"`
	Node      string    `json:"node"`
	Kind      EventKind `json:"kind"`
	Component Component `json:"component,omitempty"`
	Subject   string    `json:"subject,omitempty"`
	// Summary says in a few words what happened.
	Summary  string    `json:"summary"`
	Evidence *Evidence `json:"evidence,omitempty"`
}

// EventKind says what changed.
type EventKind string

// The kinds of event.
const (
	// Boot is the start of the machine, and Shutdown the start of an orderly stop.
	Boot     EventKind = "boot"
	Shutdown EventKind = "shutdown"

	// A manifest event means that the kubelet will start, replace or stop the
	// pod. An edit that leaves the decoded pod as it was is none.
	ManifestAdded   EventKind = "manifest-added"
	ManifestChanged EventKind = "manifest-changed"
	ManifestRemoved EventKind = "manifest-removed"

	// ConfigChanged is a change to something else that a component reads or runs on.
	ConfigChanged EventKind = "config-changed"

	// Started is the start of a unit, or of a container if one is named.
	Started EventKind = "started"
	// Stopped is an orderly stop, and Crashed any other.
	Stopped EventKind = "stopped"
	Crashed EventKind = "crashed"
	// WentDown and CameBack enclose a time in which a check found etcd or the API
	// server out of service.
	WentDown EventKind = "down"
	CameBack EventKind = "up"
	// Unwatched is a time in which the agent did not run, or was held up.
	Unwatched EventKind = "unwatched"
	// Ready is a log's word that the component works. It ends the component's
	// grace, and is left off the timeline.
	Ready EventKind = "ready"
)
