package npd

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules"
)

const kernel = `{"plugin": "kmsg", "conditions": [{"type": "DiskDead", "reason": "DiskIsWell", "message": "all is well"}], "rules": [
	{"type": "permanent", "condition": "DiskDead", "reason": "DiskFull", "pattern": "sd\\w+: gave up after \\d+ tries"},
	{"type": "temporary", "reason": "LinkFlapped", "pattern": "(?i)link (went|is) down.*"}]}`

func load(t *testing.T, monitors ...string) (*rules.Settings, *Importer) {
	t.Helper()
	im := &Importer{Dir: "/opt"}
	for _, text := range monitors {
		if err := im.Add("m.json", strings.NewReader(text)); err != nil {
			t.Fatal(err)
		}
	}
	text, err := im.Pack()
	dir := t.TempDir()
	if err := errors.Join(err, os.WriteFile(filepath.Join(dir, "npd.yaml"), text, 0o600)); err != nil {
		t.Fatal(err)
	}
	settings, err := rules.Load(rules.Paths{Packs: dir}, nil)
	if err != nil || len(settings.Warnings) > 0 {
		t.Fatal(err, settings)
	}
	return settings, im
}

func TestARuleMatchesWhatItDidInItsOwnLog(t *testing.T) {
	settings, _ := load(t, kernel,
		`{"plugin": "journald", "pluginConfig": {"source": "raidd"}, "rules": [{"type": "temporary", "reason": "Degraded", "pattern": "array \"\\w+\" degraded"}]}`,
		`{"plugin": "filelog", "logPath": "/var/log/a.log", "skipList": ["drill"], "pluginConfig": {"message": "msg=<(.*)>"},
			"rules": [{"type": "temporary", "reason": "Fire", "pattern": "on fire"}]}`)
	if fmt.Sprint(settings.Units, settings.SignatureFiles) != "[raidd] [/var/log/a.log]" {
		t.Errorf("it reads %v and %v", settings.Units, settings.SignatureFiles)
	}
	fromKernel, fromFile := model.Line{Writer: model.Kernel}, model.Line{Writer: model.Application, Source: "/var/log/a.log"}
	for _, test := range []struct {
		from       model.Line
		text, want string
	}{
		{fromKernel, "sdb: gave up after 5 tries", "DiskDead DiskFull warning"},
		{fromKernel, "sdb: gave up after 5 tries, or not", ""},
		{model.Line{Writer: model.Kubelet}, "sdb: gave up after 5 tries", ""},
		{fromKernel, "eth0: LiNK IS Down again", " LinkFlapped info"},
		{model.Line{Writer: model.Platform, Unit: "raidd.service"}, `array "md0" degraded`, " Degraded info"},
		{model.Line{Writer: model.Platform, Unit: "chronyd"}, `array "md0" degraded`, ""},
		{fromFile, "msg=<on fire> rack=2", " Fire info"},
		{fromFile, "drill msg=<on fire>", ""},
		{model.Line{Writer: model.Platform, Source: "/var/log/b.log"}, "msg=<on fire>", ""},
	} {
		got := ""
		test.from.Text = []byte(test.text)
		settings.Matcher.Match(&test.from, func(o model.Observation) {
			if symptom, ok := o.(model.Symptom); ok && strings.HasPrefix(string(symptom.Problem), "Npd") {
				p, _ := settings.Catalog.Lookup(symptom.Problem)
				got = fmt.Sprintf("%s %s %s", p.NodeStatus.Condition, p.NodeStatus.Reason, p.Severity)
			}
		})
		if got != test.want {
			t.Errorf("%q: got %q, want %q", test.text, got, test.want)
		}
	}
}

func TestPluginsKeepTheirTimesAndRepairNothing(t *testing.T) {
	settings, im := load(t, `{"plugin": "custom", "pluginConfig": {"invoke_interval": "1m", "timeout": "9s"}, "conditions": [{"type": "NTP"}], "rules": [
		{"type": "temporary", "reason": "Down", "path": "./ntp.sh"},
		{"type": "permanent", "condition": "NTP", "reason": "Down", "path": "./ntp.sh", "timeout": "3s"},
		{"type": "temporary", "reason": "Down", "path": "/bin/health-checker", "args": ["--enable-repair=true", "-v"], "invoke_interval": "5s"}]}`)
	var got []string
	for _, c := range settings.Checks {
		got = append(got, fmt.Sprint(c.Problem, c.Command, c.Interval, c.Timeout))
	}
	if want := "[NpdDown[/opt/ntp.sh] 1m0s 3s NpdDown2[/bin/health-checker -v --enable-repair=false] 5s 9s]"; fmt.Sprint(got) != want || len(im.Notes) != 3 {
		t.Errorf("got %s, with the notes %q", got, im.Notes)
	}
}

func TestWhatHasNoEquivalentIsNamed(t *testing.T) {
	for rule, want := range map[string]string{
		`"type": "temporary", "pattern": "first\\nsecond"`:                "several lines",
		`"type": "temporary", "pattern": "\\d+|a long text"`:              "without any fixed text",
		`"type": "temporary", "pattern": "(unclosed"`:                     "missing closing",
		`"type": "sometimes", "pattern": "a long text"`:                   "not temporary or permanent",
		`"type": "permanent", "condition": "A", "pattern": "a long text"`: "not among the file's conditions",
		`"type": "permanent", "condition": "Ready", "pattern": "a text"`:  "the kubelet's",
	} {
		settings, im := load(t, kernel, `{"plugin": "kmsg", "conditions": [{"type": "Ready"}], "rules": [{"reason": "Odd", `+rule+`}]}`)
		if _, kept := settings.Catalog.Lookup("NpdOdd"); kept || len(im.LeftOut) != 1 || !strings.Contains(im.LeftOut[0], want) {
			t.Errorf("%s: left out %q", rule, im.LeftOut)
		}
	}
}

func TestABadFileIsRefusedWithItsCause(t *testing.T) {
	for text, want := range map[string]string{
		"kind: ConfigMap": "ConfigMap", "": "empty", "```json\n{}": "begins with \"```json", "{\n\"rules\": [],\n}": "line 3", `{"rules": 1}`: "rules cannot be a JSON number", strings.Repeat(" ", maxFileBytes+1): "1 MiB",
	} {
		if err := new(Importer).Add("m.json", strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzEveryMatchHoldsALiteral(f *testing.F) {
	f.Add(`(?i)kelvin|a(long|longer)+ text`, "\u212aELVIN")
	f.Add(`(only once)?(twice){2}`, "twicetwice")
	f.Fuzz(func(t *testing.T, pattern, line string) {
		literals, err := literalsOf(pattern)
		if matched, _ := regexp.MatchString(pattern, line); err == nil && matched && utf8.ValidString(line) &&
			!slices.ContainsFunc(literals, func(literal string) bool { return strings.Contains(line, literal) }) {
			t.Errorf("%q matches %q, which holds none of %q", pattern, line, literals)
		}
	})
}

func FuzzImport(f *testing.F) {
	f.Add(kernel)
	f.Fuzz(func(t *testing.T, text string) {
		var im Importer
		if im.Add("m.json", strings.NewReader(text)) == nil && len(im.pack.Problems)+len(im.LeftOut) == 0 {
			t.Error("its rules were neither imported nor named")
		}
	})
}
