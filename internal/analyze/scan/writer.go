package scan

import (
	"bytes"
	"slices"
	"strings"

	"github.com/nodediag/nodediag/internal/analyze/layout"
	"github.com/nodediag/nodediag/internal/logline"
	"github.com/nodediag/nodediag/internal/model"
)

// writerOf says who wrote a line. It is empty where that is not known.
func (s *Scanner) writerOf(line *logline.Line, place *layout.Place) model.Component {
	switch {
	case place.Container.Pod != "":
		return place.Writer
	case line.Form == logline.Syslog:
		return s.writerOfProgram(line)
	case line.Form == logline.Dmesg:
		return model.Kernel
	case place.Writer == model.AllInOne:
		return place.Writer
	}
	if writer := logline.WriterOf(line.Text); writer != "" {
		return writer
	}
	// journalctl -o cat mixes in systemd's lines about a unit, and its neighbours'.
	isUnit := place.Writer == model.Kubelet || place.Writer == model.Runtime
	if isUnit && line.Form == logline.Bare || place.Writer == model.Kubelet && line.Form == logline.Timed {
		return ""
	}
	return place.Writer
}

// writerOfProgram has only the identifier to go by, where a journal has the unit.
func (s *Scanner) writerOfProgram(line *logline.Line) model.Component {
	program := string(line.Program)
	writer := model.WriterOf(program)
	switch {
	case writer != model.Application:
		return writer
	case strings.Contains(program, "kubelet"):
		return model.Kubelet
	case bytes.HasPrefix(line.Text, []byte("machine-config-daemon[")):
		return model.MachineConfig
	case slices.Contains(s.extraUnits, program) || slices.Contains(s.extraUnits, program+".service"):
		return model.Platform
	}
	switch program {
	case "sh", "bash", "env", "rkt", "podman", "openshift", "origin-master-api", "origin-master-controllers",
		"atomic-openshift-master-api", "atomic-openshift-master-controllers":
		// These only start something else, which shows in the message if anywhere.
		if line.Inner.Kind != logline.NoClock {
			return logline.WriterOf(line.Text)
		}
	}
	return model.Application
}
