package scan

import (
	"bytes"
	"slices"
	"strings"

	"github.com/nodediag/nodediag/internal/analyze/layout"
	"github.com/nodediag/nodediag/internal/analyze/logline"
	"github.com/nodediag/nodediag/internal/catalog"
	"github.com/nodediag/nodediag/internal/observe"
)

// writerOf says who wrote a line. It is empty where that is not known.
func (s *Scanner) writerOf(line *logline.Line, place *layout.Place) catalog.Component {
	switch {
	case place.Container.Pod != "":
		return place.Writer
	case line.Form == logline.Syslog:
		return s.writerOfProgram(line)
	case line.Form == logline.Dmesg:
		return catalog.Kernel
	case place.Writer == catalog.AllInOne:
		return place.Writer
	}
	if writer := logline.WriterOf(line.Text); writer != "" {
		return writer
	}
	// journalctl -o cat mixes in systemd's lines about a unit, and its neighbours'.
	isUnit := place.Writer == catalog.Kubelet || place.Writer == catalog.Runtime
	if isUnit && line.Form == logline.Bare || place.Writer == catalog.Kubelet && line.Form == logline.Timed {
		return ""
	}
	return place.Writer
}

// writerOfProgram has only the identifier to go by, where a journal has the unit.
func (s *Scanner) writerOfProgram(line *logline.Line) catalog.Component {
	program := string(line.Program)
	writer := observe.WriterOf(program)
	switch {
	case writer != catalog.Application:
		return writer
	case strings.Contains(program, "kubelet"):
		return catalog.Kubelet
	case bytes.HasPrefix(line.Text, []byte("machine-config-daemon[")):
		return catalog.MachineConfig
	case slices.Contains(s.extraUnits, program) || slices.Contains(s.extraUnits, program+".service"):
		return catalog.Platform
	}
	switch program {
	case "sh", "bash", "env", "rkt", "podman", "openshift", "origin-master-api", "origin-master-controllers",
		"atomic-openshift-master-api", "atomic-openshift-master-controllers":
		// These only start something else, which shows in the message if anywhere.
		if line.Inner.Kind != logline.NoClock {
			return logline.WriterOf(line.Text)
		}
	}
	return catalog.Application
}
