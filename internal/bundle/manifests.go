package bundle

import (
	"bytes"
	"fmt"
	"path"
	"regexp"
	"sync"
	"unicode/utf8"

	"github.com/nodediag/nodediag/internal/blocking"
	"github.com/nodediag/nodediag/internal/manifest"
	"github.com/nodediag/nodediag/internal/report"
)

// maxManifestBytes bounds all the manifests together. A control plane's have some 100 KiB.
const maxManifestBytes = 2 << 20

type manifestFile struct{ name, text string }

var secretObject = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`kind["']?\s*:\s*["']?Secret\b`)
})

// readManifests returns the files that look like pods. Anything else that was left
// in the directory, such as a kubeconfig, is not known well enough to be redacted.
func (a *archive) readManifests(inventory report.Inventory) (files []manifestFile) {
	if a.root == "" {
		return nil
	}
	room := maxManifestBytes
	for _, listed := range inventory.Files {
		content, err := blocking.Call(&a.gates.manifests, readLimit, func() ([]byte, error) {
			return a.root.ReadFile(listed.Path, manifest.MaxSize)
		})
		switch {
		case err != nil:
			a.omitUnread(listed.Path, err)
		case !utf8.Valid(content) || bytes.IndexByte(content, 0) >= 0:
			a.omit(listed.Path, "it is not UTF-8 text")
		case secretObject().Match(content):
			a.omit(listed.Path, "it holds a Secret")
		case listed.Pod == "" && !manifest.ResemblesPod(content):
			a.omit(listed.Path, "it does not look like a pod")
		case len(content) > room:
			a.omit(listed.Path, fmt.Sprintf("the manifests are over the limit of %d MiB", maxManifestBytes>>20))
		default:
			room -= len(content)
			file := manifestFile{path.Base(listed.Path), string(content)}
			a.secrets.learn(file.text)
			files = append(files, file)
		}
	}
	return files
}
