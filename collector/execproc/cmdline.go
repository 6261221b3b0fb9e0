package execproc

import (
	"strconv"
	"time"
)

const (
	// Reading a command line takes a lock that a blocked process may hold for good.
	blockedReadTime = 200 * time.Millisecond
	maxBlockedReads = 4
)

// argv returns p's command line, or nil if it has none or cannot be read.
func (t *table) argv(p *process) []string {
	if p.argvTried || p.isZombie() {
		return p.argv
	}
	p.argvTried = true
	name := strconv.Itoa(p.pid) + "/cmdline"
	var content []byte
	if p.isBlocked() {
		content = t.readOrGiveUp(name)
	} else {
		content, _ = t.procfs.read(name, t.buffer) // It has ended, which the next scan shows.
	}
	if argv := parseCommandLine(content); argv != nil {
		p.argv = argv
	}
	return p.argv
}

func (t *table) readOrGiveUp(name string) []byte {
	select {
	case t.blockedReads <- struct{}{}:
	default:
		return nil
	}
	result := make(chan []byte, 1)
	go func() {
		content, _ := t.procfs.read(name, make([]byte, maxCommandBytes)) // As in argv.
		<-t.blockedReads
		result <- content
	}()
	select {
	case content := <-result:
		return content
	case <-time.After(blockedReadTime):
		return nil
	}
}
