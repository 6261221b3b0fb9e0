package scan

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/analyze/layout"
	"github.com/nodediag/nodediag/internal/analyze/plaintext"
	"github.com/nodediag/nodediag/internal/crilog"
	"github.com/nodediag/nodediag/internal/logline"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/signature"
)

// A chunk turns some whole lines into records.
type chunk struct {
	scanner *Scanner
	log     *Log
	profile *Profile
	// thorough has every line parsed. The start of a file is, since it is cheap
	// and shows years, zones and node names that no signature looks for.
	thorough bool
	isLast   bool
	// recalled is the last line that has been searched for complaints.
	recalled int
	// nearsExit says that the line just parsed shows a program's end.
	nearsExit bool

	records   []record
	lines     int
	leftovers leftovers
	// unreadable counts the messages that were lost, or cut where it could matter.
	unreadable int

	text []byte
	// parsedTo is the end of the last line that was parsed.
	parsedTo int
	// wanted is how many more lines to parse in search of one with a time.
	wanted  int
	hosts   []hostLine
	inFence bool
	// colon is where the last line with a time has its first. A line that differs
	// is odd, and only a chunk with such a line is searched for what is no log.
	colon  int
	hasOdd bool
	// joined is the length so far of each stream's message in fragments.
	joined map[crilog.Stream]int
	// last is the latest line with a time, whose writer a continuation shares.
	last struct {
		origin origin
		writer model.Component
	}
	places  map[logline.Lead]*layout.Place
	joiner  crilog.Joiner
	entries *entryReader
}

// hostLine recognises a host's lines without parsing them, and holds the last
// that was passed over, which has the time at which the host's log ends.
type hostLine struct {
	// host includes the space after it.
	host    []byte
	at      int
	skipped []byte
	number  int
}

const (
	// reach is how many lines away a time is looked for.
	reach    = 200
	maxHosts = 32
	// openingLines is how many lines show whether a log begins with its program.
	openingLines = 3
	// closingBytes holds those lines where the log is newest first.
	closingBytes = 4 << 10
)

func (c *chunk) search(text []byte) {
	c.text, c.wanted = text, reach
	isApplication := c.log.Place.Writer == model.Application
	// The literals cannot be seen through JSON's escapes, or across fragments.
	everyLine := c.thorough || !isApplication && (c.profile.form == logline.Docker || c.profile.form == logline.JournalJSON ||
		c.profile.form == logline.CRI && hasFragments(text))
	hit := -1
	if everyLine || isApplication {
		hit = len(text)
	}
	for start := 0; start < len(text); {
		end := len(text)
		if length := bytes.IndexByte(text[start:], '\n'); length >= 0 {
			end = start + length
		}
		if hit < start {
			if hit = start + c.scanner.matcher.Next(text[start:]); hit < start {
				hit = len(text)
			}
		}
		c.lines++
		if line := text[start:end]; len(line) > 0 && (everyLine || hit < end || line[0] == 'F' && !c.profile.hosts || c.wanted > 0 || !c.passOver(line)) {
			c.parse(line, start)
			if c.nearsExit {
				c.recallErrors(end+1, c.lines+1, linesBeforeExit)
			}
			c.parsedTo = end
		}
		c.hasOdd = c.hasOdd || start < end && !c.isUsual(text[start:end])
		start = end + 1
	}
	// A container may print objects and tables as a part of its work.
	if c.hasOdd && c.log.Place.Container.Pod == "" {
		c.leftovers.addShapes(notLogs, text, 0)
	}
	c.finish()
}

func (c *chunk) isUsual(line []byte) bool {
	return 0 < c.colon && c.colon < len(line) && line[c.colon] == ':' && '0' <= line[c.colon-1] && line[c.colon-1] <= '9'
}

func hasFragments(text []byte) bool {
	return bytes.Contains(text, []byte("P ")) && (bytes.Contains(text, []byte("stderr P")) || bytes.Contains(text, []byte("stdout P")))
}

// passOver reports whether a line without a literal can be left unparsed.
func (c *chunk) passOver(line []byte) bool {
	if !c.profile.hosts {
		return line[0] != '-'
	}
	for i := range c.hosts {
		known := &c.hosts[i]
		if end := known.at + len(known.host); end <= len(line) && bytes.Equal(line[known.at:end], known.host) {
			known.skipped, known.number = line, c.lines
			return true
		}
	}
	return false
}

func (c *chunk) noteHost(text []byte, line *logline.Line) {
	end := line.HostAt + len(line.Host) + 1
	if c.thorough || len(line.Host) == 0 || end > len(text) {
		return
	}
	for i := range c.hosts {
		if known := &c.hosts[i]; known.at == line.HostAt && bytes.Equal(known.host, text[line.HostAt:end]) {
			known.skipped = nil
			return
		}
	}
	if len(c.hosts) == maxHosts {
		c.forgetHosts()
	}
	c.hosts = append(c.hosts, hostLine{host: text[line.HostAt:end], at: line.HostAt})
}

// forgetHosts records each host's last line, and has its next one parsed.
func (c *chunk) forgetHosts() {
	for _, known := range c.hosts {
		c.recordTime(known.skipped, known.number)
	}
	c.hosts = c.hosts[:0]
}

// recordTime records a line that was passed over, if it has a time.
func (c *chunk) recordTime(text []byte, number int) bool {
	line, origin := c.read(text)
	if line.Clock.Kind == logline.NoClock || line.Form == logline.Heading {
		return false
	}
	c.records = append(c.records, record{
		number: number, form: line.Form, clock: line.Clock, inner: line.Inner, origin: origin, fraction: fractionOf(line.Clock, line.Inner),
	})
	c.last.origin, c.last.writer = origin, c.scanner.writerOf(&line, c.placeOf(origin.lead))
	return true
}

// lookBack records the last line with a time before the one at start.
func (c *chunk) lookBack(start, number int) {
	for end := start - 1; end > c.parsedTo && number > c.lines-reach; {
		begin := bytes.LastIndexByte(c.text[:end], '\n') + 1
		if number--; c.recordTime(c.text[begin:end], number) {
			return
		}
		end = begin - 1
	}
}

func (c *chunk) finish() {
	for entry, found := c.joiner.Flush(); found; entry, found = c.joiner.Flush() {
		line := logline.Line{Form: logline.CRI, Clock: logline.At(entry.Time), Text: entry.Text}
		c.recordLine(&line, c.last.origin)
	}
	if c.entries != nil {
		c.entries.recordErrors()
		c.records = append(c.records, c.entries.flush()...)
		c.unreadable += c.entries.unreadable
	}
	c.forgetHosts()
	if !c.profile.hosts {
		c.lookBack(len(bytes.TrimSuffix(c.text, []byte("\n")))+1, c.lines+1)
	}
	if c.isLast {
		c.recallErrors(len(bytes.TrimSuffix(c.text, []byte("\n")))+1, c.lines+1, linesBeforeEnd)
	}
	slices.SortStableFunc(c.records, func(a, b record) int { return cmp.Compare(a.number, b.number) })
	c.text, c.hosts = nil, nil
}

// read parses a line and works out its origin.
func (c *chunk) read(text []byte) (logline.Line, origin) {
	text = bytes.TrimRight(text, "\r")
	line := logline.Parse(text)
	if !line.Partial {
		line.Text = bytes.TrimRight(line.Text, " \t")
	}
	var from origin
	if from.host = c.last.origin.host; from.host != string(line.Host) {
		from.host = string(line.Host)
	}
	if len(line.Lead) == 0 || line.Form == logline.Syslog {
		return line, from
	}
	from.lead = logline.ParseLead(line.Lead)
	word := from.lead.Word
	switch from.lead.Word = ""; {
	case word != "" && c.profile.words && (line.Form == c.profile.form || line.Form == logline.BootMarker):
		from.host = word
	case word != "" && !line.IsUnmistakable() && line.Form < logline.BootMarker:
		// A sentence, such as "Since 2019-07-30 10:23:51 nothing works".
		return logline.Line{Text: text}, origin{}
	}
	return line, from
}

func (c *chunk) parse(text []byte, start int) {
	c.wanted, c.nearsExit = max(c.wanted-1, 0), false
	if c.profile.fenced && plaintext.IsFence(text) {
		c.inFence = !c.inFence
	}
	for first := true; len(text) > 0; first = false {
		line, from := c.read(text)
		if first {
			c.noteHost(text, &line)
		}
		whole := text
		text = line.Split()
		c.nearsExit = c.nearsExit || signature.NearsExit(line.Text)
		switch line.Form {
		case logline.Bare:
			c.parseBare(&line, from, whole, start)
		case logline.BootMarker:
			c.lookBack(start, c.lines)
			c.forgetHosts()
			c.records = append(c.records, record{number: c.lines, form: line.Form, bootID: string(line.Text), origin: from})
			c.wanted = reach
		case logline.Heading:
			c.records = append(c.records, record{number: c.lines, form: line.Form, clock: line.Clock, inner: line.Inner})
		case logline.JournalJSON:
			if c.entries == nil {
				c.entries = newEntryReader(c.scanner)
			}
			c.entries.addJSON(line.Text, c.lines)
		default:
			if line.Form == logline.Dmesg && line.Clock.Kind == logline.NoClock {
				c.lookBack(start, c.lines)
			}
			c.colon = bytes.IndexByte(whole, ':')
			if c.wanted = 0; c.join(&line) {
				c.recordLine(&line, from)
			}
		}
	}
}

// join puts fragments together, and reports whether line now is a whole message.
func (c *chunk) join(line *logline.Line) bool {
	if line.Form != logline.CRI && line.Form != logline.Docker || !line.Partial && !c.joiner.Pending(line.Stream) {
		return true
	}
	if c.joined == nil {
		c.joined = map[crilog.Stream]int{}
	}
	if c.joined[line.Stream] += len(line.Text); c.joined[line.Stream] > crilog.MaxMessage && c.scanner.matcher.MayMatch(line.Text) {
		c.unreadable++
	}
	entry, complete := c.joiner.Add(crilog.Entry{Time: line.Clock.Time(), Stream: line.Stream, Partial: line.Partial, Text: line.Text})
	if complete {
		c.joined[line.Stream] = 0
		line.Clock.Nanos, line.Text = entry.Time.UnixNano(), entry.Text
		line.Inner = logline.OwnClock(line.Text)
	}
	return complete
}

func (c *chunk) recordLine(line *logline.Line, from origin) {
	place := c.placeOf(from.lead)
	writer := c.scanner.writerOf(line, place)
	c.last.origin, c.last.writer = from, writer
	r := record{number: c.lines, form: line.Form, clock: line.Clock, inner: line.Inner, origin: from, fromKubelet: writer == model.Kubelet}
	r.fraction = fractionOf(line.Clock, line.Inner)
	isKlog := line.Form == logline.Klog || line.Inner.Kind == logline.Yearless
	r.ofNode = writer != model.Application && (writer != "" || isKlog) || place.Container.Pod != "" && line.Form.IsPrefixed()
	if place.Writer != model.Application {
		c.scanner.match(&model.Line{Writer: writer, Container: containerIn(place), Text: bytes.TrimSuffix(line.Text, []byte("```"))}, &r)
	}
	c.nearsExit = c.nearsExit || hasCrash(r.observations)
	if c.thorough {
		if isNearAnEnd := len(c.records) < openingLines || len(c.text)-c.parsedTo < closingBytes; place.Numbered && isNearAnEnd {
			r.phase = logline.PhaseOf(line.Text)
		}
		if r.named = logline.NodeOf(writer, line.Text); writer == model.Etcd && line.Form == logline.Syslog {
			r.named = ""
		}
	}
	if (c.thorough || len(r.observations) > 0) && line.Clock.Kind == logline.Yearless {
		r.mention = agreeingDate(line)
	}
	c.records = append(c.records, r)
}

// parseBare reads a line without a time. In a log whose lines all have a prefix,
// and outside a ticket's code blocks, that is a person writing, unless it is
// indented as journalctl indents a message's further lines.
func (c *chunk) parseBare(line *logline.Line, from origin, whole []byte, start int) {
	if (c.profile.form == logline.JournalJSON || c.profile.form == logline.Docker) && bytes.HasPrefix(whole, []byte(`{"`)) {
		c.unreadable++
	}
	if !c.scanner.matcher.MayMatch(line.Text) || c.log.Place.Writer == model.Application || plaintext.IsPrompt(whole) {
		return
	}
	continues := c.profile.form == logline.Syslog && bytes.HasPrefix(line.Text, []byte("        "))
	if isProse := c.profile.form.IsPrefixed() || c.profile.fenced && c.thorough; isProse && !continues && !c.inFence {
		c.leftovers.addLine(c.scanner, "", line.Text, c.lines)
		return
	}
	c.lookBack(start, c.lines)
	place := c.placeOf(from.lead)
	writer := c.scanner.writerOf(line, place)
	if continues {
		writer = c.last.writer
	}
	r := record{number: c.lines, origin: from}
	c.scanner.match(&model.Line{Writer: writer, Container: containerIn(place), Text: bytes.TrimSpace(line.Text)}, &r)
	if len(r.observations) > 0 {
		c.nearsExit = c.nearsExit || hasCrash(r.observations)
		c.records = append(c.records, r)
		if c.profile.Timed > 0 {
			c.wanted = reach
		}
	}
}

// agreeingDate finds a full date in the message that is the line's own time,
// perhaps in another zone, and so shows the year.
func agreeingDate(line *logline.Line) logline.Clock {
	for _, date := range logline.Dates(line.Text) {
		if _, ok := zoneBetween(line.Clock, date, 5*time.Second); ok {
			return date
		}
	}
	return logline.Clock{}
}
