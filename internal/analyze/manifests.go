package analyze

import (
	"bytes"
	"cmp"
	"io"
	"path"
	"slices"

	"github.com/nodediag/nodediag/internal/analyze/cluster"
	"github.com/nodediag/nodediag/internal/analyze/layout"
	"github.com/nodediag/nodediag/internal/analyze/timeline"
	"github.com/nodediag/nodediag/internal/analyze/walk"
	"github.com/nodediag/nodediag/internal/manifest"
	"github.com/nodediag/nodediag/internal/observe"
)

// maxManifestBytes bounds the text of the manifests that are held until their
// directories are complete.
const maxManifestBytes = 32 << 20

// manifestDirectory is the files that would lie side by side before a kubelet.
type manifestDirectory struct {
	// path is where they were found.
	path  string
	place layout.Place
	files []manifestFile
	// certain is set once one of them is known to be meant for a kubelet.
	certain bool
}

type manifestFile struct {
	manifest.File
	path  string
	lines int
}

// readLooseManifest reads an object outside a static-pod directory. One that was
// named is judged whatever it is, as a check before it is put in place. Any
// other counts only if its directory turns out to hold a pod.
func (r *fileReader) readLooseManifest(file *walk.File, place layout.Place, head []byte, text io.Reader) {
	isPod := cluster.IsPod(head)
	switch {
	case !place.Parked || file.Depth == 0 || file.Depth == 1 && isPod:
		r.readManifest(file, place, text, isPod || file.Depth == 0)
	case isPod:
		r.Skip(file.Path, reasonParked)
	default:
		r.Skip(file.Path, reasonOtherKind)
	}
}

func (r *fileReader) readManifest(file *walk.File, place layout.Place, text io.Reader, certain bool) {
	content, err := io.ReadAll(io.LimitReader(text, manifest.MaxSize+1))
	size := int64(len(content))
	if err == nil && size > manifest.MaxSize {
		var more int64
		more, err = io.Copy(io.Discard, io.LimitReader(text, manifest.ReadLimit))
		size += more
	}
	if err != nil {
		// Half a manifest would be judged broken, which the node's may not be.
		r.Damaged(file.Path, err)
		r.Skip(file.Path, err.Error())
		return
	}
	entry := manifestFile{File: manifest.File{Name: path.Base(file.Path), Size: size}, path: file.Path, lines: bytes.Count(content, []byte("\n"))}
	if file.Path == walk.StdinName {
		entry.Name += ".yaml"
	}
	if size > manifest.MaxSize {
		entry.Document = manifest.Oversize(content, size)
	} else {
		entry.Document = manifest.Decode(content)
	}
	r.out.send(func(g *gathering) { g.addManifest(entry, place, certain) })
}

func (g *gathering) addManifest(file manifestFile, place layout.Place, certain bool) {
	const overhead = 256
	if g.manifestBytes += len(file.Document.Text) + overhead; g.manifestBytes > maxManifestBytes {
		g.skip(file.path, "too many manifests")
		return
	}
	name := path.Dir(file.path)
	directory := g.directories[name]
	if directory == nil {
		place.Writer, place.Label = "", ""
		directory = &manifestDirectory{path: name, place: place}
		g.directories[name] = directory
	}
	// An archive can hold a name twice, and the later one counts.
	directory.files = slices.DeleteFunc(directory.files, func(other manifestFile) bool { return other.Name == file.Name })
	directory.files, directory.certain = append(directory.files, file), directory.certain || certain
}

func (g *gathering) examine(directory *manifestDirectory) {
	var files []manifest.File
	for _, file := range directory.files {
		switch {
		case !directory.certain:
			g.skip(file.path, reasonOtherKind)
		case !manifest.IsRead(file.Name):
			g.skip(file.path, "a dotfile, which the kubelet ignores")
		default:
			files = append(files, file.File)
			g.input.Files++
			g.input.Lines += int64(file.lines)
		}
	}
	if len(files) == 0 {
		return
	}
	result := manifest.Examine(cmp.Or(directory.place.ManifestDirectory, directory.path), files)
	track := &timeline.Track{Path: directory.path, Place: directory.place, Role: timeline.Manifests}
	g.timeline.AddTrack(track)
	g.timeline.Add(timeline.Hit{Track: track, Observation: observe.Manifests{Pods: result.Pods}})
	g.timeline.Add(timeline.Hit{Track: track, Observation: observe.Snapshot{Scope: "manifests/" + directory.path, Symptoms: result.Symptoms}})
}
