package signature

import (
	"fmt"
	"slices"
	"sync"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

// Matcher runs a set of signatures. It keeps nothing from one line to the next
// and is safe for concurrent use.
type Matcher struct {
	rules     []*rule
	prefilter *prefilter
	// rulesOf gives, for each of the prefilter's literals, the rules that list it.
	rulesOf [][]int
	scratch sync.Pool
	// extraUnits are the further services whose exits count.
	extraUnits []string
}

// scratch is the memory that matching one line needs.
type scratch struct {
	message    message
	candidates []int
	said       []meaning
}

// Compile checks the form of each signature and prepares them for matching.
func Compile(signatures []Signature, problems *catalog.Catalog, extraUnits ...string) (*Matcher, error) {
	m := &Matcher{extraUnits: extraUnits, scratch: sync.Pool{New: func() any { return new(scratch) }}}
	var literals []string
	numbers := map[string]int{}
	names := map[string]bool{}
	for i, s := range signatures {
		r, err := compileRule(s, problems)
		if err != nil {
			return nil, fmt.Errorf("signature %q: %w", s.Name, err)
		}
		if names[s.Name] {
			return nil, fmt.Errorf("signature %q: the name is taken", s.Name)
		}
		names[s.Name] = true
		m.rules = append(m.rules, r)
		for _, literal := range s.Literals {
			number, ok := numbers[literal]
			if !ok {
				number = len(literals)
				numbers[literal] = number
				literals, m.rulesOf = append(literals, literal), append(m.rulesOf, nil)
			}
			m.rulesOf[number] = append(m.rulesOf[number], i)
		}
	}
	for _, mark := range exitMarks {
		if _, taken := numbers[mark]; !taken {
			literals, m.rulesOf = append(literals, mark), append(m.rulesOf, nil)
		}
	}
	m.prefilter = newPrefilter(literals)
	return m, nil
}

// MayMatch reports whether text holds any signature's literal. Text may still
// have its syslog or container-log prefix.
func (m *Matcher) MayMatch(text []byte) bool { return m.prefilter.first(text) >= 0 }

// Next returns the offset of a literal in the first line of buffer that holds
// one, or -1.
func (m *Matcher) Next(buffer []byte) int { return m.prefilter.first(buffer) }

// Match calls emit with everything that the line means, in the order of the
// signatures. A crash comes after its reason. No observation shares memory with line.Text.
func (m *Matcher) Match(line *model.Line, emit func(model.Observation)) {
	var room [16]int
	literals := m.prefilter.all(line.Text, room[:0])
	if len(literals) == 0 {
		return
	}
	s, _ := m.scratch.Get().(*scratch)
	s.findCandidates(m, literals, line)
	s.message.reset(line)
	s.message.extraUnits = m.extraUnits
	s.said = s.said[:0]
	for _, i := range s.candidates {
		r := m.rules[i]
		if !slices.Contains(s.said, r.meaning) && r.refusal(&s.message) == "" && r.observe(&s.message, emit) {
			s.said = append(s.said, r.meaning)
		}
	}
	isCrash := func(said meaning) bool { return said.event == model.Crashed }
	if mayComplain(line) && gravityOf(s.message.raw) == model.Fatal && !slices.ContainsFunc(s.said, isCrash) {
		complaint := errorLine(&s.message, model.Fatal, line.Writer)
		complaint.Known = true
		emit(complaint)
	}
	// A rare huge line must not pin its buffers.
	const longestReused = 64 << 10
	if len(line.Text) <= longestReused {
		s.message.reset(&model.Line{})
		m.scratch.Put(s)
	}
}

func (s *scratch) findCandidates(m *Matcher, literals []int, line *model.Line) {
	s.candidates = s.candidates[:0]
	for _, literal := range literals {
		for _, i := range m.rulesOf[literal] {
			if m.rules[i].reads(line) {
				s.candidates = append(s.candidates, i)
			}
		}
	}
	slices.Sort(s.candidates)
	s.candidates = slices.Compact(s.candidates)
}
