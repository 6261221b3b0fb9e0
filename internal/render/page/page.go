// Package page renders a report as one self-contained HTML page.
//
// The page loads nothing from elsewhere, so it works from a ticket's attachment as it
// does live. Every bar, mark and finding is a link to a panel, which shows without
// script too. The script adds the filters, copying and, on a live page, refreshing.
package page

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
	"github.com/nodediag/nodediag/internal/render"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	styleSheet string
	//go:embed page.js
	script string
)

// Data is what the page shows.
type Data struct {
	// Report should hold the events and the findings that ended.
	Report *model.Report
	// Problems supplies the runbooks.
	Problems []*catalog.Problem
	// Probes holds recent results, each target's oldest first.
	Probes []model.ProbeResult
	// Period is how far back a live page looks. It is 0 for a file, which has no
	// agent to link to.
	Period time.Duration
}

// policy allows the page's own style sheet and script, and requests to its own agent.
func policy() string {
	hash := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	return "default-src 'none'; style-src " + hash(styleSheet) + "; script-src " + hash(script) + "; connect-src 'self'; base-uri 'none'; form-action 'none'"
}

// Write writes the page.
func Write(w io.Writer, data Data) error {
	out := bufio.NewWriter(w)
	if err := parsed().Execute(out, newView(data)); err != nil {
		return fmt.Errorf("writing the page: %w", err)
	}
	return out.Flush()
}

// parsed waits for the first visitor, as most agents never have one.
var parsed = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		// The template engine stops markup. These stop text from reordering or
		// hiding its neighbours.
		"line":  func(text any) string { return safetext.Line(fmt.Sprint(text)) },
		"lines": safetext.Block,

		"policy":     policy,
		"script":     func() template.JS { return template.JS(script) },
		"millis":     millis,
		"styleSheet": func() template.CSS { return template.CSS(styleSheet) },
		"phrases":    phrases,
		"diffLines":  render.DiffLines,
		"exhibits":   render.Exhibits,
		"moment":     render.Moment,
		"eventText":  render.EventText,
		"settling":   render.Settling,
		"duration":   render.Duration,
		"count":      model.Count[int],
	}).Parse(markup))
})

// phrase is a stretch of advice: words, or a command to copy.
type phrase struct {
	Text    string
	Command bool
}

func phrases(advice string) []phrase {
	parts := strings.Split(advice, "`")
	if len(parts)%2 == 0 {
		return []phrase{{Text: advice}}
	}
	all := make([]phrase, len(parts))
	for i, part := range parts {
		all[i] = phrase{part, i%2 == 1}
	}
	return all
}

// millis is a time for the script, or 0 if it is unknown.
func millis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}
