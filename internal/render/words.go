package render

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// Clock gives t in UTC, without the date if it is that of now.
func Clock(t, now time.Time) string {
	t = t.UTC()
	switch {
	case t.IsZero():
		return "unknown"
	case isSameDay(t, now):
		return t.Format(time.TimeOnly)
	}
	return t.Format(time.DateTime)
}

func isSameDay(a, b time.Time) bool {
	a, b = a.UTC(), b.UTC()
	return a.Year() == b.Year() && a.YearDay() == b.YearDay()
}

// Range gives a stretch of time with its date and zone.
func Range(from, to time.Time) string {
	return from.UTC().Format(time.DateTime) + " to " + Clock(to, from) + " UTC"
}

// Moment gives t with its date and zone.
func Moment(t time.Time) string {
	if t.IsZero() {
		return "an unknown time"
	}
	return t.UTC().Format(time.DateTime) + " UTC"
}

// Duration gives d in its two largest units.
func Duration(d time.Duration) string {
	const day = 24 * time.Hour
	pair := func(large, small time.Duration, largeName, smallName string) string {
		text := fmt.Sprintf("%d%s", int64(d/large), largeName)
		if rest := d % large / small; rest > 0 {
			text += fmt.Sprintf("%d%s", int64(rest), smallName)
		}
		return text
	}
	switch {
	case d >= day:
		return pair(day, time.Hour, "d", "h")
	case d >= time.Hour:
		return pair(time.Hour, time.Minute, "h", "m")
	case d >= time.Minute:
		return pair(time.Minute, time.Second, "m", "s")
	}
	return fmt.Sprintf("%ds", int64(max(d, 0)/time.Second))
}

// between is the time from one moment to another, as their printed forms differ.
func between(from, to time.Time) string {
	return Duration(to.Truncate(time.Second).Sub(from.Truncate(time.Second)))
}

// Latency gives the time that a probe took.
func Latency(seconds float64) string {
	switch {
	case seconds >= 1:
		return fmt.Sprintf("%.1fs", seconds)
	case seconds >= 0.01:
		return fmt.Sprintf("%.0fms", seconds*1000)
	}
	return fmt.Sprintf("%.1fms", seconds*1000)
}

// When says since when a finding of r has lasted, and for how long.
func When(f *model.Finding, r *model.Report) string {
	since := Clock(f.Since, r.Time)
	switch {
	case f.Since.IsZero():
		return "since an unknown time"
	case f.EndedBy == model.BySilence || f.EndedBy == model.Unproven:
		if f.ResolvedAt.Sub(f.Since) < time.Second {
			return "last seen at " + since
		}
		return fmt.Sprintf("from %s, last seen at %s, after %s", since, Clock(*f.ResolvedAt, f.Since), between(f.Since, *f.ResolvedAt))
	case !f.Active() && f.ResolvedAt.Sub(f.Since) < time.Second:
		return "at " + since + ", ended"
	case !f.Active():
		return fmt.Sprintf("from %s to %s, ended after %s", since, Clock(*f.ResolvedAt, f.Since), between(f.Since, *f.ResolvedAt))
	case r.Input != nil:
		// Saved logs cannot show what happened after their last line.
		if f.LastSeen.Sub(f.Since) < time.Second {
			return "since " + since + ", no end seen"
		}
		return fmt.Sprintf("since %s, for at least %s", since, between(f.Since, f.LastSeen))
	}
	return fmt.Sprintf("since %s, for %s", since, between(f.Since, r.Time))
}

// SoleNode names the node that r is about, if it is about only one. Its name
// then need not be repeated.
func SoleNode(r *model.Report) string {
	if r.Input != nil && len(r.Input.Nodes) == 1 {
		return r.Input.Nodes[0]
	}
	if r.Cluster != nil {
		return ""
	}
	return r.Node
}

// Settling says which component is in its grace period, and what that holds back.
func Settling(g model.Grace, r *model.Report) string {
	text := string(g.Component)
	if text == "" {
		text = "the node"
	}
	if g.Node != SoleNode(r) && g.Node != "" {
		text += " on " + g.Node
	}
	text += fmt.Sprintf(" %s (since %s, until %s at most)", g.Reason, Clock(g.Since, r.Time), Clock(g.Until, r.Time))
	separator := "; holding back "
	for _, name := range g.Holding {
		text += separator + string(name)
		separator = ", "
	}
	return text
}

// shortPaths leaves out the middle of each long path in a text.
func shortPaths(text string) string {
	const longest, keptFirst, keptLast = 90, 28, 58
	words := strings.Split(text, " ")
	for i, word := range words {
		if len(word) <= longest || !strings.Contains(word, "/") {
			continue
		}
		head, tail := word[:strings.LastIndexByte(word[:keptFirst], '/')+1], word[len(word)-keptLast:]
		// A pod's name says more than the fixed folders below it.
		if pod := podFolder.FindStringSubmatch(word); pod != nil {
			words[i] = head + ".../" + pod[1] + "/.../" + pod[2]
		} else if slash := strings.IndexByte(tail, '/'); slash >= 0 {
			words[i] = head + "..." + tail[slash:]
		}
	}
	return strings.Join(words, " ")
}

var podFolder = regexp.MustCompile(`/namespaces/[^/]+/pods/([^/]+/[^/]+)/[^/]+/logs/([^/]+)$`)
