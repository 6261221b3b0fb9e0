//go:build e2e

package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/nodediag/nodediag/internal/model"
)

var scenariosFlag = flag.String("scenarios", "testdata/everyday.toml", "the file of everyday faults")

// everydayFault is one entry of that file, whose heading explains each key.
type everydayFault struct {
	About, Needs, Prepare, Run, Proof string
	Names                             []string
	Seconds                           int
	Quiet, Check, Short               bool
}

func TestEverydayFault(t *testing.T) {
	t.Parallel()
	var faults map[string]everydayFault
	must(t, toml.NewDecoder(strings.NewReader(readFile(t, *scenariosFlag))).DisallowUnknownFields().Decode(&faults))
	for _, name := range slices.Sorted(maps.Keys(faults)) {
		t.Run(name, func(t *testing.T) {
			if !faults[name].Short {
				skipInShortRun(t)
			}
			t.Parallel()
			faults[name].run(t)
		})
	}
}

func (f everydayFault) run(t *testing.T) {
	const staysFirst = 30 * time.Second
	n := bootControlPlane(t)
	bash := func(script string) string {
		return n.lab("exec", "bash", "-ec", "M=/etc/kubernetes/manifests\n"+script)
	}
	if _, err := output(n.command("exec", "bash", "-ec", f.Needs)); err != nil {
		t.Skip("this is no fault with the programs in LAB_PROGRAMS")
	}
	a := n.deploy()
	a.awaitQuiet()
	bash(f.Prepare)
	a.checkNoTrouble()

	began := time.Now()
	bash(f.Run)
	look := a.report
	if f.Check {
		look = n.check
	}
	var namedAt time.Time
	var last model.Report
	limit := time.Now().Add(time.Duration(f.Seconds) * time.Second)
	for now := time.Now(); namedAt.IsZero() && now.Before(limit) || now.Sub(namedAt) < staysFirst; now = <-time.After(500 * time.Millisecond) {
		if last = look(); f.Quiet || !f.isNamedIn(last) {
			namedAt = time.Time{}
		} else if namedAt.IsZero() {
			namedAt = time.Now()
		}
	}
	// An invariant names a fault before it has its effect.
	await(t, "the proof of the fault", func() bool {
		_, err := output(n.command("exec", "bash", "-ec", f.Proof))
		return err == nil
	})
	switch {
	case f.Quiet:
		a.checkNoTrouble()
	case namedAt.IsZero():
		t.Errorf("the first finding does not name %q:\n%s", f.Names, describeFindings(last))
	default:
		t.Logf("named after %s:\n%s", namedAt.Sub(began).Round(time.Second), describeFindings(last))
	}
}

func (f everydayFault) isNamedIn(r model.Report) bool {
	if len(r.Findings) == 0 || !r.Findings[0].Pages() {
		return false
	}
	first := r.Findings[0]
	text := strings.Join(append([]string{first.Summary, first.Subject}, first.Advice...), "\n")
	return !slices.ContainsFunc(f.Names, func(name string) bool { return !regexp.MustCompile("(?i)" + name).MatchString(text) })
}

func describeFindings(r model.Report) string {
	var text strings.Builder
	for _, f := range r.Findings {
		role := "root"
		if !f.IsRoot() {
			role = "  effect"
		}
		fmt.Fprintf(&text, "%s %s %s: %s\n", role, f.Severity, f.Problem, f.Summary)
	}
	return text.String()
}

// check runs nodediag check on the node.
func (n *node) check() (r model.Report) {
	n.t.Helper()
	if _, err := os.Stat(n.path("root/nodediag")); err != nil {
		binary, err := agentBinary()
		must(n.t, err)
		run(n.t, exec.Command("cp", binary, n.path("root/nodediag")))
	}
	must(n.t, json.Unmarshal([]byte(n.shell("/root/nodediag check --output json 2>/dev/null || true")), &r))
	return r
}
