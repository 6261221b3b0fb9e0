package analyze

import (
	"hash/fnv"
	"io"
	"time"

	"github.com/nodediag/nodediag/internal/analyze/cluster"
	"github.com/nodediag/nodediag/internal/analyze/layout"
	"github.com/nodediag/nodediag/internal/analyze/scan"
	"github.com/nodediag/nodediag/internal/analyze/timeline"
	"github.com/nodediag/nodediag/internal/analyze/walk"
	"github.com/nodediag/nodediag/internal/logline"
	"github.com/nodediag/nodediag/internal/model"
)

func (r *fileReader) readObjects(file *walk.File, place layout.Place, text io.Reader) {
	sink := &objectSink{emit: r.addHit, path: file.Path, root: place.Root, byNode: map[string]*timeline.Track{}, pods: map[timeline.Pod]string{}}
	result := cluster.Read(text, r.options.Matcher, sink)
	r.out.send(func(g *gathering) {
		for pod, node := range sink.pods {
			g.timeline.SetNode(pod, node)
		}
	})
	r.account(file, result.Objects > 0, scan.Result{
		Lines: int64(result.Lines), Tracks: sink.tracks, OfNode: true, Err: result.Err, Warnings: result.Unjudged,
	}, reasonOtherKind)
}

// objectSink puts one file's objects on a track for each node.
type objectSink struct {
	emit       func(timeline.Hit)
	path, root string
	tracks     []*timeline.Track
	byNode     map[string]*timeline.Track
	pods       map[timeline.Pod]string
	order      int
}

func (s *objectSink) Runs(namespace, pod, node string) {
	s.pods[timeline.Pod{Namespace: namespace, Name: pod}] = node
}

func (s *objectSink) Seen(node string, at time.Time) {
	track := s.byNode[node]
	if track == nil {
		track = &timeline.Track{
			Path: s.path, Place: layout.Place{Root: s.root, Node: node, Shared: true}, Role: timeline.Objects, Kind: logline.Zoned,
		}
		s.byNode[node], s.tracks = track, append(s.tracks, track)
	}
	if reading := logline.At(at).Nanos; reading != 0 {
		if track.Last == 0 || reading < track.First {
			track.First = reading
		}
		track.Last = max(track.Last, reading)
	}
}

func (s *objectSink) Observe(observation model.Observation, line int) {
	stamp := observation.Origin()
	s.Seen(stamp.Node, stamp.Time)
	s.order++
	// must-gather saves a pod twice: alone, and in its namespace's list.
	digest := fnv.New64a()
	switch o := observation.(type) {
	case model.Symptom:
		_, _ = io.WriteString(digest, o.Evidence[0].Text)
	case model.Event:
		_, _ = io.WriteString(digest, o.Evidence.Text)
	}
	s.emit(timeline.Hit{
		Track: s.byNode[stamp.Node], Reading: logline.At(stamp.Time).Nanos, Line: line, Order: s.order,
		Digest: digest.Sum64(), Observation: observation,
	})
}
