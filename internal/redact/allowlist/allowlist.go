// Package allowlist cleans text that leaves the node. Package redact removes what
// it knows to be secret; this one removes whatever a manifest or a command line
// holds that it does not know to be harmless, so that a way of writing a password
// that nobody foresaw is safe. It goes by the look of the text and never by a
// parser, since the manifest that matters most is the one that does not parse.
//
// Every method keeps line breaks where they are, so that line numbers still hold.
package allowlist

import (
	"strings"

	"github.com/nodediag/nodediag/internal/redact"
)

// A Filter also remembers what it has dropped from the texts that it has learned,
// and removes that wherever else it turns up. The zero value is ready to use.
type Filter struct{ known known }

// Keep declares a name public, such as the node's, though a manifest may also give
// it as a value.
func (f *Filter) Keep(name string) { f.known.keep(name) }

// LearnManifest notes the values that Manifest drops. It reports whether there was
// room for all of them.
func (f *Filter) LearnManifest(text string) bool {
	f.known.overflowed = false
	(&pass{text: text, dropped: f.known.learn, kept: f.known.keep}).manifest()
	return !f.known.overflowed
}

// LearnOther is for a file that is no pod. Its plain words may be anything, such
// as the resources of an audit policy, so they count for little.
func (f *Filter) LearnOther(text string) {
	(&pass{text: text, dropped: f.known.learnAsProse}).manifest()
}

// LearnDiff notes the values that Diff drops, and so those of former versions.
func (f *Filter) LearnDiff(text string) {
	eachSide(text, func(side string) string {
		(&pass{text: side, dropped: f.known.learnAsProse}).manifest()
		return side
	})
}

// LearnCommand notes the values that Command drops.
func (f *Filter) LearnCommand(text string) {
	(&pass{text: text, dropped: f.known.learnAsProse}).command(0, len(text))
}

// Manifest cleans YAML or JSON, or any part of it, however broken.
func (f *Filter) Manifest(text string) string {
	p := pass{text: text}
	p.manifest()
	return f.known.remove(redact.Text(p.result()), word)
}

// Diff cleans a unified diff of a manifest.
func (f *Filter) Diff(text string) string { return eachSide(text, f.Manifest) }

// Command cleans a command line.
func (f *Filter) Command(text string) string {
	p := pass{text: text}
	p.command(0, len(text))
	return f.known.remove(redact.Text(p.result()), named)
}

// Log cleans text that a program wrote: of the flags, commands and environments
// that it quotes, and of the values that were learned.
func (f *Filter) Log(text string) string { return f.log(text, word) }

// ScriptLog is Log for a pod that may print any word of its script. On other logs
// that would cost too many ordinary words.
func (f *Filter) ScriptLog(text string) string { return f.log(text, prose) }

func (f *Filter) log(text string, least rank) string {
	// Learned values go first, while each is still in one piece.
	text = redact.Environment(f.known.remove(text, least), func(v redact.Variable) bool { return isHarmlessVariable(v.Name, v.Value) })
	p := pass{text: redact.Text(text)}
	p.log()
	return p.result()
}

// Sentence cleans nodediag's own words, which may quote a name or a message. A
// value that is an ordinary word stays, unless its name said that it is secret.
func (f *Filter) Sentence(text string) string { return redact.Text(f.known.remove(text, named)) }

// pass goes once over a text, from its start to its end.
type pass struct {
	text string
	// dropped and kept are set to learn from the text, which then has no result.
	dropped func(value string, r rank)
	kept    func(name string)

	out strings.Builder
	// done is where the last dropped text ends.
	done int
	// flag is the previous word, if that is a flag that may await its value.
	flag string
}

// drop replaces a part of one line. Neighbours share a mark, which hides their number.
func (p *pass) drop(start, end int, r rank) {
	switch {
	case start >= end:
		return
	case p.dropped != nil:
		p.dropped(p.text[start:end], r)
	case !p.followsDropped(start):
		p.out.WriteString(p.text[p.done:start])
		p.out.WriteString(redact.Mark)
	}
	p.done = end
}

func (p *pass) followsDropped(i int) bool {
	for i > p.done && p.text[i-1] == ' ' {
		i--
	}
	return p.done > 0 && i == p.done
}

func (p *pass) keep(name string) {
	if p.kept != nil {
		p.kept(name)
	}
}

func (p *pass) result() string {
	if p.done == 0 {
		return p.text
	}
	p.out.WriteString(p.text[p.done:])
	return p.out.String()
}

// lineEnd returns where the line that holds i ends, or end if that comes first.
func (p *pass) lineEnd(i, end int) int {
	if n := strings.IndexAny(p.text[i:end], "\r\n"); n >= 0 {
		return i + n
	}
	return end
}

// trim narrows a span by the characters of two sets.
func (p *pass) trim(start, end int, leading, trailing string) (from, to int) {
	from = end - len(strings.TrimLeft(p.text[start:end], leading))
	return from, from + len(strings.TrimRight(p.text[from:end], trailing))
}
