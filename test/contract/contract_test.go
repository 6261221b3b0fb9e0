// Package contract holds the build to what earlier releases promised: the names
// in their manual, and the formats that they stored.
package contract

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness"
)

const root = "../.."

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// contents joins the files that a pattern below the project's root matches, apart from tests.
func contents(pattern string) string {
	var all strings.Builder
	for _, path := range must(filepath.Glob(filepath.Join(root, pattern))) {
		if !strings.HasSuffix(path, "_test.go") {
			all.Write(must(os.ReadFile(path)))
		}
	}
	return all.String()
}

func TestEveryReleasedNameIsKept(t *testing.T) {
	dir := must(os.MkdirTemp("", "contract")) // short enough for a socket's path
	defer os.RemoveAll(dir)
	node := harness.Node{Binary: must(harness.Build(dir)), Dir: dir, Root: t.TempDir()}
	agent := must(node.Start())
	defer agent.Stop(syscall.SIGTERM)
	run := func(args ...string) string {
		output, _ := exec.Command(node.Binary, args...).CombinedOutput() // the output says whether it worked
		return string(output)
	}
	problems, help := run("explain"), map[string]string{}
	// Most series and conditions exist only during a fault, so their declarations stand in.
	metrics, conditions, rules := contents("exporter/metrics/*.go"), contents("exporter/nodestatus/*.go"), contents("manifests/prometheus/rules.yaml")

	isKept := map[string]func(name string) bool{
		"flag": func(name string) bool {
			command, flag, _ := strings.Cut(name, " --")
			if help[command] == "" {
				help[command] = strings.ReplaceAll(run(command, "--help"), "[no-]", "")
			}
			return regexp.MustCompile(`(?m)^ +(-\w, )?--` + regexp.QuoteMeta(flag) + `[= \n]`).MatchString(help[command])
		},
		"route": func(name string) bool {
			_, err := agent.Get(name)
			return err == nil
		},
		"setting": func(text string) bool {
			file := filepath.Join(dir, "settings.yaml")
			must(0, os.WriteFile(file, []byte(text), 0o600))
			return strings.HasPrefix(run("explain", "DiskFull", "--config.file", file), "DiskFull (")
		},
		"fixture": func(name string) bool {
			want, path, _ := strings.Cut(name, " ")
			sum := sha256.Sum256([]byte(contents(path)))
			return strings.HasPrefix(hex.EncodeToString(sum[:]), want)
		},
		"problem":   func(name string) bool { return strings.Contains(problems, " "+name+" ") },
		"metric":    func(name string) bool { return strings.Contains(metrics, `"`+name+`"`) },
		"condition": func(name string) bool { return strings.Contains(conditions, `"`+name+`"`) },
		"rule":      func(name string) bool { return strings.Contains(rules, name+"\n") },
	}
	for line := range strings.Lines(string(must(os.ReadFile("testdata/released.txt")))) {
		if kind, name, _ := strings.Cut(strings.TrimSpace(line), " "); kind != "#" && !isKept[kind](name) {
			t.Errorf("not kept: %s", line)
		}
	}
}

func TestAReportOfVersion1KeepsEveryField(t *testing.T) {
	stored := must(os.ReadFile("testdata/report-v1.json"))
	var r model.Report
	var again bytes.Buffer
	must(0, json.Unmarshal(stored, &r))
	encoder := json.NewEncoder(&again)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	must(0, encoder.Encode(r))
	if diff := cmp.Diff(string(stored), again.String()); diff != "" {
		t.Error(diff)
	}
}
