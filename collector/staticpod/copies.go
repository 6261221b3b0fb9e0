package staticpod

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/host/statefile"
	"github.com/nodediag/nodediag/internal/localfile"
	"github.com/nodediag/nodediag/internal/manifest"
	"github.com/nodediag/nodediag/internal/model"
)

// These bounds are the only reasons for which a copy is deleted.
const (
	// maxCopyAge counts from when a copy was last wanted. It spares the newest
	// keptCopies of each pod.
	maxCopyAge = 90 * 24 * time.Hour
	keptCopies = 2
	// maxCopyBytes bounds their number too, as each counts as at least minCopySize.
	maxCopyBytes = 64 << 20
	minCopySize  = 16 << 10
)

const (
	copiesDirectory = "saved"
	copySuffix      = ".yaml"
	// touchInterval is how often the time of a wanted copy is renewed.
	touchInterval = 24 * time.Hour
)

// priority says which copies stay when not all fit. Lower ones come first.
type priority int

const (
	controlPlaneCopy priority = iota
	// neededCopy is a version that is in the directory, or that advice may name.
	neededCopy
	// lastCopy is among the newest of a pod, which may be long gone.
	lastCopy
	olderCopy
)

// wantedCopy is a version that the directory or the history holds.
type wantedCopy struct {
	// text is empty if the copy is all that is left.
	text     string
	priority priority
}

// copyFile is a copy that is on disk, or else one that is wanted.
type copyFile struct {
	name     string
	info     fs.FileInfo
	size     int64
	usedAt   time.Time
	priority priority
}

// archive is a directory with a plain copy of every version of every manifest.
// A copy is named after its pod and its content, so it is never replaced by other
// text, and it does not depend on the history that refers to it.
type archive struct {
	dir string
	// checked holds the state in which each wanted copy was found to be whole.
	checked map[string]stat
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

// copyName is NAMESPACE_NAME_DIGEST.yaml, cut to fit a file system.
func copyName(pod model.Container, digest string) string {
	const longest = 200
	name := pod.Namespace + "_" + pod.Pod
	return name[:min(len(name), longest)] + "_" + digest + copySuffix
}

func parseCopyName(name string) (pod model.Container, digest string, ok bool) {
	stem, ok := strings.CutSuffix(name, copySuffix)
	parts := strings.Split(stem, "_")
	if !ok || len(parts) != 3 {
		return pod, "", false
	}
	return model.Container{Namespace: parts[0], Pod: parts[1]}, parts[2], true
}

// sync writes the wanted copies that are missing or damaged, applies the bounds,
// and returns the wanted copies that are whole. That holds after an error too.
func (a *archive) sync(wanted map[string]wantedCopy, now time.Time) (map[string]bool, error) {
	files, err := a.list()
	if err != nil {
		return nil, err
	}
	kept, excess := selectCopies(files, wanted, now)
	checked, whole, isChanged := map[string]stat{}, map[string]bool{}, false
	for _, f := range kept {
		want, isWanted := wanted[f.name]
		if !isWanted {
			continue
		}
		if !a.isWhole(f) {
			if want.text == "" || err != nil {
				continue
			}
			if err = statefile.Write(filepath.Join(a.dir, f.name), []byte(want.text)); err != nil {
				continue
			}
		}
		checked[f.name], whole[f.name] = stat{info: f.info}, true
		isChanged = isChanged || f.info == nil
	}
	a.checked = checked
	if err != nil {
		return whole, err
	}
	for _, f := range kept {
		// After an edit too, so that the version that ran well stays among the newest.
		if whole[f.name] && f.priority <= neededCopy && (isChanged || now.Sub(f.usedAt).Abs() > touchInterval) {
			err = cmp.Or(err, os.Chtimes(filepath.Join(a.dir, f.name), now, now))
		}
	}
	for _, f := range excess {
		if f.info != nil {
			err = cmp.Or(err, os.Remove(filepath.Join(a.dir, f.name)))
		}
	}
	return whole, err
}

func (a *archive) isWhole(f copyFile) bool {
	if f.info == nil {
		return false
	}
	if a.checked[f.name].equal(stat{info: f.info}) {
		return true
	}
	content, err := localfile.Read(filepath.Join(a.dir, f.name), manifest.MaxSize)
	_, want, _ := parseCopyName(f.name)
	return err == nil && digest(string(content)) == want
}

// list leaves out, and so never deletes, any file that is not named like a copy.
func (a *archive) list() (map[string]copyFile, error) {
	entries, err := os.ReadDir(a.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	files := make(map[string]copyFile, len(entries))
	for _, entry := range entries {
		if _, _, isCopy := parseCopyName(entry.Name()); !isCopy || !entry.Type().IsRegular() {
			continue
		}
		if info, err := entry.Info(); err == nil {
			files[entry.Name()] = copyFile{name: entry.Name(), info: info, size: info.Size(), usedAt: info.ModTime()}
		}
	}
	return files, nil
}

// selectCopies divides the copies that are on disk or wanted by the bounds.
func selectCopies(files map[string]copyFile, wanted map[string]wantedCopy, now time.Time) (kept, excess []copyFile) {
	for name, want := range wanted {
		if _, isOnDisk := files[name]; !isOnDisk && want.text != "" {
			// With no time, it takes no place from a copy that exists.
			files[name] = copyFile{name: name, size: int64(len(want.text))}
		}
	}
	all := slices.SortedFunc(maps.Values(files), func(a, b copyFile) int {
		return cmp.Or(b.usedAt.Compare(a.usedAt), cmp.Compare(a.name, b.name))
	})
	newer := map[model.Container]int{}
	for i := range all {
		f := &all[i]
		pod, _, _ := parseCopyName(f.name)
		switch newer[pod]++; {
		case newer[pod] > keptCopies:
			f.priority = olderCopy
		case pod.Component().IsControlPlane():
			f.priority = controlPlaneCopy
		default:
			f.priority = lastCopy
		}
		if want, isWanted := wanted[f.name]; isWanted {
			f.priority = min(f.priority, want.priority)
		}
		f.size = max(f.size, minCopySize)
	}
	// The largest go first, so that a few huge files cannot push out many real ones.
	slices.SortStableFunc(all, func(a, b copyFile) int {
		return cmp.Or(cmp.Compare(a.priority, b.priority), cmp.Compare(a.size, b.size))
	})
	room := int64(maxCopyBytes)
	for _, f := range all {
		_, isWanted := wanted[f.name]
		if f.size > room || f.priority == olderCopy && !isWanted && now.Sub(f.usedAt) > maxCopyAge {
			excess = append(excess, f)
			continue
		}
		kept, room = append(kept, f), room-f.size
	}
	return kept, excess
}

// adopt moves in the copies that the first release kept as NAMESPACE_NAME.yaml in
// the directory above.
func (a *archive) adopt(now time.Time) error {
	parent := filepath.Dir(a.dir)
	entries, err := os.ReadDir(parent)
	if hostfs.IsMissing(err) {
		return nil
	}
	for _, entry := range entries {
		stem, isCopy := strings.CutSuffix(entry.Name(), copySuffix)
		namespace, name, isPod := strings.Cut(stem, "_")
		old := filepath.Join(parent, entry.Name())
		if !isCopy || !isPod {
			continue
		}
		content, readErr := localfile.Read(old, manifest.MaxSize)
		if readErr != nil {
			continue // It stays where it is.
		}
		moved := filepath.Join(a.dir, copyName(model.Container{Namespace: namespace, Pod: name}, digest(string(content))))
		err = cmp.Or(err, os.MkdirAll(a.dir, 0o700), os.Rename(old, moved), os.Chtimes(moved, now, now))
	}
	return err
}

// wantedCopies lists every version in the history, and every pod in the directory,
// also one whose file loses to another.
func wantedCopies(h *history, files *directory) map[string]wantedCopy {
	wanted := map[string]wantedCopy{}
	add := func(pod model.Container, digest, text string, p priority) {
		name := copyName(pod, digest)
		if other, ok := wanted[name]; ok {
			text, p = cmp.Or(text, other.text), min(p, other.priority)
		}
		if digest != "" {
			wanted[name] = wantedCopy{text, p}
		}
	}
	for _, r := range h.Pods {
		for i := range r.Versions {
			add(r.pod(), r.Versions[i].Digest, r.Versions[i].Text, olderCopy)
		}
		needed := neededCopy
		if r.component().IsControlPlane() {
			needed = controlPlaneCopy
		}
		for _, v := range []*version{r.current(), r.Good, r.restorable()} {
			if v != nil {
				add(r.pod(), v.Digest, v.Text, needed)
			}
		}
	}
	for _, f := range files.settled {
		if d := f.document; d.IsPod() {
			add(model.Container{Namespace: d.Namespace, Pod: d.Name}, f.digest, d.Text, neededCopy)
		}
	}
	return wanted
}
