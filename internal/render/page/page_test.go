package page

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules"
	"github.com/nodediag/nodediag/test/harness/rendertest"
)

func html(t *testing.T, data Data) string {
	t.Helper()
	var out strings.Builder
	if err := Write(&out, data); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func live() Data {
	return Data{Report: new(rendertest.Live()), Problems: rules.Default().Catalog.Problems(), Probes: rendertest.Probes(), Period: time.Hour}
}

// anchor is that of the report's finding at this position.
func anchor(r *model.Report, position int) string {
	return (&view{anchors: map[string]bool{}}).anchorOf(&r.Findings[position])
}

func shows(text string) string { return fmt.Sprintf(`document.body.innerText.includes(%q)`, text) }

const fitsWindow = `document.documentElement.scrollWidth <= innerWidth`

func TestInChromium(t *testing.T) {
	b := startBrowser(t)
	run := func(name string, test func()) {
		t.Run(name, func(t *testing.T) {
			b.t, b.complaints = t, nil
			test()
			b.expect(`performance.getEntriesByType("resource").length == 0`)
			if len(b.complaints) > 0 {
				t.Errorf("Chromium logged %s", b.complaints)
			}
		})
	}
	third := anchor(live().Report, 2)
	run("opens with the root cause and its diff", func() {
		b.open(live(), 1440)
		b.expect(`document.querySelector("h1").innerText.startsWith("CRITICAL StaticPodBadCommand")`)
		b.expect(shows("+    - --data-dir =/var/lib/etcd") + " && " + shows("The source runtime is failing") + " && " + shows("25 of 41 failed"))
		b.expect("!" + shows("a line about 127.0.0.1:6443"))
	})
	run("a click shows evidence and leaves the timeline in place", func() {
		b.open(live(), 1440)
		b.click(`.bar[href="#` + third + `"] rect`)
		b.await(shows("a line about 127.0.0.1:6443"))
		b.expect("scrollY == 0 && !" + shows("--data-dir ="))
		b.click(`.mark.edit use`)
		b.await(shows("manifest-changed") + " && " + shows("--data-dir ="))
	})
	run("keyboard", func() {
		b.open(live(), 1440)
		bar := `.bar[href="#` + third + `"]`
		b.tabTo(bar)
		b.expect(`getComputedStyle(document.activeElement).outlineStyle == "solid"`)
		b.press(enter)
		b.await(`document.activeElement.id == "` + third + `" && ` + shows("a line about 127.0.0.1:6443"))
		b.press(escape)
		b.await(`document.activeElement.matches('` + bar + `') && !` + shows("a line about 127.0.0.1:6443"))
	})
	run("the tree shows the chosen finding", func() {
		b.open(live(), 1440)
		b.click(`.bar[href="#` + third + `"] rect`)
		b.await(shows("a line about 127.0.0.1:6443"))
		b.click(`article.chosen a[href^="#row-"]`)
		b.await(`document.activeElement.id == "row-` + third + `" && ` + shows("a line about 127.0.0.1:6443"))
	})
	run("a saved live page has no dead link", func() {
		b.open(live(), 1440)
		b.expect(shows("saved copy"))
		b.expect(`[...document.querySelectorAll("a")].every(a => !a.getClientRects().length || document.getElementById(a.getAttribute("href").slice(1)))`)
		b.eval(`document.querySelector('.lead a[href^="#runbook-"]').click()`)
		b.await(`document.activeElement.id == "runbook-StaticPodBadCommand" && ` + shows("The manifest is valid"))
	})
	run("filters are kept in the URL", func() {
		const visible = `[...document.querySelectorAll(".bar, .tree a")].filter(a => a.checkVisibility())`
		r := rendertest.Analysis()
		b.open(Data{Report: &r}, 1440)
		b.choose("node", "master-1")
		b.choose("severity", "warning")
		b.visit(b.eval(`location.href`).(string), 1440)
		b.expect(`location.search == "?node=master-1&severity=warning" && document.querySelector("[name=node]").value == "master-1" && ` + shows("Filtered"))
		b.expect(visible + `.filter(a => a.matches(".bar")).map(a => a.dataset.node).every((node, _, all) => node == "master-1" && all.length)`)
		b.expect(visible + `.some(a => a.matches(".bar"))`)

		b.click("[type=reset]")
		b.await(`location.search == ""`)
		width := b.eval(`document.querySelector(".bar.root rect").getBBox().width`).(float64)
		b.choose("to", r.Findings[0].LastSeen.Add(time.Minute).UTC().Format("2006-01-02T15:04:05"))
		b.expect(fmt.Sprintf(`document.querySelector(".bar.root rect").getBBox().width > %f`, width))
		b.choose("to", "2001-01-01T00:00")
		b.expect(visible + `.every(a => a.dataset.from == 0)`)
	})
	run("light and dark", func() {
		b.open(live(), 1440)
		for _, theme := range [][2]string{{"dark", "rgb(18, 22, 27)"}, {"light", "rgb(255, 255, 255)"}} {
			b.call("Emulation.setEmulatedMedia", params{"features": []params{{"name": "prefers-color-scheme", "value": theme[0]}}})
			b.expect(fmt.Sprintf(`getComputedStyle(document.body).backgroundColor == %q`, theme[1]))
		}
	})
	run("two etcd members down together", func() {
		b.open(Data{Report: new(rendertest.Analysis())}, 1440)
		b.expect(`{
			const lane = node => document.querySelector('figure + figure .lane[aria-label="etcd ' + node + '"]');
			const [a, b, band] = [[0, ".bar rect"], [1, ".bar rect"], [0, ".band"]].map(([n, part]) => lane("master-" + n).querySelector(part).getBoundingClientRect());
			lane("master-0").nextElementSibling == lane("master-1") && band.width > 100 &&
				Math.abs(band.left - b.left) < 1 && Math.abs(band.right - a.right) < 1
		}`)
	})
	run("a thousand findings", func() {
		r := rendertest.Crowded(1000)
		r.Findings[998].Problem = "ExecProbeHang"
		b.open(Data{Report: &r}, 1440)
		b.expect(`!!document.querySelector('.bar[href="#` + anchor(&r, 998) + `"]') && ` + shows("ExecProbeHang shop/web-998/web"))
		b.expect(`document.querySelectorAll(".tree a").length == 1000 && document.documentElement.scrollHeight < 3000 && ` + fitsWindow)
		b.expect(`[...document.querySelectorAll('a[href^="#"]')].every(a => document.getElementById(a.getAttribute("href").slice(1)))`)
		b.eval(`document.getElementById("row-` + anchor(&r, 999) + `").click()`)
		b.await(shows("a line about shop/web-999/web"))
	})
	run("a narrow window", func() {
		for _, data := range []Data{{Report: new(rendertest.Analysis())}, live()} {
			b.open(data, 360)
			b.expect(`[...document.querySelectorAll("main *, header *")].every(e => e.getBoundingClientRect().right <= innerWidth + 1)`)
		}
		b.expect(fitsWindow + " && " + shows("Correct the line"))
	})
	run("log text stays text", func() {
		const hostile = `"'></title></pre></svg><img src=x onerror=alert(1)><script>window.ran=1</script>` + "\u202e"
		for _, data := range []Data{live(), {Report: new(rendertest.Analysis())}} {
			rendertest.Taint(hostile+strings.Repeat("w", 300), &data)
			b.open(data, 1440)
			b.expect(`!window.ran && document.querySelectorAll("img, script").length == 1 && !document.documentElement.outerHTML.includes("\u202e")`)
			b.expect(shows("<script>") + " && " + fitsWindow)
		}
	})
	run("the policy stops what escaping would miss", func() {
		b.open(live(), 1440)
		b.expect(`document.head.append(Object.assign(document.createElement("script"), {textContent: "window.ran = 1"})), !window.ran`)
		b.await(`true`)
		if len(b.complaints) != 1 {
			b.t.Errorf("want one refusal, got %s", b.complaints)
		}
		b.complaints = nil
	})
}

func TestClusterPageInChromium(t *testing.T) {
	data := live()
	data.Report.Cluster = &model.Cluster{Nodes: []model.Peer{
		{Node: data.Report.Node, State: model.PeerAnswered, Etcd: &model.EtcdMember{Healthy: true, ExpectedMembers: 3}},
		{Node: "master-1", State: model.PeerSilent, Failure: "<img src=x>", Known: "its Node was Ready"},
	}}
	b := startBrowser(t)
	b.open(data, 375)
	b.expect(shows("1 of 2 nodes answered") + " && " + shows("<img src=x>; its Node was Ready") + " && " + shows("up, in a cluster of 3"))
	b.expect("document.images.length === 0 && document.documentElement.scrollWidth <= innerWidth")
}

func TestPageWithNothingToChart(t *testing.T) {
	timeless := rendertest.Analysis().Findings[2]
	for want, r := range map[string]model.Report{
		"no problem found on a": {Node: "a", Time: time.Unix(1e9, 0), Sources: []model.SourceStatus{{State: model.SourceOK}}},
		"since an unknown time": {Findings: []model.Finding{timeless}, Input: &model.Input{Files: 1}},
	} {
		if got := html(t, Data{Report: &r}); !strings.Contains(got, want) || strings.Contains(got, "<figure>") || strings.Contains(got, "0001") {
			t.Errorf("want %q with no chart and no year 1:\n%s", want, got)
		}
	}
}

func TestUnnamedSkippedFilesAreCounted(t *testing.T) {
	if got := html(t, Data{Report: new(rendertest.Analysis())}); !strings.Contains(got, "<summary>2,006 files</summary>") {
		t.Errorf("want 2,006 skipped files in\n%s", got)
	}
}

func TestEachBurstOfTroubleGetsACloseUp(t *testing.T) {
	r := rendertest.Analysis()
	titles := func() (all []string) {
		for _, c := range newView(Data{Report: &r}).Charts {
			all = append(all, fmt.Sprint(c.Title, " ", c.window.from.Hour()))
		}
		return all
	}
	add := func(from, to time.Duration) {
		r.Findings = append(r.Findings, model.Finding{Severity: model.Warning, Since: r.Input.From.Add(from), LastSeen: r.Input.From.Add(to)})
	}
	add(330*time.Minute, 335*time.Minute)
	add(0, 8*time.Hour)
	if diff := cmp.Diff([]string{"The whole period 9", "Close-up 10", "Close-up 15"}, titles()); diff != "" {
		t.Errorf("with a fault that lasts:\n%s", diff)
	}
}

func TestTheTimelineReachesTheEndOfTheData(t *testing.T) {
	r := rendertest.Analysis()
	r.Time = r.Time.Add(72 * time.Hour)
	if whole := newView(Data{Report: &r}).Charts[0]; whole.To.Before(r.Time) {
		t.Errorf("the timeline ends at %s, before %s", whole.To, r.Time)
	}
}

func TestChartsStayWithinBounds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 100 {
		// From a moment to centuries, and perhaps after the report's own time.
		span := int64(1) << random.IntN(35)
		at := func() time.Time { return time.Unix(random.Int64N(span), 0) }
		r := model.Report{Time: at()}
		for range 1 + random.IntN(300) {
			node := fmt.Sprint(random.IntN(1 + round))
			f := model.Finding{Problem: "DiskFull", Severity: model.Warning, Node: node, Since: at()}
			if random.IntN(2) == 0 {
				f.ResolvedAt = new(at())
			}
			r.Findings, r.Events = append(r.Findings, f), append(r.Events, model.TimelineEvent{Time: at(), Node: node})
		}
		for _, c := range newView(Data{Report: &r, Period: time.Duration(round%2) * time.Hour}).Charts {
			if len(c.Lanes) > maxLanes || len(c.Ticks) > 7 || c.window.length() <= 0 {
				t.Fatalf("round %d: %d lanes and %d ticks in %s", round, len(c.Lanes), len(c.Ticks), c.Range)
			}
			for _, l := range c.Lanes {
				for _, b := range l.Bars {
					if inside := b.X >= 0 && b.Width > 0 && b.X+b.Width < 100.01 && b.Y < l.Height; !inside {
						t.Fatalf("round %d: a bar at %s, %s wide", round, b.X, b.Width)
					}
				}
			}
		}
	}
}

func BenchmarkWrite(b *testing.B) {
	for _, n := range []int{100, 1000} {
		data := Data{Report: new(rendertest.Crowded(n))}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				if err := Write(io.Discard, data); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
