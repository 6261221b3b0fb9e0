package analyze

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestYearsAndZones(t *testing.T) {
	east, west := time.FixedZone("", 8*3600), time.FixedZone("", -5*3600)
	// local is a host that keeps its clock in the zone, and viewed a journal that was printed there.
	local := func(zone *time.Location, entries []entry) []entry {
		return each(entries, func(e *entry) { e.at = e.at.In(zone) })
	}
	viewed := func(zone *time.Location, entries []entry) []entry {
		return each(entries, func(e *entry) { e.zone = zone })
	}
	from := func(start time.Time) []entry { return later(start.Sub(began), outage()) }
	old := time.Date(2019, 3, 5, 10, 0, 0, 0, time.UTC)
	newYear, leapDay := time.Date(2023, 12, 31, 23, 58, 30, 0, time.UTC), time.Date(2020, 2, 29, 10, 0, 0, 0, time.UTC)
	containerd := entry{at: old, host: "master-0", program: "containerd", text: `time="2019-03-05T10:00:00.1Z" level=info msg="ok"`}
	const podLog = "var/log/pods/shop_cart-0_0b9e7c1a-52d4/cart/0.log"

	for name, test := range map[string]struct {
		files   tree
		options Options
		start   time.Time
		said    string
	}{
		"assumed": {files: tree{"a.log": render(outage(), short)}, start: began, said: "assumed that the logs begin in 2024"},
		"never in the future": {
			files: tree{"a.log": render(outage(), short)}, options: Options{Now: began.AddDate(0, -1, 0)}, start: began.AddDate(-1, 0, 0), said: "in 2023",
		},
		"flags": {
			files: tree{"a.log": render(local(east, from(old)), short)}, options: Options{Year: 2019, Zone: east}, start: old,
		},
		"year's end":               {files: tree{"a.log": render(from(newYear), short)}, start: newYear},
		"year's end, newest first": {files: tree{"a.log": reversed(render(from(newYear), short))}, start: newYear},
		"year's end between files": {
			files: tree{"a.log": render(from(newYear)[10:], short), "b.log": render(from(newYear)[:10], short)}, options: Options{Year: 2023}, start: newYear,
		},
		"leap day": {files: tree{"a.log": render(from(leapDay), short)}, options: Options{Now: began.AddDate(-1, 0, 0)}, start: leapDay},
		"heading": {
			files: tree{"a.log": "-- Logs begin at Mon 2018-12-03 01:00:00 EST, end at Tue 2019-03-05 05:06:30 EST. --\n" + render(local(west, from(old)), short)},
			start: old,
		},
		"another program's line": {files: tree{"a.log": render(local(east, slices.Insert(from(old), 20, containerd)), short)}, start: old},
		"the kubelet's header":   {files: tree{"a.log": render(viewed(west, outage()), short)}, start: began, said: "assumed UTC-05:00"},
		"a pod's log with an offset": {
			files: tree{"a.log": render(local(east, from(old)), short), podLog: render(local(east, from(old)[:2]), cri)}, start: old, said: "took UTC+08:00",
		},
		"a pod's log that ends with it": {
			files: tree{"a.log": render(local(east, from(old)), short), podLog: render(from(old), cri)}, start: old, said: "took 2019",
		},
		"an older pod's log": {
			files: tree{"a.log": render(from(old), short), podLog: render(from(old.Add(-190*time.Minute)), cri)}, start: old, said: "assumed UTC;",
		},
		"offsets mixed in a file":  {files: tree{"a.log": render(viewed(east, outage()[:9]), iso) + render(viewed(west, outage()[9:]), iso)}, start: began},
		"prefixes mixed in a file": {files: tree{"a.log": render(viewed(east, outage()[:9]), short) + render(outage()[9:], short)}, start: began},
	} {
		t.Run(name, func(t *testing.T) {
			got := test.files.analyze(t, test.options)
			finding := find(t, got, "APIServerTimeout")
			equal(t, "first and last", []time.Time{finding.Since, finding.LastSeen}, []time.Time{test.start.Add(40 * time.Second), test.start.Add(150 * time.Second)})
			equal(t, "count", finding.Count, 12)
			if test.said != "" {
				mentions(t, got.Input.Assumptions, test.said)
			} else if test.options.Zone != nil {
				equal(t, "assumptions", got.Input.Assumptions, nil)
			}
		})
	}
}

func TestAnOldFileIsFromItsOwnYear(t *testing.T) {
	path := filepath.Join(tree{"a.log": render(outage(), short)}.write(t), "a.log")
	if err := os.Chtimes(path, time.Time{}, began.AddDate(-3, 0, 2)); err != nil {
		t.Fatal(err)
	}
	equal(t, "start", run(t, Options{Paths: []string{path}}).Input.From, began.AddDate(-3, 0, 0))
}

func TestDmesgIsPlacedByTheNodesJournal(t *testing.T) {
	dmesg := fmt.Sprintf("[ 9060.000000] nf_conntrack: table full, dropping packet\n[ 9100.000000] %s\n", "eth0: link up")
	for name, test := range map[string]struct {
		journal string
		want    time.Duration
	}{
		"which knows the boot": {render(outage(), export), time.Minute},
		"which only ends":      {render(outage(), iso), 350 * time.Second},
	} {
		finding := find(t, tree{"dmesg": dmesg, "journal": test.journal}.analyze(t, Options{}), "ConntrackFull")
		equal(t, name, finding.Node+" "+finding.Since.Sub(began).String(), "master-0 "+test.want.String())
	}
}

func TestLineWithoutATimeTakesTheOneBefore(t *testing.T) {
	text := render(outage()[:3], bare) + "nf_conntrack: table full, dropping packet\n" + render(outage()[20:23], bare)
	for name, text := range map[string]string{"oldest first": text, "newest first": reversed(text)} {
		equal(t, name, find(t, analyzeText(t, text), "ConntrackFull").Since, began.Add(20*time.Second))
	}
}

func TestWholeSecondsTakeTheMessagesFraction(t *testing.T) {
	const fraction = 250 * time.Millisecond
	entries := later(fraction, outage())
	rounded := func(e entry) string { return strings.Replace(export(e), "250000\n", "000000\n", 1) }
	for name, form := range map[string]func(entry) string{"short": short, "export": rounded} {
		equal(t, name, find(t, analyzeText(t, render(entries, form)), "APIServerTimeout").Since, began.Add(40*time.Second+fraction))
	}
}
