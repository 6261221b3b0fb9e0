package analyze

import (
	"hash/fnv"
	"io"
	"regexp"
	"time"

	"github.com/nodediag/nodediag/internal/analyze/cluster"
	"github.com/nodediag/nodediag/internal/analyze/layout"
	"github.com/nodediag/nodediag/internal/analyze/scan"
	"github.com/nodediag/nodediag/internal/analyze/timeline"
	"github.com/nodediag/nodediag/internal/analyze/walk"
	"github.com/nodediag/nodediag/internal/engine"
	"github.com/nodediag/nodediag/internal/logline"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/signature"
)

// objectReader is cluster.Read or cluster.ReadDescribed.
type objectReader func(io.Reader, *signature.Matcher, cluster.Sink) cluster.Result

func (r *fileReader) readObjects(file *walk.File, place layout.Place, text io.Reader, read objectReader) {
	sink := &objectSink{emit: r.addHit, path: file.Path, place: place, byNode: map[string]*timeline.Track{}}
	result := read(text, r.options.Matcher, sink)
	r.out.send(func(g *gathering) { g.timeline.Learn(&sink.inventory) })
	r.account(file, result.Objects > 0, scan.Result{
		Lines: int64(result.Lines), Tracks: sink.tracks, OfNode: true, Err: result.Err, Warnings: result.Unjudged,
	}, reasonOtherKind)
}

// readEtcdctl reads the state of etcd's members, which is taken to be from the end of the data.
func (r *fileReader) readEtcdctl(file *walk.File, place layout.Place, text io.Reader) {
	symptoms, err := cluster.ReadEtcdctl(text)
	place.Node, place.Shared = engine.Cluster, true
	track := &timeline.Track{Path: file.Path, Place: place, Role: timeline.Listing}
	if len(symptoms) > 0 {
		r.addHit(timeline.Hit{Track: track, Observation: model.Snapshot{Scope: "etcdctl/" + file.Path, Symptoms: symptoms}})
	}
	r.deliver(file, scan.Result{Tracks: []*timeline.Track{track}, OfNode: true, Err: err})
}

var talosNodeName = regexp.MustCompile(`(?m)^\s+nodename: *"?([\w.-]+)`)

// readTalosNodeName ties a Talos bundle's folder, which is named by address, to its node.
func (r *fileReader) readTalosNodeName(file *walk.File, place layout.Place, head []byte) {
	var result scan.Result
	if name := talosNodeName.FindSubmatch(head); name != nil {
		place.Node = string(name[1])
		result = scan.Result{Tracks: []*timeline.Track{{Path: file.Path, Place: place, Role: timeline.Objects}}, OfNode: true}
	}
	r.deliver(file, result)
}

// objectSink puts one file's objects on a track for each node.
type objectSink struct {
	emit      func(timeline.Hit)
	path      string
	place     layout.Place
	tracks    []*timeline.Track
	byNode    map[string]*timeline.Track
	inventory timeline.Inventory
	order     int
}

func (s *objectSink) Runs(namespace, pod, node string) {
	s.inventory.AddPod(timeline.Pod{Namespace: namespace, Name: pod}, node)
}

func (s *objectSink) Describes(node string, addresses []string, isWorker bool) {
	s.inventory.AddNode(node, addresses, isWorker)
}

func (s *objectSink) Seen(node string, at time.Time) {
	track := s.byNode[node]
	if track == nil {
		track = &timeline.Track{
			Path: s.path, Place: layout.Place{Root: s.place.Root, Whole: s.place.Whole, Node: node, Shared: true},
			Role: timeline.Objects, Kind: logline.Zoned,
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
	if _, isPeriod := observation.(model.Routine); isPeriod {
		s.Seen(stamp.Node, time.Time{})
	} else {
		s.Seen(stamp.Node, stamp.Time)
	}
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
