package advice

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const manifests = "etc/kubernetes/manifests"

// Stand-ins for what needs root or a node. Those that print fail half-way when told to.
const standIns = `#!/bin/sh
case ${0##*/} in
sudo) exec "$@" ;;
sudoedit) echo edited >>"$1" ;;
curl) while [ "$1" != -o ]; do shift; done; echo "$VERSION" >"$2"; [ -z "$FAIL" ] ;;
*) echo "$VERSION"; [ -z "$FAIL" ] ;;
esac
`

var (
	handlesFiles = regexp.MustCompile(`mktemp|--backup`)
	nodePath     = regexp.MustCompile(` /(root|etc|var|run)\b`)
	placeholders = strings.NewReplacer("FILE", "/"+manifests+"/a.yaml", "STRAY", "/"+manifests+"/a.yaml", "COPY", "/var/copy.yaml", "NAME", "b")
	inputs       = []string{manifests + "/a.yaml", "var/copy.yaml", "var/lib/etcd/member/db", "etc/hosts"}
)

// scratchNode is a directory that stands for a node's root.
type scratchNode struct {
	*testing.T
	root, bin string
}

func newScratchNode(t *testing.T) scratchNode {
	t.Helper()
	n := scratchNode{t, t.TempDir(), t.TempDir()}
	for _, program := range []string{"sudo", "sudoedit", "curl", "nft", "journalctl"} {
		n.must(os.WriteFile(filepath.Join(n.bin, program), []byte(standIns), 0o700))
	}
	n.must(os.Mkdir(filepath.Join(n.root, "root"), 0o700))
	return n
}

func (n scratchNode) must(err error) {
	n.Helper()
	if err != nil {
		n.Fatal(err)
	}
}

func (n scratchNode) paste(command, setting string) error {
	command = nodePath.ReplaceAllString(placeholders.Replace(command), " "+n.root+"/$1")
	cmd := exec.CommandContext(n.Context(), "sh", "-c", "umask 022; "+command)
	cmd.Dir, cmd.Env = filepath.Join(n.root, "root"), []string{setting, "PATH=" + n.bin + ":" + os.Getenv("PATH")}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}

// files returns the content of each file, by its path below the root.
func (n scratchNode) files() map[string]string {
	files := map[string]string{}
	n.must(fs.WalkDir(os.DirFS(n.root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(n.root, name))
		files[name] = string(content)
		return err
	}))
	return files
}

func fileCommands(t *testing.T) []string {
	t.Helper()
	var commands []string
	for _, p := range runbooks() {
		for _, command := range backquoted(strings.Join(p.steps, " ")) {
			if handlesFiles.MatchString(command) && !slices.Contains(commands, command) {
				commands = append(commands, command)
			}
		}
	}
	if len(commands) == 0 {
		t.Fatal("no command handles files")
	}
	return commands
}

func TestPastingTwiceLosesAndExposesNothing(t *testing.T) {
	for _, command := range fileCommands(t) {
		n := newScratchNode(t)
		for _, version := range []string{"first", "second"} {
			for _, name := range inputs {
				n.must(os.MkdirAll(filepath.Dir(filepath.Join(n.root, name)), 0o755))
				n.must(os.WriteFile(filepath.Join(n.root, name), []byte(version+" "+name), 0o644))
			}
			before := n.files()
			// The second time, a command may refuse.
			err := n.paste(command, "VERSION="+version)
			after := n.files()
			if version == "first" && (err != nil || maps.Equal(before, after)) {
				t.Errorf("`%s` did nothing, or failed: %v", command, err)
			}
			for name, content := range before {
				if !slices.Contains(slices.Collect(maps.Values(after)), content) {
					t.Errorf("`%s` lost %s the %s time", command, name, version)
				}
			}
			for name := range after {
				if dir, base := filepath.Split(name); dir == manifests+"/" && !strings.HasPrefix(base, ".") && !strings.HasSuffix(base, ".yaml") {
					t.Errorf("`%s` left %s for the kubelet", command, name)
				}
			}
		}
		saved, err := os.ReadDir(filepath.Join(n.root, "root"))
		n.must(err)
		for _, entry := range saved {
			info, err := entry.Info()
			n.must(err)
			// A file that is only moved keeps the mode that it had.
			if info.Mode().Perm()&0o077 != 0 && !strings.HasPrefix(command, "sudo mv") {
				t.Errorf("`%s` left %s with mode %s", command, entry.Name(), info.Mode())
			}
		}
	}
}

func TestAFailedCommandSaysSoAndLeavesNoFinalName(t *testing.T) {
	for _, command := range fileCommands(t) {
		n := newScratchNode(t)
		// Nothing that a command copies is there.
		if strings.Contains(command, "COPY") {
			n.must(os.MkdirAll(filepath.Join(n.root, manifests), 0o755))
		}
		if err := n.paste(command, "FAIL=1"); err == nil {
			t.Errorf("`%s` exits 0 after a failure", command)
		}
		for name := range n.files() {
			if strings.Contains(strings.TrimPrefix(filepath.Base(name), "."), ".") {
				t.Errorf("`%s` left %s after a failure", command, name)
			}
		}
	}
}
