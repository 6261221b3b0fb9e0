package limits

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/host/cgroups"
	"github.com/nodediag/nodediag/internal/model"
)

// tasks goes by the lower of the two limits, since threads use PIDs too.
func (c *check) tasks() []model.Symptom {
	content, _ := os.ReadFile(filepath.Join(c.host.Procfs, "loadavg")) // procfs does not give this field.
	var load float64
	var running, used int64
	if _, err := fmt.Sscanf(string(content), "%f %f %f %d/%d", &load, &load, &load, &running, &used); err != nil {
		return nil
	}
	setting := "kernel.pid_max"
	if c.host.SysctlNumber("kernel.threads-max") < c.host.SysctlNumber(setting) {
		setting = "kernel.threads-max"
	}
	symptoms := c.judge(pidExhausted, "task", used, c.host.SysctlNumber(setting), setting)
	return c.blame(symptoms, used, "has %d%% of them", func(g cgroups.Group) int64 { return g.Number("pids.current") })
}

func (c *check) files() []model.Symptom {
	used := c.host.SysctlNumber("fs.file-nr")
	symptoms := c.judge(openFilesExhausted, "open file", used, c.host.SysctlNumber("fs.file-max"), "fs.file-max")
	return c.blame(symptoms, used, "holds %d%% of them", perProcess(c.openFiles))
}

// filesOfServices checks the kubelet and the runtime against their own limits.
func (c *check) filesOfServices() (symptoms []model.Symptom) {
	kubelet := c.host.Kubelet(false)
	services := []host.Process{c.host.KubeletProcess(kubelet)}
	if socket := c.host.RuntimeFiles().Socket; socket != "" {
		services = append(services, c.host.RuntimeProcess(socket, 0, &c.runtime))
	}
	for _, service := range services {
		process, err := c.fs.Proc(service.PID)
		if err != nil || !service.Exists() {
			continue
		}
		if limits, err := process.Limits(); err == nil && float64(c.fileTableSize(service.PID)) >= nearlyFull*float64(limits.OpenFiles) {
			if used := c.openFiles(service.PID); float64(used) >= nearlyFull*float64(limits.OpenFiles) {
				symptoms = append(symptoms, model.Symptom{
					Problem: openFilesExhausted, Subject: service.Name, Severity: model.Warning,
					Summary: fmt.Sprintf("%s has %s, and its own limit is %d", service.Name, model.Count(used, "open file"), limits.OpenFiles),
					Advice:  []string{fmt.Sprintf("See what they are with `sudo ls -l /proc/%d/fd`. If they are no leak, raise LimitNOFILE in its unit.", service.PID)},
				})
			}
		}
	}
	return symptoms
}

// openFiles falls back on the size of the process's table, since another user's cannot be listed.
func (c *check) openFiles(pid int) int64 {
	if process, err := c.fs.Proc(pid); err == nil {
		if count, err := process.FileDescriptorsLen(); err == nil {
			return int64(count)
		}
	}
	return c.fileTableSize(pid) / 2
}

func (c *check) fileTableSize(pid int) (size int64) {
	content, _ := os.ReadFile(filepath.Join(c.host.Procfs, strconv.Itoa(pid), "status")) // procfs does not give this field.
	if _, rest, found := strings.Cut(string(content), "\nFDSize:"); found {
		_, _ = fmt.Sscan(rest, &size)
	}
	return size
}

// inotify tries what the kubelet would, as the same user. The kernel shows no count.
func (c *check) inotify() []model.Symptom {
	exhausted := c.tryInotify()
	setting := "fs.inotify.max_user_" + exhausted
	limit := c.host.SysctlNumber(setting)
	if exhausted == "" || limit == 0 {
		return nil
	}
	symptoms := c.blame([]model.Symptom{{
		Problem: inotifyExhausted, Summary: fmt.Sprintf("All %d inotify %s that %s allows root are in use", limit, exhausted, setting),
	}}, limit, "holds %d%% of them", perProcess(func(pid int) int64 { return c.inotifyUse(pid, exhausted == "watches") }))
	if !strings.Contains(symptoms[0].Summary, ";") {
		symptoms[0].Evidence = append(symptoms[0].Evidence, model.Evidence{Text: "without CAP_SYS_PTRACE the agent cannot see most holders"})
	}
	return symptoms
}

func (c *check) inotifyUse(pid int, watches bool) (count int64) {
	process, err := c.fs.Proc(pid)
	if err != nil {
		return 0
	}
	descriptors, _ := process.FileDescriptors() // What is closed to the agent counts as none.
	for _, descriptor := range descriptors {
		number := strconv.FormatUint(uint64(descriptor), 10)
		target, err := os.Readlink(filepath.Join(c.host.Procfs, strconv.Itoa(pid), "fd", number))
		if os.IsPermission(err) {
			return 0
		}
		if target != "anon_inode:inotify" {
			continue
		}
		if !watches {
			count++
			continue
		}
		count += countLines(filepath.Join(c.host.Procfs, strconv.Itoa(pid), "fdinfo", number), "inotify ")
	}
	return count
}

func perProcess(amount func(pid int) int64) func(cgroups.Group) int64 {
	return func(g cgroups.Group) (sum int64) {
		for _, pid := range g.PIDs() {
			sum += amount(pid)
		}
		return sum
	}
}

// blame measures the groups only if there is a symptom.
func (c *check) blame(symptoms []model.Symptom, whole int64, format string, amount func(cgroups.Group) int64) []model.Symptom {
	for i := range symptoms {
		cgroups.Blame(&symptoms[i], cgroups.Measure(cgroups.Open(c.host).Groups(), amount).Largest(whole), format)
	}
	return symptoms
}
