package agent

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules"
)

func TestWhatAUsersProblemCannotDoWithout(t *testing.T) {
	const ok, absent, failing = model.SourceOK, model.SourceAbsent, model.SourceFailing
	for _, c := range []struct {
		reads                    string
		journal, podlog, logfile model.SourceState
		want                     string
	}{
		{"writers: [kernel]", ok, failing, failing, ""},
		{"writers: [kernel]", absent, ok, ok, "journal"},
		{"log: multipathd", ok, failing, failing, ""},
		{"writers: [kubelet]", ok, failing, absent, ""},
		{"writers: [kubelet]", ok, ok, failing, "logfile"},
		{"writers: [kernel, etcd]", ok, failing, absent, "podlog"},
		{"writers: [etcd]", ok, ok, absent, ""},
		{"writers: []", failing, failing, absent, "journal podlog"},
		{"log: /var/log//open.log", failing, failing, ok, ""},
		{"log: /var/log/open.log", ok, ok, failing, "logfile"},
		{"log: /var/log/missing.log", ok, ok, ok, "/var/log/missing.log"},
	} {
		file := filepath.Join(t.TempDir(), "settings.yaml")
		content := "signatures: [{name: mine, problem: DiskFull, literals: [no room on the disk], examples: [no room on the disk], " + c.reads + "}]"
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		settings, err := LoadSettings(rules.Paths{Settings: file})
		if err != nil {
			t.Fatal(err)
		}
		seen := coverage{openFiles: []string{"/var/log/open.log"}, sources: []model.SourceStatus{
			{Name: journalSource, State: c.journal}, {Name: podLogSource, State: c.podlog}, {Name: logFileSource, State: c.logfile},
		}}
		if got := strings.Join(seen.unseen(settings, "DiskFull"), " "); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
		if got := seen.unseen(settings, "ClockSkew"); len(got) > 0 {
			t.Errorf("%+v: another problem lacks %q", c, got)
		}
	}
}
