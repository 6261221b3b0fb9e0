//go:build !linux

package agent

func stayResident() error { return nil }
