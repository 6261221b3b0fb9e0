package staticpod

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"

	"github.com/nodediag/nodediag/internal/manifest"
)

const (
	// maxMemory bounds what the decoded files take together. Files that are larger
	// than any real manifest get only half of it, so that they crowd out none.
	maxMemory = 8 << 20
	largeFile = 64 << 10
	// valueCost is about what a flag, variable or fault takes besides its text.
	valueCost = 128
)

// content is what was read of one entry.
type content struct {
	// document is nil for what the kubelet passes over.
	document *manifest.Document
	// digest is that of a pod's text.
	digest string
	// cost is the share of maxMemory that it takes, or would take if isDeferred.
	cost int64
	// isDeferred means that it was not examined for lack of room.
	isDeferred bool
}

// budget is the use of maxMemory in one round of reading.
type budget struct {
	used int64
	// wasted counts what was decoded and then did not fit, which takes time.
	wasted int64
}

func (b *budget) fits(cost int64) bool {
	if cost > largeFile {
		return b.used+cost <= maxMemory/2
	}
	return b.used+cost <= maxMemory
}

// budget returns what the files take that are not about to be read again.
func (d *directory) budget() *budget {
	b := &budget{}
	for name, f := range d.settled {
		if !f.isDeferred && d.pending[name] == nil {
			b.used += f.cost
		}
	}
	return b
}

// readingOrder gives what room there is to the known manifests, then to small files.
func (d *directory) readingOrder(names []string) []string {
	size := func(name string) int64 {
		if found := d.pending[name].stat; found.exists() && !d.known[name] {
			return found.info.Size()
		}
		return 0
	}
	return slices.SortedFunc(slices.Values(names), func(a, b string) int { return cmp.Or(cmp.Compare(size(a), size(b)), cmp.Compare(a, b)) })
}

// load reads an entry, and takes its cost from the budget.
func (d *directory) load(name string, found stat, b *budget) (content, error) {
	switch {
	case !manifest.IsRead(name) || found.info.IsDir():
		return content{}, nil
	case found.broken == outOfSight:
		return content{document: &manifest.Document{Unexamined: true}}, nil
	case found.broken != "":
		return content{document: manifest.Unreadable(found.broken)}, nil
	case !found.info.Mode().IsRegular():
		return content{document: manifest.Unreadable("it is not a regular file")}, nil
	}
	size := found.info.Size()
	deferred := content{document: &manifest.Document{Unexamined: true}, cost: size, isDeferred: true}
	if size <= manifest.MaxSize && (!b.fits(size) || b.wasted > maxMemory) {
		return deferred, nil
	}
	file, err := d.root.Open(path.Join(d.path, name))
	if err != nil {
		return content{}, err
	}
	defer file.Close()
	var text []byte
	if size > manifest.MaxSize {
		text, err = findPodText(file, size)
	} else {
		text, err = io.ReadAll(io.LimitReader(file, manifest.MaxSize+1))
	}
	if err != nil {
		return content{}, fmt.Errorf("read %s: %w", path.Join(d.path, name), errors.Unwrap(err))
	}
	if size > manifest.MaxSize {
		return content{document: manifest.Oversize(text, size)}, nil
	}
	loaded := content{document: manifest.Decode(text)}
	if loaded.cost = size + decodedSize(loaded.document); !b.fits(loaded.cost) {
		deferred.cost, b.wasted = loaded.cost, b.wasted+loaded.cost
		return deferred, nil
	}
	if b.used += loaded.cost; loaded.document.IsPod() {
		loaded.digest = digest(loaded.document.Text)
	}
	return loaded, nil
}

// findPodText returns a part of an oversize file that resembles a pod, if one does.
// Its beginning alone could be a long comment.
func findPodText(file io.ReaderAt, size int64) ([]byte, error) {
	const overlap = 1 << 10
	part := make([]byte, largeFile)
	for offset := int64(0); ; offset += largeFile - overlap {
		read, err := file.ReadAt(part, offset)
		isLast := err != nil || size >= manifest.ReadLimit || offset >= size
		if isLast || manifest.ResemblesPod(part[:read]) || bytes.IndexByte(part[:read], 0) >= 0 {
			if errors.Is(err, io.EOF) {
				err = nil
			}
			return part[:read], err
		}
	}
}

// decodedSize estimates what a document holds besides its text. Many short values,
// or YAML aliases, make that far more than the file's size.
func decodedSize(document *manifest.Document) int64 {
	size := len(document.Namespace) + len(document.Name) + len(document.UID) + len(document.Rejection)
	if !document.IsPod() {
		return int64(size)
	}
	result := manifest.Examine("/", []manifest.File{{Name: document.Name + ".yaml", Document: document}})
	for i := range result.Pods {
		pod := &result.Pods[i]
		for _, flag := range pod.Flags {
			size += valueCost + len(flag.Name) + len(flag.Value)
		}
		for _, variable := range pod.Env {
			size += valueCost + len(variable.Name) + len(variable.Value)
		}
		for _, mount := range pod.Mounts {
			size += valueCost + len(mount.HostPath) + len(mount.MountPath)
		}
	}
	for i := range result.Symptoms {
		for _, evidence := range result.Symptoms[i].Evidence {
			size += 4*valueCost + len(evidence.Text)
		}
	}
	return int64(size)
}
