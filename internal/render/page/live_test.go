package page

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/rendertest"
)

// agentStub serves whichever report it was last given, or fails if that is nil.
type agentStub struct{ report atomic.Pointer[model.Report] }

func (a *agentStub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	data := live()
	switch data.Report = a.report.Load(); {
	case r.URL.Path == "/runbook":
		ServeRunbook(w, data.Problems[0])
	case data.Report == nil:
		panic(http.ErrAbortHandler)
	default:
		SetHeaders(w.Header())
		_ = Write(w, data)
	}
}

func TestLivePageInChromium(t *testing.T) {
	broken := rendertest.Live()
	healthy := model.Report{Node: broken.Node, Time: broken.Time, Sources: []model.SourceStatus{{Name: "journal", State: model.SourceOK}}}
	mended := healthy
	mended.Findings = slices.Clone(broken.Findings[:1])
	mended.Findings[0].ResolvedAt, mended.Findings[0].EndedBy = new(broken.Time), model.ByRecovery

	var agent agentStub
	server := httptest.NewServer(&agent)
	defer server.Close()
	b := startBrowser(t)
	// Waits of seconds become milliseconds.
	b.call("Page.enable", params{})
	b.call("Page.addScriptToEvaluateOnNewDocument", params{"source": `{ const wait = setTimeout; setTimeout = (f, ms) => wait(f, ms / 30); }`})

	agent.report.Store(&healthy)
	b.visit(server.URL, 1440)
	b.expect(shows("no problem found") + " && " + shows("All routes"))
	agent.report.Store(&broken)
	b.await(shows("Still broken") + " && " + shows("--data-dir ="))

	b.tabTo(".copy")
	b.eval(`window.before = document.activeElement, navigator.clipboard.writeText = async text => window.copied = text`)
	b.await(`!before.isConnected && document.activeElement.matches(".copy")`)
	b.press(enter)
	b.await(`window.copied == document.activeElement.previousElementSibling.textContent`)

	link := server.URL + "/#" + anchor(&broken, 0)
	agent.report.Store(&mended)
	b.await(shows("Recovered at") + " && !" + shows("Still broken"))
	agent.report.Store(nil)
	b.await(shows("The agent does not answer"))
	agent.report.Store(&mended)
	b.await("!" + shows("The agent does not answer"))

	// The link outlasts both the finding's place in the report and a change of its start.
	later := mended
	later.Findings = []model.Finding{{ID: "other", Problem: "DiskFull", Severity: model.Critical, Since: broken.Time}, mended.Findings[0]}
	later.Findings[1].Since = later.Findings[1].Since.Add(-time.Minute)
	agent.report.Store(&later)
	b.visit(link, 1440)
	b.expect(`document.querySelector("article.chosen h2").innerText == "StaticPodBadCommand"`)

	b.visit(server.URL+"/runbook", 1440)
	b.expect(`getComputedStyle(document.body).fontFamily.includes("system-ui") && ` + shows("What to do"))
}
