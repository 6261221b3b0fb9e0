package engine

import (
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

// Limits on the text that one record keeps.
const (
	maxSubjectBytes  = 253
	maxReasonBytes   = 420
	maxSummaryBytes  = 600
	maxEvidenceBytes = 1000
	maxDiffBytes     = 6000
	maxCheckEvidence = 8
	// The first lines show how it began, the last how it stands.
	keptFirst, keptLast = 3, 2
)

// wantsEvidence thins a flood to one line a second, which spares redacting
// lines that would be replaced at once.
func (l *logs) wantsEvidence(at time.Time) bool {
	kept := len(l.Evidence)
	return kept < keptFirst || at.Sub(l.Evidence[kept-1].Time) >= time.Second
}

func (l *logs) keep(evidence []model.Evidence) {
	for _, item := range cleanEvidence(evidence) {
		repeated := slices.ContainsFunc(l.Evidence, func(old model.Evidence) bool {
			return old.Text == item.Text && (old.Time.Equal(item.Time) || item.Kind == model.DiffEvidence)
		})
		if repeated {
			continue
		}
		if len(l.Evidence) == keptFirst+keptLast {
			l.Evidence = slices.Delete(l.Evidence, keptFirst, keptFirst+1)
		}
		l.Evidence = append(l.Evidence, item)
	}
}

// evidence lists what the checks saw, then the log lines.
func (rec *record) evidence() []model.Evidence {
	all := append([]model.Evidence{}, rec.Seen...)
	for _, item := range rec.Logs.Evidence {
		shown := slices.ContainsFunc(rec.Seen, func(seen model.Evidence) bool {
			return seen.Source == item.Source && seen.Line == item.Line && seen.Kind == item.Kind
		})
		if !shown {
			all = append(all, item)
		}
	}
	return all
}

func cleanEvidence(evidence []model.Evidence) []model.Evidence {
	cleaned := slices.Clone(evidence[:min(len(evidence), maxCheckEvidence)])
	for i := range cleaned {
		item := &cleaned[i]
		limit := maxEvidenceBytes
		if item.Kind == model.DiffEvidence {
			limit = maxDiffBytes
		}
		item.Time, item.Text = wall(item.Time), clean(safetext.Full(item.Text), limit)
	}
	return cleaned
}

// clean redacts before it cuts, since half a secret may not be recognised. The
// copy lets go of the long line that the text may be a part of.
func clean(text string, limit int) string {
	const readAhead = 16 << 10
	text = redact.Text(shorten(text, limit+readAhead))
	// The limit is on the stored size, and JSON spells some characters in six bytes.
	if size := storedSize(text); size > 2*len(text) {
		limit = limit * len(text) / size
	}
	return strings.Clone(strings.ToValidUTF8(shorten(text, limit), "\uFFFD"))
}

func storedSize(text string) int {
	size := len(text)
	for _, b := range []byte(text) {
		if b < ' ' || b == '<' || b == '>' || b == '&' {
			size += len(`\u0000`) - 1
		}
	}
	return size
}

// shorten cuts out the middle, since Go puts the real error at the end of a line.
func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	tail := len(text) - limit*2/5
	for tail < len(text) && !utf8.RuneStart(text[tail]) {
		tail++
	}
	return safetext.Truncate(text, limit*3/5) + text[tail:]
}

func cleanSubject(subject string) string {
	return safetext.Truncate(safetext.Line(subject), maxSubjectBytes)
}
