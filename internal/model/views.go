package model

import "time"

// Inventory is the content of the static-pod directory.
type Inventory struct {
	Directory string         `json:"directory"`
	Files     []ManifestFile `json:"files"`
}

// ManifestFile is one entry of the static-pod directory.
type ManifestFile struct {
	Path     string       `json:"path"`
	Size     int64        `json:"size"`
	Modified time.Time    `json:"modified"`
	Role     ManifestRole `json:"role"`
	// Pod is NAMESPACE/NAME, if the file defines one.
	Pod string `json:"pod,omitempty"`
	// Detail explains the role.
	Detail string `json:"detail,omitempty"`
	// Edit is the latest edit as a unified diff. It is sensitive.
	Edit string `json:"edit,omitempty"`
}

// ManifestRole says what the kubelet does with a file.
type ManifestRole string

// A Shadowed file loses to another that defines the same pod.
const (
	RoleRunning  ManifestRole = "running"
	RoleShadowed ManifestRole = "shadowed"
	RoleInvalid  ManifestRole = "invalid"
	RoleIgnored  ManifestRole = "ignored"
)

// ExecProcess is a process that was started in a container from outside.
type ExecProcess struct {
	PID int `json:"pid"`
	// Container is NAMESPACE/POD/CONTAINER, or the ID if that is all there is.
	Container string `json:"container"`
	// Kind is "probe", "hook", "session", "orphan", "zombie", "runtime" or "unknown".
	Kind    string    `json:"kind"`
	State   string    `json:"state"`
	Started time.Time `json:"started"`
	// TimeoutSeconds is 0 if there is none or it is unknown.
	TimeoutSeconds float64 `json:"timeout_seconds"`
	Hung           bool    `json:"hung"`
	Program        string  `json:"program"`
	// Command is the full command line. It is sensitive.
	Command string `json:"command,omitempty"`
}

// ProbeResult is one attempt of one probe.
type ProbeResult struct {
	Time time.Time `json:"time"`
	// Probe is a metric label, so it comes from a small fixed set.
	Probe  string `json:"probe"`
	Target string `json:"target"`
	OK     bool   `json:"ok"`
	// Detail says what failed.
	Detail string       `json:"detail,omitempty"`
	Stages []ProbeStage `json:"stages"`
}

// ProbeStage is one timed step of a probe, such as "tcp" or "readyz".
type ProbeStage struct {
	// Name is a metric label, so it comes from a small fixed set.
	Name    string  `json:"name"`
	Seconds float64 `json:"seconds"`
	OK      bool    `json:"ok"`
	// Uncharted keeps the stage out of the histograms.
	Uncharted bool `json:"-"`
}

// EtcdMember is what this node knows of its own etcd member and the cluster's
// size. Fleet rules work out quorum from it.
type EtcdMember struct {
	Name    string `json:"name,omitempty"`
	Healthy bool   `json:"healthy"`
	// ExpectedMembers is 0 if unknown.
	ExpectedMembers int `json:"expected_members"`
}

// Counters are one source's totals since the agent started.
type Counters struct {
	Source   string
	Lines    uint64
	Restarts uint64
	// Drops has an entry for each reason that has occurred, and outlives restarts.
	Drops []Drop
}

// Drop counts the input lost for one reason.
type Drop struct {
	Reason string
	Count  uint64
}

// Delivery counts one exporter's attempts to reach one target, since the agent started.
type Delivery struct {
	Exporter, Target            string
	Attempts, Failures, Dropped uint64
	// Failure is why the latest attempt failed, or empty if it did not.
	Failure string
}
