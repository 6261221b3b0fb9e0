package render

import (
	"cmp"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

// Sources writes the health of each source.
func Sources(w io.Writer, sources []model.SourceStatus, options Options) error {
	p := newPrinter(w, options, time.Time{})
	rows := [][]cell{header("SOURCE", "STATE", "DETAIL")}
	for _, source := range sources {
		state := cell{faint, string(source.State)}
		switch source.State {
		case model.SourceOK:
			state.style = green
		case model.SourceFailing:
			state.style = red
		}
		rows = append(rows, []cell{{plain, source.Name}, state, {plain, source.Detail}})
	}
	p.table(0, rows)
	return p.out.Flush()
}

// Inventory writes what the kubelet does with each file in the static-pod
// directory, and then each file's latest edit.
func Inventory(w io.Writer, inventory model.Inventory, options Options) error {
	p := newPrinter(w, options, time.Time{})
	if inventory.Directory == "" {
		p.line(0, cell{plain, "No static-pod directory has been read."})
		return p.out.Flush()
	}
	p.line(0, cell{bold, inventory.Directory}, cell{plain, model.Count(len(inventory.Files), "file")})
	rows := [][]cell{header("FILE", "ROLE", "POD", "BYTES", "MODIFIED (UTC)", "DETAIL")}
	for _, file := range inventory.Files {
		role := cell{red, string(file.Role)}
		switch file.Role {
		case model.RoleRunning:
			role.style = green
		case model.RoleIgnored:
			role.style = faint
		}
		rows = append(rows, []cell{
			{plain, strings.TrimPrefix(file.Path, inventory.Directory+"/")}, role, {plain, cmp.Or(file.Pod, "-")},
			{plain, strconv.FormatInt(file.Size, 10)}, {plain, p.clock(file.Modified)}, {plain, file.Detail},
		})
	}
	if len(inventory.Files) > 0 {
		p.table(0, rows)
	}
	for _, file := range inventory.Files {
		if file.Edit != "" {
			p.heading(cell{bold, "Latest edit of " + file.Path})
			p.diff(2, file.Edit)
		}
	}
	return p.out.Flush()
}

// Exec writes the processes that were started in containers from outside.
func Exec(w io.Writer, processes []model.ExecProcess, now time.Time, options Options) error {
	p := newPrinter(w, options, now)
	if len(processes) == 0 {
		p.line(0, cell{plain, "No exec process was seen."})
		return p.out.Flush()
	}
	rows := [][]cell{header("PID", "KIND", "STATE", "AGE", "TIMEOUT", "CONTAINER", "COMMAND")}
	for _, process := range processes {
		state, age, timeout := cell{plain, process.State}, "unknown", "-"
		if process.Hung {
			state = cell{red, "HUNG " + process.State}
		}
		if !process.Started.IsZero() {
			age = Duration(now.Sub(process.Started))
		}
		if process.TimeoutSeconds > 0 {
			timeout = Duration(time.Duration(process.TimeoutSeconds * float64(time.Second)))
		}
		rows = append(rows, []cell{
			{plain, strconv.Itoa(process.PID)}, {plain, process.Kind}, state, {plain, age}, {plain, timeout},
			{plain, process.Container}, {plain, cmp.Or(process.Command, process.Program)},
		})
	}
	p.table(0, rows)
	return p.out.Flush()
}

// Probes writes the latest result for each target, and then recent failures.
// Both lists are written in the order given.
func Probes(w io.Writer, latest, failures []model.ProbeResult, now time.Time, options Options) error {
	p := newPrinter(w, options, now)
	if len(latest) == 0 {
		p.line(0, cell{plain, "No probe has run."})
		return p.out.Flush()
	}
	p.heading(cell{bold, "Latest results"})
	p.probeTable(latest)
	if len(failures) > 0 {
		p.heading(cell{bold, "Recent failures"})
		p.probeTable(failures)
	}
	return p.out.Flush()
}

func (p *printer) probeTable(results []model.ProbeResult) {
	rows := [][]cell{header("TIME (UTC)", "PROBE", "TARGET", "RESULT", "STAGES", "DETAIL")}
	for _, result := range results {
		outcome := cell{green, "ok"}
		if !result.OK {
			outcome = cell{red, "FAILED"}
		}
		rows = append(rows, []cell{
			{plain, p.clock(result.Time)}, {plain, result.Probe}, {plain, result.Target},
			outcome, {plain, Stages(result)}, {plain, result.Detail},
		})
	}
	p.table(2, rows)
}

// Stages says how long each stage of a probe took.
func Stages(result model.ProbeResult) string {
	parts := make([]string, len(result.Stages))
	for i, stage := range result.Stages {
		outcome := " "
		if !stage.OK {
			outcome = " failed after "
		}
		parts[i] = stage.Name + outcome + Latency(stage.Seconds)
	}
	return strings.Join(parts, ", ")
}

// Problems lists kinds of problem by area.
func Problems(w io.Writer, problems []*catalog.Problem, options Options) error {
	p := newPrinter(w, options, time.Time{})
	for len(problems) > 0 {
		area := problems[0].Area
		var rows [][]cell
		for ; len(problems) > 0 && problems[0].Area == area; problems = problems[1:] {
			problem := problems[0]
			rows = append(rows, []cell{
				{plain, string(problem.Name)}, {severityStyle(problem.Severity), problem.Severity.String()}, {plain, problem.Title},
			})
		}
		p.heading(cell{bold, cmp.Or(area, "Other")})
		p.table(2, rows)
	}
	return p.out.Flush()
}
