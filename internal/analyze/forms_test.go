package analyze

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/testenv"
)

var began = time.Date(2024, 3, 5, 10, 0, 0, 0, time.UTC)

// entry is one logged message, which the forms below write in their ways.
type entry struct {
	at            time.Time
	host, program string
	// text follows a klog header if the program is the kubelet.
	text string
	// zone is that of the prefix, where the klog header stays in at's.
	zone *time.Location
}

func (e entry) message() string {
	if e.program == "kernel" || e.program == "systemd" || e.program == "containerd" {
		return e.text
	}
	return "E" + e.at.Format("0102 15:04:05.000000") + "     912 " + e.text
}

func (e entry) prefixed(stamp string) string {
	if e.program == "kernel" {
		return stamp + " " + e.host + " kernel: " + e.message()
	}
	return stamp + " " + e.host + " " + e.program + "[912]: " + e.message()
}

func (e entry) shown(layout string) string {
	if e.zone != nil {
		return e.at.In(e.zone).Format(layout)
	}
	return e.at.Format(layout)
}

const (
	routine = `reconciler.go:301] "Volume detached" volume="tmp"`
	timeout = `controller.go:145] "Failed to ensure lease exists, will retry" err="Get \"https://127.0.0.1:6443/apis/coordination.k8s.io/v1/` +
		`namespaces/kube-node-lease/leases/master-0?timeout=10s\": dial tcp 127.0.0.1:6443: i/o timeout"`
)

// outage is a kubelet that times out for two minutes, amid routine lines.
func outage() []entry {
	var entries []entry
	for i := range 40 {
		e := entry{at: began.Add(time.Duration(i) * 10 * time.Second), host: "master-0", program: "kubelet", text: routine}
		if i >= 4 && i < 16 {
			e.text = timeout
		}
		entries = append(entries, e)
	}
	return entries
}

func each(entries []entry, change func(*entry)) []entry {
	for i := range entries {
		change(&entries[i])
	}
	return entries
}

func later(by time.Duration, entries []entry) []entry {
	return each(entries, func(e *entry) { e.at = e.at.Add(by) })
}

func onHost(host string, entries []entry) []entry {
	return each(entries, func(e *entry) { e.host, e.text = host, strings.ReplaceAll(e.text, "master-0", host) })
}

func render(entries []entry, form func(entry) string) string {
	var text strings.Builder
	for _, e := range entries {
		text.WriteString(form(e) + "\n")
	}
	return text.String()
}

func layoutForm(layout string) func(entry) string {
	return func(e entry) string { return e.prefixed(e.shown(layout)) }
}

var short, iso = layoutForm("Jan 02 15:04:05"), layoutForm("2006-01-02T15:04:05-0700")

func bare(e entry) string { return e.message() }

func monotonic(e entry) string {
	return e.prefixed(fmt.Sprintf("[%12.6f]", e.at.Sub(began).Seconds()+9000))
}

func cri(e entry) string {
	return e.at.Format("2006-01-02T15:04:05.000000000-07:00") + " stderr F " + e.message()
}

func marshal(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func docker(e entry) string {
	return marshal(map[string]any{"log": e.message() + "\n", "stream": "stderr", "time": e.at})
}

func (e entry) fields() [][2]string {
	return [][2]string{
		{"__REALTIME_TIMESTAMP", fmt.Sprint(e.at.UnixMicro())}, {"__MONOTONIC_TIMESTAMP", fmt.Sprint(e.at.Sub(began).Microseconds() + 9e9)},
		{"_BOOT_ID", strings.Repeat("ab", 16)}, {"_HOSTNAME", e.host}, {"_SYSTEMD_UNIT", e.program + ".service"}, {"MESSAGE", e.message()},
	}
}

func export(e entry) string {
	var text strings.Builder
	for _, field := range e.fields() {
		text.WriteString(field[0] + "=" + field[1] + "\n")
	}
	return text.String()
}

func journalJSON(e entry) string {
	object := map[string]string{}
	for _, field := range e.fields() {
		object[field[0]] = field[1]
	}
	return marshal(object)
}

func forms() map[string]func(entry) string {
	month := func(name string) func(entry) string {
		return func(e entry) string { return e.prefixed(name + e.at.Format(" 02 15:04:05")) }
	}
	stamped := func(e entry) string { return e.at.Format("2006-01-02T15:04:05.000000000Z ") + e.message() }
	return map[string]func(entry) string{
		"short": short, "iso": iso, "monotonic": monotonic, "cat": bare, "CRI": cri,
		"precise":     layoutForm("Jan 02 15:04:05.000000"),
		"syslog":      layoutForm("Jan _2 15:04:05"),
		"rsyslog":     layoutForm("2006-01-02T15:04:05.000000-07:00"),
		"full":        layoutForm("Mon 2006-01-02 15:04:05 MST"),
		"unix":        func(e entry) string { return e.prefixed(fmt.Sprintf("%d.000000", e.at.Unix())) },
		"no hostname": func(e entry) string { return e.at.Format("Jan 02 15:04:05") + " kubelet[912]: " + e.message() },
		"node-logs":   func(e entry) string { return e.host + " " + short(e) },
		"German":      month("Mär"), "Latin-1": month("M\xe4r"), "French": month("mars"), "Russian": month("мар"),
		"Chinese": month("3月"), "Korean": month(" 3월"), "unlisted language": month("Máirt"),
		"timestamps": stamped,
		"prefix":     func(e entry) string { return "[pod/agent-x7/agent] " + stamped(e) },
		"Docker":     docker, "journal JSON": journalJSON,
	}
}

func eachLine(text string, change func(number int, line string) string) string {
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	for i := range lines {
		lines[i] = change(i+1, lines[i])
	}
	return strings.Join(lines, "\n") + "\n"
}

func reversed(text string) string {
	lines := slices.Collect(strings.Lines(text))
	slices.Reverse(lines)
	return strings.Join(lines, "")
}

// mishaps are the things that happen to a log on its way to a ticket.
func mishaps() map[string]func(string) string {
	prefix := func(format string) func(string) string {
		return func(text string) string {
			return eachLine(text, func(n int, line string) string { return strings.ReplaceAll(format, "#", fmt.Sprint(n*7)) + line })
		}
	}
	utf16 := func(order unicode.Endianness, mark unicode.BOMPolicy) func(string) string {
		return func(text string) string {
			encoded, _ := unicode.UTF16(order, mark).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
			return encoded
		}
	}
	const search = `journalctl | grep "dial tcp 127.0.0.1:6443: i/o timeout"` + "\n"
	return map[string]func(string) string{
		"clean":    func(text string) string { return text },
		"CRLF":     strings.NewReplacer("\n", "\r\n").Replace,
		"CR":       strings.NewReplacer("\n", "\r").Replace,
		"BOM":      func(text string) string { return "\ufeff" + text },
		"UTF-16":   utf16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE": utf16(unicode.BigEndian, unicode.UseBOM),
		"colours": func(text string) string {
			text = strings.ReplaceAll(text, "i/o", "\x1b[01;31m\x1b[Ki/o\x1b[m\x1b[K")
			return eachLine(text, func(_ int, line string) string { return "\x1b[0;1m" + line + "\x1b[0m" })
		},
		"grep -n": prefix("#:"), "grep -H": prefix("logs/kubelet.log:"), "grep -Hn": prefix("kubelet.log:#:"),
		"grep -C": prefix("kubelet.log-#-"), "cat -n": prefix("   #\t"), "quoted": prefix("> "), "indented": prefix("    "),
		"prompt": func(text string) string { return "[root@master-0 ~]# " + search + text + "[root@master-0 ~]# " },
		"ticket": func(text string) string {
			return "Since 2019-01-01 10:00:00 we get dial tcp 127.0.0.1:6443: i/o timeout.\n\n```console\n$ " + search + text +
				"```\nIs dial tcp 127.0.0.1:6443: i/o timeout bad?\n"
		},
		"run together": func(text string) string { return "```\n" + strings.ReplaceAll(text, "\n", " ") + "\n```\n" },
		"newest first": reversed,
		"no last end":  strings.TrimSpace,
	}
}

func TestEveryFormAndMishapGivesTheSameFindings(t *testing.T) {
	want := outline(analyzeText(t, render(outage(), iso)))
	mentions(t, want, "APIServerTimeout on master-0 [127.0.0.1:6443] x12 from 2024-03-05 10:00:40 to 2024-03-05 10:02:30, root true, active false")
	for formName, form := range forms() {
		for mishapName, mishap := range mishaps() {
			t.Run(formName+"/"+mishapName, func(t *testing.T) {
				text := mishap(render(outage(), form))
				got := tree{"master-0/kubelet.log": text}.analyze(t, Options{})
				equal(t, "findings", outline(got), want)
				equal(t, "end", got.Input.To, began.Add(390*time.Second))
			})
		}
	}
}

func TestJournalsOfSeveralLinesAnEntry(t *testing.T) {
	want := outline(analyzeText(t, render(outage(), iso)))
	var entries []json.RawMessage
	for _, e := range outage() {
		entries = append(entries, json.RawMessage(journalJSON(e)))
	}
	pretty := func(e entry) string {
		text, _ := json.MarshalIndent(json.RawMessage(journalJSON(e)), "", "\t")
		return string(text)
	}
	sized := func(e entry) string {
		size := string([]byte{byte(len(e.message())), byte(len(e.message()) >> 8), 0, 0, 0, 0, 0, 0})
		return strings.Replace(export(e), "MESSAGE=", "MESSAGE\n"+size, 1)
	}
	numbers := func(e entry) string {
		return strings.Replace(journalJSON(e), marshal(e.message()), strings.ReplaceAll(fmt.Sprintf("%d", []byte(e.message())), " ", ","), 1)
	}
	for name, text := range map[string]string{
		"export": render(outage(), export), "export with sized fields": render(outage(), sized),
		"export from PowerShell": mishaps()["UTF-16"](render(outage(), export)),
		"json-pretty":            render(outage(), pretty), "array": marshal(entries), "bytes as numbers": render(outage(), numbers),
		"pasted json-pretty":      "$ journalctl -o json-pretty\n" + render(outage(), pretty),
		"json-pretty in a ticket": "It broke at night:\n```\n" + strings.ReplaceAll(render(outage(), pretty), `": "`, `" : "`) + "```\n",
		"json-seq":                render(outage(), func(e entry) string { return "\x1e" + journalJSON(e) }),
	} {
		equal(t, name, outline(analyzeText(t, text)), want)
	}
}

func TestFragmentsAreJoined(t *testing.T) {
	fragmented := func(e entry) string {
		before, after, found := strings.Cut(cri(e), "i/o ")
		if !found {
			return before
		}
		stamp := before[:strings.IndexByte(before, ' ')]
		return strings.Replace(before, " F ", " P ", 1) + "i/o \n" + stamp + " stdout F other\n" + stamp + " stderr F " + after
	}
	equal(t, "findings", outline(tree{"master-0/kubelet.log": render(outage(), fragmented)}.analyze(t, Options{})),
		outline(analyzeText(t, render(outage(), iso))))
}

func TestCopiesInOtherFilesCountOnce(t *testing.T) {
	got := tree{
		"journal.export": render(outage(), export), "messages": render(outage()[:10], short),
		"kubelet.log": render(outage()[7:], bare), "kubelet-copy.log": render(outage(), bare),
	}.analyze(t, Options{})
	equal(t, "findings", outline(got), outline(analyzeText(t, render(outage(), iso))))
}

func TestDmesg(t *testing.T) {
	const dropped = "nf_conntrack: table full, dropping packet"
	for name, test := range map[string]struct{ first, last, since string }{
		"uptime":  {"[  100.000000] ", "[  160.000000] ", "1970-01-01 00:01:40"},
		"raw":     {"<4>[  100.000000] ", "<4>[  160.000000] ", "1970-01-01 00:01:40"},
		"decoded": {"kern  :warn  : [  100.000000] ", "kern  :warn  : [  160.000000] ", "1970-01-01 00:01:40"},
		"-T":      {"[Tue Mar  5 10:00:00 2024] ", "[Tue Mar  5 10:01:00 2024] ", "2024-03-05 10:00:00"},
		"French":  {"[mar. mars  5 10:00:00 2024] ", "[mar. mars  5 10:01:00 2024] ", "2024-03-05 10:00:00"},
		"Chinese": {"[二 3月  5 10:00:00 2024] ", "[二 3月  5 10:01:00 2024] ", "2024-03-05 10:00:00"},
		"-d":      {"[  100.000000 <    0.000000>] ", "[  160.000000 <   60.000000>] ", "1970-01-01 00:01:40"},
		"-H":      {"[Mar 5 10:00] eth0: link up\n[  +0.000012] ", "[Mar 5 10:01] ", "2024-03-05 10:00:00"},
		"ISO":     {"2024-03-05T11:00:00,000000+01:00 ", "2024-03-05T11:01:00,000000+01:00 ", "2024-03-05 10:00:00"},
	} {
		finding := find(t, analyzeText(t, test.first+dropped+"\n"+test.last+dropped+"\n"), "ConntrackFull")
		equal(t, name, []string{finding.Since.Format(time.DateTime), finding.LastSeen.Sub(finding.Since).String()}, []string{test.since, "1m0s"})
	}
	got := analyzeText(t, "eth0: link up\n"+dropped+"\n")
	find(t, got, "ConntrackFull")
	mentions(t, got.Input.Assumptions, "one line a second")
}

func boots(got model.Report) []string {
	var list []string
	for _, event := range got.Events {
		if event.Kind == model.Boot {
			list = append(list, event.Node+event.Time.Format(" 15:04:05"))
		}
	}
	return list
}

func TestBootMarkers(t *testing.T) {
	before, after := render(outage()[:3], short), render(later(time.Hour, outage()[:3]), short)
	other := render(onHost("master-1", later(time.Minute, outage()[:3])), short)
	for name, text := range map[string]string{
		"Reboot":       before + "-- Reboot --\n" + after,
		"boot ID":      before + "-- Boot " + strings.Repeat("ab", 16) + " --\n" + after,
		"newest first": reversed(before + "-- Reboot --\n" + after),
		"run together": strings.ReplaceAll(before+"-- Reboot --\n"+after, "\n", " "),
		"merged nodes": before + "-- Reboot --\n" + other + after,
	} {
		equal(t, name, boots(analyzeText(t, text)), []string{"master-0 11:00:00"})
	}
	equal(t, "a journal that begins long after the boot", boots(analyzeText(t, render(outage(), export))), nil)
}

// The forms above are imitations. These are the real thing, from a real node's journal.
func TestRealJournalctl(t *testing.T) {
	journalctl := testenv.Tool(t, "journalctl")
	remote := testenv.Tool(t, "systemd-journal-remote", "/lib/systemd/systemd-journal-remote", "/usr/lib/systemd/systemd-journal-remote")
	const recording = "../../test/recordings/testdata/apiserver-drop/journal.export.gz"
	packed, err := os.ReadFile(recording)
	if err != nil {
		t.Fatal(err)
	}
	binary := filepath.Join(t.TempDir(), "system.journal")
	convert := exec.Command(remote, "--output", binary, "-")
	if convert.Stdin, err = gzip.NewReader(bytes.NewReader(packed)); err != nil {
		t.Fatal(err)
	}
	if output, err := convert.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	exported := run(t, Options{Paths: []string{recording}})
	find(t, exported, "APIServerTimeout")
	equal(t, "binary", outline(run(t, Options{Paths: []string{binary}})), outline(exported))

	content, _ := os.ReadFile(binary)
	equal(t, "binary in an archive", outline(analyzeText(t, gzipped(string(content)))), outline(exported))

	counts := func(got model.Report) (list []string) {
		for _, f := range got.Findings {
			list = append(list, fmt.Sprint(f.Problem, f.Subject, f.Count, f.IsRoot(), f.Since.Sub(find(t, exported, f.Problem).Since).Abs() < 2*time.Second))
		}
		return list
	}
	for _, form := range []string{
		"short", "short-precise", "short-iso", "short-iso-precise", "short-full", "short-unix", "short-monotonic",
		"with-unit", "cat", "export", "json", "json-pretty", "json-sse", "json-seq", "verbose", "short-delta",
	} {
		for _, order := range []string{"--all", "--reverse"} {
			show := exec.Command(journalctl, "--file", binary, "--output", form, order)
			show.Env = append(os.Environ(), "TZ=JST-9")
			text, err := show.Output()
			if err != nil {
				t.Fatal(err)
			}
			got := run(t, Options{Paths: []string{"-"}, Stdin: bytes.NewReader(text)})
			equal(t, form+" "+order, counts(got), counts(exported))
		}
	}
}
