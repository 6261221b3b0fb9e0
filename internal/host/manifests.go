package host

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"

	"github.com/nodediag/nodediag/internal/manifest"
)

// DefaultStaticPodPath holds the manifests unless the kubelet or a distribution says otherwise.
const DefaultStaticPodPath = "/etc/kubernetes/manifests"

// manifestsChoice is the path that was chosen for one reading of the kubelet's setup.
type manifestsChoice struct {
	path    string
	kubelet *Kubelet
}

// StaticPodPath returns the directory or file from which the kubelet takes its
// static pods. It need not exist. A caller that found nothing at the last answer
// passes wasEmpty, to have the search repeated at once.
func (v *View) StaticPodPath(wasEmpty bool) string {
	if v.ManifestsDir != "" {
		return path.Clean(v.ManifestsDir)
	}
	kubelet, cached := v.Kubelet(false), v.manifests.Load()
	last := cmp.Or(cached, &manifestsChoice{})
	if last.kubelet == kubelet && !wasEmpty {
		return last.path
	}
	chosen := cmp.Or(kubelet.staticPodPath, DefaultStaticPodPath)
	if !kubelet.namesStaticPodPath {
		chosen = v.chooseManifests(append(slices.Clone(rancherManifests), chosen), last.path)
	}
	v.manifests.CompareAndSwap(cached, &manifestsChoice{chosen, kubelet})
	return v.manifests.Load().path
}

// chooseManifests prefers a directory with manifests, then the current one or
// another that exists, then the last candidate.
func (v *View) chooseManifests(candidates []string, current string) string {
	existing := ""
	for _, candidate := range candidates {
		entries, err := v.Root.ReadDir(candidate)
		if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return manifest.IsRead(entry.Name()) }) {
			return candidate
		}
		if !errors.Is(err, fs.ErrNotExist) && (existing == "" || candidate == current) {
			existing = candidate
		}
	}
	return cmp.Or(existing, candidates[len(candidates)-1])
}
