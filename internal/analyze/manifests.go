package analyze

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/nodediag/nodediag/internal/analyze/cluster"
	"github.com/nodediag/nodediag/internal/analyze/layout"
	"github.com/nodediag/nodediag/internal/analyze/scan"
	"github.com/nodediag/nodediag/internal/analyze/timeline"
	"github.com/nodediag/nodediag/internal/analyze/walk"
	"github.com/nodediag/nodediag/internal/manifest"
	"github.com/nodediag/nodediag/internal/model"
)

// maxManifestBytes bounds the text of the manifests that are held until their
// directories are complete.
const maxManifestBytes = 32 << 20

// manifestDirectory is the files that would lie side by side before a kubelet.
type manifestDirectory struct {
	// path is where they were found.
	path  string
	place layout.Place
	// files is by name: an archive can hold a name twice, and the later one counts.
	files  map[string]manifestFile
	hasPod bool
}

type manifestFile struct {
	manifest.File
	path  string
	lines int
	// isPod is set if it declares a pod, and named if it was itself an argument.
	isPod, named bool
	// hasPodSpec is set if it has a pod's containers, whatever its kind.
	hasPodSpec bool
	// isOtherObject is set for an API object of another kind, with no containers at any depth.
	isOtherObject bool
}

// judges decides whether a file is meant for a kubelet. Outside a directory of
// manifests, what is no pod is so only if manifests are all that was given: beside
// logs, it is more likely some other attachment.
func (d *manifestDirectory) judges(file manifestFile, onlyManifests bool) bool {
	return d.place.ManifestDirectory != "" || file.isPod ||
		d.hasPod && strings.HasSuffix(d.path, "manifests") || onlyManifests && (d.hasPod || file.named && !file.isOtherObject)
}

var (
	staticPodPath = regexp.MustCompile(`(?m)^\s*"?staticPodPath"?:\s*["']?(/[^\s"',]*)`)
	// podSpec is a pod's own list of containers, and not that of a template.
	podSpec = regexp.MustCompile(`(?m)^apiVersion: v1\s*\n(?:.*\n)*?spec:\s*\n(?:[ #].*\n)*?  containers:`)
)

// readLooseManifest reads an object outside a static-pod directory.
func (r *fileReader) readLooseManifest(file *walk.File, place layout.Place, head []byte, text io.Reader) {
	if setting := staticPodPath.FindSubmatch(head); setting != nil {
		directory := path.Clean(string(setting[1]))
		r.out.send(func(g *gathering) { g.doubts.staticPodPaths[directory] = true })
	}
	r.watch(file, text, scan.LogLines|scan.Statuses|scan.Tables|scan.Processes, func(text io.Reader) {
		switch isPod := cluster.IsPod(head); {
		case !place.Parked || file.Depth == 0 || file.Depth == 1 && isPod:
			r.readManifest(file, place, text)
		case isPod:
			parked := doubtAbout(file, "a manifest in the kubelet's staticPodPath, which is not a usual one; analyse that directory alone")
			parked.parked = true
			r.skip(file, reasonParked)
			r.out.send(func(g *gathering) { g.doubt(parked) })
		default:
			r.skip(file, reasonOtherKind)
		}
	})
}

func (r *fileReader) readManifest(file *walk.File, place layout.Place, text io.Reader) {
	content, err := io.ReadAll(io.LimitReader(text, manifest.MaxSize+1))
	size := int64(len(content))
	if err == nil && size > manifest.MaxSize {
		var more int64
		more, err = io.Copy(io.Discard, io.LimitReader(text, manifest.ReadLimit))
		size += more
	}
	if err != nil {
		// Half a manifest would be judged broken, which the node's may not be.
		r.account(file, false, scan.Result{Err: err}, "")
		return
	}
	entry := manifestFile{
		File: manifest.File{Name: path.Base(file.Path), Size: size}, path: file.Path, lines: bytes.Count(content, []byte("\n")),
		isPod: cluster.IsPod(content), named: file.Depth == 0, hasPodSpec: podSpec.Match(content),
		isOtherObject: cluster.DeclaresKind(content) && bytes.Contains(content, []byte("metadata")) && !bytes.Contains(content, []byte("containers")),
	}
	if file.Path == walk.StdinName {
		entry.Name += ".yaml"
	}
	if size > manifest.MaxSize {
		entry.Document = manifest.Oversize(content, size)
	} else {
		entry.Document = manifest.Decode(content)
	}
	r.out.send(func(g *gathering) { g.addManifest(entry, place) })
}

func (g *gathering) addManifest(file manifestFile, place layout.Place) {
	const overhead = 256
	if g.manifestBytes += len(file.Document.Text) + overhead; g.manifestBytes > maxManifestBytes {
		if g.skip(file.path, "too many manifests"); file.isPod || place.ManifestDirectory != "" {
			g.warn(file.path, fmt.Sprintf("not examined: the manifests before it add up to %d MiB", maxManifestBytes>>20))
		}
		return
	}
	name := path.Dir(file.path)
	directory := g.directories[name]
	if directory == nil {
		place.Writer, place.Label = "", ""
		directory = &manifestDirectory{path: name, place: place, files: map[string]manifestFile{}}
		g.directories[name] = directory
	}
	directory.files[file.Name], directory.hasPod = file, directory.hasPod || file.isPod
}

func (g *gathering) examine(directory *manifestDirectory, onlyManifests bool) {
	var files []manifest.File
	for _, name := range slices.Sorted(maps.Keys(directory.files)) {
		switch file := directory.files[name]; {
		case !directory.judges(file, onlyManifests) && onlyManifests && file.named:
			g.input.Files++ // It is understood, and says nothing of a node.
		case !directory.judges(file, onlyManifests):
			if g.skip(file.path, reasonOtherKind); file.hasPodSpec {
				g.warn(file.path, "it has a pod's containers but not `kind: Pod`; analyse it alone to have it judged as a manifest")
			}
		case !manifest.IsRead(file.Name):
			g.skip(file.path, "a dotfile, which the kubelet ignores")
		default:
			if unchecked := file.Document.Unchecked(); unchecked != "" {
				g.warn(file.path, unchecked)
			}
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
	g.addTracks([]*timeline.Track{track}, true)
	g.timeline.Add(timeline.Hit{Track: track, Observation: model.Manifests{Pods: result.Pods}})
	g.timeline.Add(timeline.Hit{Track: track, Observation: model.Snapshot{Scope: "manifests/" + directory.path, Symptoms: result.Symptoms}})
}
