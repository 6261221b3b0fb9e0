package engine

import (
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// silenceOf says whether the silence that ended a finding shows that it is over.
func (e *Engine) silenceOf(it *item) model.Ending {
	if e.endOfData != nil && it.Logs.Outlived || it.routine != "" {
		return model.BySilence
	}
	if it.problem.Persistent || e.endOfData != nil && it.origin == nil && e.logsStopAt(it) {
		return model.Unproven
	}
	return model.BySilence
}

// logsStopAt reports whether every file that shows the fault ends with it.
func (e *Engine) logsStopAt(it *item) bool {
	return len(it.Logs.Evidence) > 0 && !slices.ContainsFunc(it.Logs.Evidence, func(line model.Evidence) bool {
		end, known := e.endOfData.Logs[line.Source]
		return !known || end.Sub(it.Last) > effectLag
	})
}

// isUnconfirmed reports whether a finding is open only because saved data ends
// before its silence is long enough.
func (e *Engine) isUnconfirmed(it *item) bool {
	const lately = 2 * time.Minute
	isState := it.Timeless || it.Logs.Lasting || it.staysDown() || it.SeenByCheck
	return e.endOfData != nil && !it.Ended && !isState && it.awaited == "" && it.seenUntil.Sub(it.Last) > lately
}
