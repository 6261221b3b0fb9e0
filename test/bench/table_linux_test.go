package bench

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
)

// results gathers the rows of every benchmark that ran.
var results table

type table struct{ rows []string }

// note adds a figure that has no budget.
func (t *table) note(measure, figure string) {
	t.rows = append(t.rows, fmt.Sprintf("| %s | %s | | |\n", measure, figure))
}

func (t *table) judge(measure, figure, budget string, met bool) {
	verdict := "**missed**"
	if met {
		verdict = "met"
	}
	t.rows = append(t.rows, fmt.Sprintf("| %s | %s | %s | %s |\n", measure, figure, budget, verdict))
}

func (t *table) markdown(loadBefore string) string {
	cpuinfo, _ := os.ReadFile("/proc/cpuinfo")
	kernel, _ := os.ReadFile("/proc/sys/kernel/osrelease")
	release, _, _ := strings.Cut(strings.TrimSpace(string(kernel)), "-")
	return fmt.Sprintf("%d cores (%s), Linux %s, %s. Load average %s before the run and %s after.\n\n"+
		"| Measure | Result | Budget | |\n| --- | --- | --- | --- |\n%s",
		runtime.NumCPU(), field(string(cpuinfo), "model name"), release, runtime.Version(), loadBefore, loadAverage(), strings.Join(t.rows, ""))
}

func loadAverage() string {
	content, _ := os.ReadFile("/proc/loadavg")
	lastMinute, _, _ := strings.Cut(string(content), " ")
	return lastMinute
}

// field finds a "name: value" line, as /proc writes them.
func field(text, name string) string {
	for line := range strings.Lines(text) {
		if key, value, ok := strings.Cut(line, ":"); ok && strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

func replaceTable(path, table string) error {
	const begin, end = "<!-- begin results -->\n", "<!-- end results -->\n"
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	before, rest, _ := strings.Cut(string(content), begin)
	_, after, found := strings.Cut(rest, end)
	if !found {
		return fmt.Errorf("%s has no table between %q and %q", path, begin, end)
	}
	return os.WriteFile(path, []byte(before+begin+table+end+after), 0o644)
}

// grouped writes 1234567 as 1,234,567.
func grouped(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", grouped(n/1000), n%1000)
}
