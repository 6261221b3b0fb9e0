package logline

import (
	"bytes"

	"github.com/nodediag/nodediag/internal/model"
)

// senders says how sure the form before it makes a "HOST PROGRAM:".
type senders uint8

const (
	anySender senders = iota
	// certainSender takes a PID or a known program: "TIME fatal error: ..." is a message.
	certainSender
	// kernelSender also takes a known program where there is no host: the
	// kernel writes "nginx[123]: segfault".
	kernelSender
)

const maxName = 255

// readSender reads " HOST PROGRAM[PID]: ", where the host may be missing.
func (l *Line) readSender(c cursor, accept senders) bool {
	if !c.spaces() {
		return false
	}
	hostAt := c.at
	host := c.word(maxName)
	program, hasPID, ok := parseTag(host)
	if ok {
		host = nil
	} else {
		if !isHost(host) || !c.spaces() {
			return false
		}
		tag := c.word(maxName)
		if program, hasPID, ok = parseTag(tag); !ok && accept == anySender && bytes.Contains(tag, []byte(".")) && c.spaces() {
			// BusyBox puts "daemon.info" between the two.
			program, hasPID, ok = parseTag(c.word(maxName))
		}
	}
	if !ok {
		return false
	}
	if doubtful := accept != anySender && !hasPID || accept == kernelSender && host == nil; doubtful {
		writer := model.WriterOf(string(program))
		if writer == model.Application || !hasPID && writer != model.Kernel && host == nil {
			return false
		}
	}
	c.take(' ')
	l.Host, l.HostAt, l.Program, l.Text = host, hostAt, program, c.rest()
	return true
}

func parseTag(tag []byte) (program []byte, hasPID, ok bool) {
	program, ok = bytes.CutSuffix(tag, []byte(":"))
	if open := bytes.LastIndexByte(program, '['); ok && open > 0 && program[len(program)-1] == ']' {
		program, hasPID = program[:open], true
	}
	return program, hasPID, ok && len(program) > 0 && !bytes.ContainsAny(program, `"[]=`)
}

func isHost(name []byte) bool {
	for _, b := range name {
		if !isLetter(b) && !isDigit(b) && b != '-' && b != '.' && b != '_' && b != '<' && b != '>' && b != '*' {
			return false
		}
	}
	return len(name) > 0
}
