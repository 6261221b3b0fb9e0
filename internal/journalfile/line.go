package journalfile

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// The values of _TRANSPORT for the kernel's log and for journald's own notices.
const (
	transportKernel = "kernel"
	transportDriver = "driver"
)

// FromJournald reports whether journald itself wrote the entry.
func (s *Sender) FromJournald() bool { return s.Transport == transportDriver }

// Selector says which component wrote an entry. The zero value is ready to use,
// by one goroutine.
type Selector struct {
	// ExtraUnits are further units or identifiers to count as model.Platform.
	ExtraUnits []string

	known map[Sender]*origin
	// last and beforeLast spare most entries the hashing of their sender.
	last, beforeLast *origin
}

type origin struct {
	sender       Sender
	writer       model.Component
	unit, source string
}

// Writer names the component that logged e, without reading its message. It is
// model.Application for what is not part of the node, and empty if the entry
// names no sender at all.
func (s *Selector) Writer(e *Entry) model.Component { return s.originOf(&e.Sender).writer }

// Line sets what e says of a line, with its host name as the node, and leaves the
// container and the number alone. It fails only if the message cannot be read.
func (s *Selector) Line(e *Entry, line *model.Line) error {
	text, err := e.Message()
	if err != nil {
		return err
	}
	from := s.originOf(&e.Sender)
	line.Node, line.Writer, line.Unit, line.Source, line.Text = e.Hostname, from.writer, from.unit, from.source, text
	line.Time = time.Time{}
	if e.Realtime != 0 {
		line.Time = e.Time()
	}
	return nil
}

func (s *Selector) originOf(sender *Sender) *origin {
	if s.last.isOf(sender) {
		return s.last
	}
	if s.last, s.beforeLast = s.beforeLast, s.last; !s.last.isOf(sender) {
		s.last = s.lookUp(sender)
	}
	return s.last
}

func (o *origin) isOf(sender *Sender) bool { return o != nil && o.sender == *sender }

func (s *Selector) lookUp(sender *Sender) *origin {
	const limit = 512
	if from := s.known[*sender]; from != nil {
		return from
	}
	if s.known == nil || len(s.known) >= limit {
		s.known = map[Sender]*origin{}
	}
	writer, name := s.identify(sender)
	from := &origin{*sender, writer, name, strings.TrimSpace("journal " + name)}
	s.known[*sender] = from
	return from
}

// identify returns the writer, and the name by which journalctl finds it.
func (s *Selector) identify(sender *Sender) (model.Component, string) {
	byUnit, byIdentifier := s.writerOf(sender.Unit), s.writerOf(sender.Identifier)
	name := cmp.Or(sender.Unit, sender.Identifier)
	switch {
	case sender.Transport == transportKernel && byIdentifier == model.Systemd:
		// While journald is not running, systemd logs through the kernel.
		return model.Systemd, sender.Identifier
	case sender.Transport == transportKernel:
		return model.Kernel, "kernel"
	case sender.FromJournald():
		return model.Systemd, "systemd-journald"
	case sender.Relayed:
		return model.Application, name
	case sender.Init && sender.Unit == "", sender.Unit == initScope && (sender.Init || byIdentifier == model.Systemd):
		return model.Systemd, "systemd"
	case byUnit != model.Application && sender.Unit != initScope && !sender.InPod:
		return byUnit, sender.Unit
	case byIdentifier != model.Application && sender.mayClaim(byIdentifier):
		return byIdentifier, sender.Identifier
	case slices.Contains(s.ExtraUnits, sender.Identifier) && !sender.Unprivileged && !sender.InPod:
		return model.Platform, sender.Identifier
	case sender.Unit == initScope && byIdentifier == model.Application:
		return model.Systemd, "systemd"
	case name == "":
		return "", ""
	}
	return model.Application, name
}

const initScope = "init.scope"

func (s *Selector) writerOf(name string) model.Component {
	if writer := model.WriterOf(name); writer != model.Application || !s.isExtra(name) {
		return writer
	}
	return model.Platform
}

func (s *Selector) isExtra(name string) bool {
	return name != "" && slices.ContainsFunc(s.ExtraUnits, func(extra string) bool {
		return strings.TrimSuffix(extra, ".service") == strings.TrimSuffix(name, ".service")
	})
}

// mayClaim reports whether to believe an identifier, which anyone can set to anything.
func (s *Sender) mayClaim(writer model.Component) bool {
	switch {
	case s.Unprivileged:
		return false
	case writer == model.Kernel:
		// Only a saved entry that was cut down to a few fields has no transport.
		return s.Transport == "" && s.Unit == ""
	case writer == model.MachineConfig:
		// The daemon runs logger from inside its pod.
		return true
	case writer == model.Runtime && strings.HasPrefix(s.Unit, "crio-conmon-"):
		return true
	case s.InPod:
		return false
	}
	switch s.Unit {
	case "", initScope, "user@0.service", "ssh.service", "sshd.service":
		return true
	}
	return strings.HasPrefix(s.Unit, "session-") && strings.HasSuffix(s.Unit, ".scope")
}
