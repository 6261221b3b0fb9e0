package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
)

// version is set by the release build.
var version string

// buildVersion falls back on what the Go tool recorded, as after go install.
func buildVersion() (release, revision string) {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return cmp.Or(version, "unknown"), "unknown"
	}
	revision = "unknown"
	for _, setting := range info.Settings {
		if setting.Key == "vcs.revision" {
			revision = setting.Value
		}
	}
	return cmp.Or(version, info.Main.Version, "unknown"), revision
}

func versionLine() string {
	release, _ := buildVersion()
	return fmt.Sprintf("nodediag %s (%s %s/%s)", release, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
