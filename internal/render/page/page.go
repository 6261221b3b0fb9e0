// Package page renders a report as one self-contained HTML page.
//
// The page has no script and loads nothing. Every bar, mark and finding is a
// link to a panel that the style sheet shows when it is the link's target, so
// the page works from a ticket's attachment, and by keyboard, as it does live.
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
)

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	styleSheet string
)

// Data is what the page shows.
type Data struct {
	// Report should hold the events and the findings that ended.
	Report *model.Report
	// Probes holds recent results, each target's oldest first.
	Probes []model.ProbeResult
	// Period is how far back a live page looks. It is 0 for a file, which has no
	// agent to link to.
	Period time.Duration
}

// Policy returns the page's content security policy, which allows its own style
// sheet and nothing else.
func Policy() string {
	sum := sha256.Sum256([]byte(styleSheet))
	return "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'; base-uri 'none'; form-action 'none'"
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

		"policy":     Policy,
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
