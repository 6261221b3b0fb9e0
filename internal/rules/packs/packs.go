// Package packs holds the built-in rule packs, one YAML file for each subject.
package packs

import "embed"

// Files has the packs at its top level.
//
//go:embed *.yaml
var Files embed.FS
