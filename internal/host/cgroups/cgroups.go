// Package cgroups says which pod or unit uses how much of the node.
package cgroups

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/nodediag/nodediag/internal/crilog"
	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

// Mount is where the host has its cgroups.
const Mount = "/sys/fs/cgroup"

// Tree is the host's cgroups.
type Tree struct {
	view *host.View
	dir  string
	// V2 says that there is one hierarchy. Of version 1 only the pids hierarchy is read.
	V2 bool
}

// Open finds the tree. One that is not in view has no groups.
func Open(view *host.View) Tree {
	dir, _ := view.Root.Resolve(Mount) // An empty name finds nothing.
	if _, err := os.Stat(filepath.Join(dir, "cgroup.controllers")); err == nil {
		return Tree{view, dir, true}
	}
	return Tree{view, filepath.Join(dir, "pids"), false}
}

// Group is the cgroup of one pod, or of one unit outside the pods.
type Group struct {
	// Name is NAMESPACE/POD, or the unit's.
	Name      string
	Component model.Component
	dir       string
}

// IsNodeService reports whether the node cannot work without it.
func (g Group) IsNodeService() bool {
	return g.Component == model.Kubelet || g.Component == model.Runtime || g.Component == model.AllInOne || g.Component.IsControlPlane()
}

// podUID fits the names of both cgroup drivers.
var podUID = regexp.MustCompile(`(?:^|-)pod([0-9a-f_-]{32,36})(?:\.slice)?$`)

// Groups lists the pods and the units, without looking inside them.
func (t Tree) Groups() (all []Group) {
	const deepest, most = 4, 4096
	pods := t.podsByUID()
	var visit func(dir string, depth int)
	visit = func(dir string, depth int) {
		entries, _ := os.ReadDir(dir) // It may just have gone.
		for _, entry := range entries {
			if !entry.IsDir() || len(all) >= most {
				continue
			}
			name, inner := entry.Name(), filepath.Join(dir, entry.Name())
			switch uid := podUID.FindStringSubmatch(name); {
			case uid != nil:
				id := strings.ReplaceAll(uid[1], "_", "-")
				pod := pods[id]
				all = append(all, Group{safetext.Line(cmp.Or(pod.String(), "the pod with the UID "+id)), pod.Component(), inner})
			case depth < deepest && (path.Ext(name) == ".slice" || slices.Contains([]string{"kubepods", "burstable", "besteffort", "podruntime"}, name)):
				visit(inner, depth+1)
			default:
				all = append(all, Group{safetext.Line(name), model.WriterOf(name), inner})
			}
		}
	}
	visit(t.dir, 1)
	return all
}

func (t Tree) podsByUID() map[string]model.Container {
	pods := map[string]model.Container{}
	for _, dir := range t.view.PodLogDirs() {
		entries, _ := t.view.Root.ReadDir(dir) // The UID will have to do.
		for _, entry := range entries {
			if pod, ok := crilog.ParsePodDirectory(entry.Name()); ok {
				pods[pod.UID] = pod
			}
		}
	}
	return pods
}

// Number reads a file that holds one number. It is 0 if that cannot be done.
func (g Group) Number(file string) int64 {
	content, _ := os.ReadFile(filepath.Join(g.dir, file))
	number, _ := strconv.ParseInt(strings.TrimSpace(string(content)), 10, 64)
	return number
}

// Field reads a number from the line that starts with the word line: the one after
// "key=", or with no key the only one. It is 0 if there is none.
func (g Group) Field(file, line, key string) int64 {
	content, _ := os.ReadFile(filepath.Join(g.dir, file))
	for each := range strings.Lines(string(content)) {
		if rest, ok := strings.CutPrefix(each, line+" "); ok {
			for word := range strings.FieldsSeq(rest) {
				if value, ok := strings.CutPrefix(word, key); ok {
					number, _ := strconv.ParseInt(strings.TrimPrefix(value, "="), 10, 64)
					return number
				}
			}
		}
	}
	return 0
}

// PIDs lists the processes in the group and in those below it.
func (g Group) PIDs() (pids []int) {
	_ = filepath.WalkDir(g.dir, func(name string, entry os.DirEntry, err error) error { // What has gone has no processes.
		if err == nil && entry.Name() == "cgroup.procs" {
			content, _ := os.ReadFile(name) //nolint:gosec // Only the kernel makes files here.
			for word := range strings.FieldsSeq(string(content)) {
				if pid, err := strconv.Atoi(word); err == nil && pid > 0 {
					pids = append(pids, pid)
				}
			}
		}
		return nil
	})
	return pids
}

// Usage is an amount for each group, by name.
type Usage map[string]int64

// Measure reads one amount of every group.
func Measure(groups []Group, amount func(Group) int64) Usage {
	usage := make(Usage, len(groups))
	for _, group := range groups {
		usage[group.Name] += amount(group)
	}
	return usage
}

// Since turns counters into their growth. A group that is new counts from its start.
func (u Usage) Since(before Usage) Usage {
	growth := make(Usage, len(u))
	for name, count := range u {
		growth[name] = max(count-before[name], 0)
	}
	return growth
}

// Share is one group's part of a whole.
type Share struct {
	Name    string
	Amount  int64
	Percent int
}

// Largest returns the three that have most. Percentages are of the whole, or of the
// sum if that is larger.
func (u Usage) Largest(whole int64) (shares []Share) {
	const kept = 3
	var sum int64
	for name, amount := range u {
		if sum += amount; amount > 0 {
			shares = append(shares, Share{Name: name, Amount: amount})
		}
	}
	slices.SortFunc(shares, func(a, b Share) int { return cmp.Or(cmp.Compare(b.Amount, a.Amount), cmp.Compare(a.Name, b.Name)) })
	shares = shares[:min(len(shares), kept)]
	for i := range shares {
		shares[i].Percent = int(100 * float64(shares[i].Amount) / float64(max(sum, whole)))
	}
	return shares
}

// Blame ends a symptom's summary with the largest share, and lists the others as evidence.
// format takes a percentage, as in "does %d%% of the writes".
func Blame(symptom *model.Symptom, shares []Share, format string) {
	// Below this nobody stands out.
	const telling = 20
	for i, share := range shares {
		text := share.Name + " " + fmt.Sprintf(format, share.Percent)
		if i == 0 && share.Percent >= telling {
			symptom.Summary += "; " + text
		}
		symptom.Evidence = append(symptom.Evidence, model.Evidence{Text: text})
	}
}
