package podlog

import (
	"os"
	"slices"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/testenv"
)

const kubeletLog = "/var/lib/rancher/rke2/agent/logs/kubelet.log"

func klogLine(at time.Time, message string) string {
	return at.Format("E0102 15:04:05.000000") + " 1 main.go:1] " + message
}

func TestKlogTimesAreInTheHostsZone(t *testing.T) {
	for _, zone := range []*time.Location{time.UTC, time.FixedZone("", 5*3600+1800), time.FixedZone("", -8*3600)} {
		n := newNode(t)
		now := n.now.Truncate(time.Microsecond).In(zone)
		recent, last := klogLine(now.Add(-5*time.Minute), "recent"), klogLine(now, "last")
		n.append(kubeletLog, "Log file created at: some time\n"+klogLine(now.Add(-time.Hour), "old")+"\n"+recent+"\n\tcontinued\r\n"+last+"\n")
		n.must(os.Chtimes(n.path(kubeletLog), now, now))
		n.startFiles()
		lines := n.wantLines(recent, "\tcontinued", last)
		for i, age := range []time.Duration{5 * time.Minute, 5 * time.Minute, 0} {
			if !lines[i].Time.Equal(now.Add(-age)) || lines[i].Writer != model.Kubelet {
				t.Errorf("%q is from %s at %v, want %v", lines[i].Text, lines[i].Writer, lines[i].Time, now.Add(-age))
			}
		}
	}
}

func TestPlainTimes(t *testing.T) {
	clock := plainClock{written: time.Date(2026, 1, 1, 0, 5, 0, 0, time.UTC)}
	for line, want := range map[string]string{
		"W1231 23:59:58.000001 1 a.go:1] last year":           "2025-12-31T23:59:58.000001Z",
		`time="2026-01-01T01:00:00.5+01:00" level=info msg=x`: "2026-01-01T00:00:00.5Z",
	} {
		if got, ok := clock.timeOf([]byte(line)); !ok || got.UTC().Format(time.RFC3339Nano) != want {
			t.Errorf("%q is from %v, want %s", line, got, want)
		}
	}
}

func TestAConfiguredFileThatAppearsLater(t *testing.T) {
	n := newNode(t)
	n.startFiles(File{Path: "/var/log/custom.txt", Writer: model.Etcd})
	n.wantLines()
	n.wantStatus(model.SourceAbsent, "none")
	n.append("/var/log/custom.txt", "no time here\nunfinis")
	if line := n.wantLines("no time here")[0]; time.Since(line.Time).Abs() > time.Minute || line.Writer != model.Etcd || line.Number != 1 {
		t.Errorf("the line is %+v", line)
	}
	n.append("/var/log/custom.txt", "hed\n")
	n.wantLines("unfinished")
	n.wantStatus(model.SourceOK, "/var/log/custom.txt")
}

func TestPlainRotation(t *testing.T) {
	rotations := map[string]func(*node){
		"rename": func(n *node) { n.rename(kubeletLog, "/var/lib/rancher/rke2/agent/logs/kubelet-2026-03-01.log") },
		"copy and truncate": func(n *node) {
			content, err := os.ReadFile(n.path(kubeletLog))
			n.must(err)
			n.append(kubeletLog+".1", string(content))
			n.must(os.Truncate(n.path(kubeletLog), 0))
		},
	}
	for name, rotate := range rotations {
		for when, restart := range map[string]bool{" while running": false, " while down": true} {
			t.Run(name+when, func(t *testing.T) {
				n := newNode(t)
				n.startFiles()
				n.look()
				n.append(kubeletLog, "one\n")
				n.wantLines("one")
				n.append(kubeletLog, "two\n")
				rotate(n)
				n.append(kubeletLog, "three, past the old size\n")
				if restart {
					n.startFiles()
				}
				n.wantLines("two", "three, past the old size")
				n.startFiles()
				n.wantLines()
				n.wantDrops(model.DropGap, 0)
			})
		}
	}
}

func TestAPlainLogThatIsNoFileFails(t *testing.T) {
	n := newNode(t)
	n.must(os.MkdirAll(n.path(kubeletLog), 0o755))
	n.sink.Start(t, NewFiles(FilesConfig{Root: hostfs.Root(n.root)}))
	testenv.Eventually(t, "a status", func() bool { return n.sink.LastStatus().State != "" })
	n.wantStatus(model.SourceFailing, kubeletLog+": not a regular file")
}

func FuzzPlainTime(f *testing.F) {
	f.Add([]byte("W1231 23:59:58.000001 1 a.go:1] x"))
	f.Add([]byte(`time="2026-01-01T01:00:00Z" level=info`))
	clock := plainClock{written: time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)}
	f.Fuzz(func(t *testing.T, line []byte) {
		clock.timeOf(line)
		if when, ok := clock.klogTime(line); ok && when.Sub(clock.written) > 24*time.Hour {
			t.Errorf("%q is read as %v, after its file was written", line, when)
		}
	})
}

func TestOnlyTheFilesThatAreReadArePublished(t *testing.T) {
	n := newNode(t)
	n.append("/var/log/there.log", "")
	n.startFiles(File{Path: "/var/log/there.log"}, File{Path: "/var/log/missing.log"})
	var published []string
	n.logs.publish = func(paths []string) { published = paths }
	if n.wantLines(); !slices.Equal(published, []string{"/var/log/there.log"}) {
		t.Errorf("published %q", published)
	}
}
