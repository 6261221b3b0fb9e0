package execproc

import "time"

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
	read := t.procfs.commandLine
	if p.isBlocked() {
		read = t.readOrGiveUp
	}
	if argv := read(p.pid); argv != nil {
		p.argv = argv
	}
	return p.argv
}

func (t *table) readOrGiveUp(pid int) []string {
	select {
	case t.blockedReads <- struct{}{}:
	default:
		return nil
	}
	result := make(chan []string, 1)
	go func() {
		argv := t.procfs.commandLine(pid)
		<-t.blockedReads
		result <- argv
	}()
	select {
	case argv := <-result:
		return argv
	case <-time.After(blockedReadTime):
		return nil
	}
}
