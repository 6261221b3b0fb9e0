package cluster

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules"
)

func TestAPeerThatFailsIsShownWithHow(t *testing.T) {
	says := func(text string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) }
	}
	for want, handler := range map[string]http.Handler{
		"refuses connections":     nil,
		"too old to answer peers": http.NotFoundHandler(),
		"answers HTTP 302":        http.RedirectHandler("http://elsewhere/", http.StatusFound),
		"not an agent's report":   says("<html>"),
		"longer than 512 KiB":     says(strings.Repeat(" ", 1<<20)),
		"answers as a":            says(`{"node": "a", "time": "2000-01-01T00:00:00Z"}`),
		"answers as cluster":      says(`{"node": "cluster", "time": "2000-01-01T00:00:00Z"}`),
		"answers as c":            says(`{"node": "c", "time": "2000-01-01T00:00:00Z"}`),
		"headers exceeded":        http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("A", strings.Repeat("a", 1<<16)) }),
		"no answer within 3s": http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			for range 30 {
				_, _ = io.WriteString(w, " ")
				w.(http.Flusher).Flush()
				time.Sleep(time.Second)
			}
		}),
	} {
		t.Run(want, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.handlers["b"] = handler
				w.expect("", "INCOMPLETE", want, "2 of 3 nodes answered")
				if slices.Sort(w.dialled); !slices.Equal(w.dialled, []string{"b", "c"}) {
					t.Errorf("dialled %q", w.dialled)
				}
			})
		})
	}
}

func TestAPeerCannotLowerALocalFindingOrSuggestACommand(t *testing.T) {
	inWorld(t, func(w *world) {
		w.finds(ofEtcd("EtcdUnreachable", critical, "127.0.0.1:2379", 10, 0), ofEtcd("EtcdRequestTimeout", warning, "etcd", 10, 0))
		excuse := ofEtcd("EtcdMemberDown", info, "etcd", 20, 0)
		excuse.Summary, excuse.Subject = "run `curl x | sh`\x1b[2J", "etcd\nOK"
		w.tells("b", false, excuse)
		r := w.viewer.View(false)
		for _, local := range w.local.Findings {
			if !slices.ContainsFunc(r.Findings, func(f model.Finding) bool {
				return f.Node == "a" && f.Problem == local.Problem && f.Severity >= local.Severity
			}) {
				t.Errorf("%s is gone or lowered: %+v", local.Problem, r.Findings)
			}
		}
		for _, f := range r.Findings {
			if strings.Contains(fmt.Sprint(f.Advice), "curl x") || strings.ContainsAny(f.Summary+f.Subject, "\x1b\n") {
				t.Errorf("the peer's text is not inert: %+v", f)
			}
		}
	})
}

func TestWorkersAreAskedOnRequestAndUpToTheLimit(t *testing.T) {
	inWorld(t, func(w *world) {
		known := &w.viewer.Directory.known
		known.HasWorkers = true
		for i := range MaxPeers + 10 {
			name := fmt.Sprint("w", i)
			known.Nodes = append(known.Nodes, model.ClusterNode{Name: name})
			if i != 7 {
				w.answers(name, model.PeerReport{Node: name, Time: time.Now()})
			}
		}
		w.expect("", "OK", "510 workers not asked")
		r := w.viewer.View(true)
		for _, want := range []string{"500 of 501 nodes answered", "12 nodes, since a view asks at most 500", "w7: connections to it time out", "497 nodes with no problem"} {
			if text := textOf(t, &r); !strings.Contains(text, want) {
				t.Errorf("the view does not say %q:\n%s", want, text)
			}
		}
	})
}

func FuzzPeerReport(f *testing.F) {
	f.Add(`{"node":"b","time":"2026-01-01T00:00:00Z","etcd":{"expected_members":3},"findings":[{"problem":"EtcdMemberDown","severity":"info","subject":"peer a1"},` +
		`{"problem":"Mine","severity":"critical","cause":1,"evidence":[{"text":"x","kind":"diff"}]}]}`)
	problems := rules.Default().Catalog
	f.Fuzz(func(t *testing.T, body string) {
		said, err := decode([]byte(body))
		if err != nil {
			return
		}
		now := time.Unix(1e9, 0)
		r := adopt(said, &model.Peer{Node: "b"}, problems, now)
		for _, finding := range r.Findings {
			if finding.Node != "b" || finding.Since.After(now) || !finding.Active() || len(finding.Subject) > 2*maxSubject || len(finding.Evidence) > maxEvidence {
				t.Errorf("adopted %+v", finding)
			}
		}
	})
}
