package model

import (
	"time"
)

// StaticPod is what diagnosis and the probes need to know of a manifest.
type StaticPod struct {
	// Path is the file that the kubelet runs, as the host names it.
	Path      string
	Namespace string
	// Name is the manifest's, without the node's name.
	Name      string
	Component Component
	// Flags are those of every container, also from inside shell scripts.
	Flags []Flag
	// Env holds the containers' literal environment values.
	Env    []Variable
	Mounts []Mount
	// Edit is a unified diff from the last version that ran well, or else from
	// the one before. It is empty if no edit was seen.
	Edit     string
	EditedAt time.Time
}

// Flag is one command-line flag in a manifest.
type Flag struct {
	Container string
	// Program is the base name of what receives the flag, such as "etcd".
	Program string
	// Name has no leading dashes. Value keeps any ${VARIABLE} unexpanded.
	Name, Value string
	// Line is the line of the manifest file, from 1.
	Line int
}

// Variable is one environment variable of a container.
type Variable struct {
	Container, Name, Value string
}

// Mount says where a host directory or file appears in a container.
type Mount struct {
	Container, HostPath, MountPath string
}
