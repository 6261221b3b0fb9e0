package bundle

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/localfile"
	"github.com/nodediag/nodediag/internal/manifest"
	"github.com/nodediag/nodediag/internal/model"
)

const (
	// maxManifestBytes bounds all the manifests together. A control plane's have some 100 KiB.
	maxManifestBytes = 2 << 20
	// maxLearnedBytes bounds those that are only searched for secrets.
	maxLearnedBytes = 8 << 20
)

type manifestFile struct{ name, text string }

var secretObject = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`kind["']?\s*:\s*["']?Secret\b`)
})

// learnedPods says whose secrets are known, and so can be taken out of their logs.
type learnedPods struct {
	// pods are NAMESPACE/NAME.
	pods []string
	// hasGaps means that some manifest was not searched.
	hasGaps bool
}

func (l *learnedPods) covers(pod model.Container, node string) bool {
	// The kubelet appends the node's name.
	return !l.hasGaps || slices.Contains(l.pods, pod.Namespace+"/"+strings.TrimSuffix(pod.Pod, "-"+strings.ToLower(node)))
}

// readManifests learns the secrets of every file, and returns those that look like
// pods. Anything else that was left in the directory, such as a kubeconfig, is not
// known well enough to be cleaned.
func (a *archive) readManifests(inventory model.Inventory) (files []manifestFile) {
	if a.host == nil {
		return nil
	}
	room, toLearn, deadline := maxManifestBytes, int64(maxLearnedBytes), time.Now().Add(partLimit)
	for _, listed := range slices.SortedStableFunc(slices.Values(inventory.Files), byImportance) {
		a.filter.Keep(listed.Path)
		a.filter.Keep(listed.Pod)
		overLimit := fmt.Sprintf("the manifests are over the limit of %d MiB", maxManifestBytes>>20)
		if listed.Size > toLearn && listed.Size <= manifest.MaxSize {
			a.learned.hasGaps = true
			a.omit(listed.Path, overLimit)
			continue
		}
		content, err := readBefore(deadline, &a.gates.manifests, func() ([]byte, error) { return a.host.Root.ReadFile(listed.Path, manifest.MaxSize) })
		if err != nil {
			a.learned.hasGaps = a.learned.hasGaps || !hostfs.IsMissing(err) && !errors.Is(err, localfile.ErrNotRegular)
			a.omitUnread(listed.Path, err)
			continue
		}
		toLearn -= int64(len(content))
		text, isPod, isSecret := string(content), listed.Pod != "" || manifest.ResemblesPod(content), secretObject().Match(content)
		isBinary := bytes.IndexByte(content, 0) >= 0
		switch {
		case !isPod && !isSecret:
			a.filter.LearnOther(text)
		case !a.filter.LearnManifest(text) || isBinary:
			a.learned.hasGaps = true
		default:
			a.learned.pods = append(a.learned.pods, listed.Pod)
		}
		switch {
		case isBinary || !utf8.Valid(content):
			a.omit(listed.Path, "it is not UTF-8 text")
		case isSecret:
			a.omit(listed.Path, "it holds a Secret")
		case !isPod:
			a.omit(listed.Path, "it does not look like a pod")
		case len(content) > room:
			a.omit(listed.Path, overLimit)
		default:
			room -= len(content)
			files = append(files, manifestFile{path.Base(listed.Path), text})
		}
	}
	return files
}

// byImportance puts the control plane first, then other pods, the smallest first.
func byImportance(a, b model.ManifestFile) int {
	rank := func(file model.ManifestFile) int {
		namespace, name, isPod := strings.Cut(file.Pod, "/")
		switch {
		case (model.Container{Namespace: namespace, Pod: name}).Component().IsControlPlane():
			return 0
		case isPod:
			return 1
		}
		return 2
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Size, b.Size))
}

// learnSaved notes the secrets of the manifests' former versions, which the journal
// and the history may still repeat. It takes any file below dir for a manifest, or
// for JSON with manifests among its strings.
func (a *archive) learnSaved(dir string) {
	const maxFiles, maxFileBytes = 2000, 8 << 20
	if dir == "" {
		return
	}
	room, deadline := maxLearnedBytes, time.Now().Add(partLimit)
	names, failure := readBefore(deadline, &a.gates.state, func() (names []string, _ error) {
		err := filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				names = append(names, name)
			}
			return err
		})
		// The history is at the top, and has the latest versions.
		slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(strings.Count(a, "/"), strings.Count(b, "/")) })
		return names, err
	})
	for i, name := range names {
		if room <= 0 || i == maxFiles {
			failure = errors.New("there are too many")
			break
		}
		content, err := readBefore(deadline, &a.gates.state, func() ([]byte, error) { return localfile.Read(name, maxFileBytes) })
		if !hostfs.IsMissing(err) {
			failure = cmp.Or(failure, err)
		}
		room -= len(content)
		a.learnVersions(content)
	}
	if failure != nil && !hostfs.IsMissing(failure) {
		a.omit("the search for secrets of the manifests' former versions", "it is incomplete: "+failure.Error())
	}
}

func (a *archive) learnVersions(content []byte) {
	found := false
	for tokens := json.NewDecoder(bytes.NewReader(content)); ; {
		token, err := tokens.Token()
		if err != nil {
			break
		}
		if text, ok := token.(string); ok && manifest.ResemblesPod([]byte(text)) {
			a.filter.LearnManifest(text)
			found = true
		}
	}
	if !found && manifest.ResemblesPod(content) {
		a.filter.LearnManifest(string(content))
	}
}
