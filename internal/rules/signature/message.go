package signature

import (
	"unsafe"

	"github.com/nodediag/nodediag/internal/model"
)

// message is one line while rules look at it. Each reader runs at most once for
// it. Its strings are views of the line and of reused buffers, so that a line
// which matches nothing allocates nothing: whatever is emitted must be a copy.
type message struct {
	line model.Line
	raw  string
	// text is what the current rule reads: full, or own, which is full without
	// what the line only quotes. Both are free of escapes.
	text, full, own string
	prepared        bool
	// groups holds the current rule's submatches in text.
	groups     []int
	evidence   string
	extraUnits []string

	named    lazy[model.Container]
	dialed   lazy[dial]
	unitRead lazy[unit]

	fullBuffer, ownBuffer, fieldBuffer []byte
}

type lazy[T any] struct {
	value T
	done  bool
}

func view(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

func (m *message) reset(line *model.Line) {
	*m = message{
		line: *line, raw: view(line.Text),
		fullBuffer: m.fullBuffer[:0], ownBuffer: m.ownBuffer[:0], fieldBuffer: m.fieldBuffer[:0],
	}
}

// focus chooses the text for the next rule, and reports whether that is the whole line.
func (m *message) focus(quoted bool) (whole bool) {
	if !m.prepared {
		m.prepared = true
		m.full, m.fullBuffer = unescape(m.raw, m.fullBuffer)
		m.own = m.full
		if start, end := quotedSpan(m); start < end {
			m.ownBuffer = append(append(m.ownBuffer, m.full[:start]...), m.full[end:]...)
			m.own = view(m.ownBuffer)
		}
	}
	m.text, m.groups = m.own, nil
	if quoted {
		m.text = m.full
	}
	return len(m.text) == len(m.full)
}

func (m *message) group(i int) string {
	if 2*i >= len(m.groups) || m.groups[2*i] < 0 {
		return ""
	}
	return m.text[m.groups[2*i]:m.groups[2*i+1]]
}

func (m *message) container() model.Container {
	if !m.named.done {
		m.named = lazy[model.Container]{readContainer(m), true}
	}
	return m.named.value
}

// dial never reads quoted text: an application's connections are not the node's.
func (m *message) dial() *dial {
	if !m.dialed.done {
		m.dialed = lazy[dial]{readDial(m.own), true}
	}
	return &m.dialed.value
}

func (m *message) unit() unit {
	if !m.unitRead.done {
		m.unitRead = lazy[unit]{readUnit(m.full, m.extraUnits), true}
	}
	return m.unitRead.value
}
