package debug

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/render"
	"github.com/nodediag/nodediag/internal/render/page"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

// problem is the JSON form of a catalogue entry.
type problem struct {
	Name     model.ProblemName `json:"name"`
	Area     string            `json:"area"`
	Severity model.Severity    `json:"severity"`
	Title    string            `json:"title"`
	Meaning  string            `json:"meaning"`
	Advice   []string          `json:"advice"`
	Fix      []string          `json:"fix"`
}

func describe(p *catalog.Problem) problem {
	return problem{p.Name, p.Area, p.Severity, p.Title, p.Meaning, copyOf(p.Advice), copyOf(p.Fix)}
}

func (v *view) problems(w http.ResponseWriter, r *http.Request) {
	problems := v.config.Problems()
	described := make([]problem, len(problems))
	for i, p := range problems {
		described[i] = describe(p)
	}
	answer(w, r, described, func(o render.Options) error { return render.Problems(w, problems, o) })
}

func (v *view) runbook(w http.ResponseWriter, r *http.Request) {
	problems, name := v.config.Problems(), r.PathValue("name")
	// People paste the name of the alert, too.
	i := slices.IndexFunc(problems, func(p *catalog.Problem) bool {
		return strings.EqualFold(name, string(p.Name)) || strings.EqualFold(name, "Nodediag"+string(p.Name))
	})
	if i < 0 {
		http.Error(w, fmt.Sprintf("unknown problem %q; /debug/problems lists them", name), http.StatusNotFound)
		return
	}
	if page.IsWanted(r) {
		page.ServeRunbook(w, problems[i])
		return
	}
	answer(w, r, describe(problems[i]), func(render.Options) error {
		_, err := io.WriteString(w, problems[i].Runbook())
		return err
	})
}
