package bundle

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/host/blocking"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

// maxOmissionBytes has room for every manifest and every pod of a full node.
const maxOmissionBytes = 1 << 20

var errTooSlow = errors.New("the disk is too slow to read it in time")

// omissions lists what a bundle lacks, one part a line.
type omissions struct {
	lines   strings.Builder
	unnamed int
}

func (o *omissions) add(what, why string) {
	if o.lines.Len() >= maxOmissionBytes {
		o.unnamed++
		return
	}
	o.lines.WriteString(safetext.Line(what+": "+why) + "\n")
}

func (o *omissions) String() string {
	if o.unnamed == 0 {
		return o.lines.String()
	}
	return fmt.Sprintf("%s%d more parts: this list is over the limit of %d MiB\n", &o.lines, o.unnamed, maxOmissionBytes>>20)
}

// readBefore waits for one read, unless earlier ones have used up the time.
func readBefore[T any](deadline time.Time, gate *blocking.Gate, read func() (T, error)) (none T, _ error) {
	if time.Now().After(deadline) {
		return none, errTooSlow
	}
	return blocking.Call(gate, readLimit, read)
}

// omitUnread names what a read has failed to get.
func (a *archive) omitUnread(what string, err error) {
	if errors.Is(err, blocking.ErrNoAnswer) || errors.Is(err, errTooSlow) {
		a.miss(what, err.Error())
	} else {
		a.omit(what, err.Error())
	}
}

// miss is omit for what an analysis must warn of.
func (a *archive) miss(what, why string) {
	a.omit(what, why)
	a.missing.add(what, why)
}

func (a *archive) omit(what, why string) { a.omitted.add(what, why) }
