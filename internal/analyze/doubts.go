package analyze

import (
	"hash/maphash"
	"path"
	"strings"

	"github.com/nodediag/nodediag/internal/analyze/layout"
)

// maxDoubtBytes bounds the doubts that wait. Further ones are settled at once, by
// what is known so far.
const maxDoubtBytes = 32 << 20

// A doubt is input that was not judged and may have held a fault. Whether it
// could depends on what else is in the input, so it waits until all has been read.
type doubt struct {
	path, reason string
	// place and depth are as in walk.File.
	place string
	depth int
	// target is where it leads, if it is a link.
	target string
	// parked marks a manifest outside the usual directories of static pods.
	parked bool
}

// doubts decides which skipped input makes an analysis incomplete.
type doubts struct {
	waiting []doubt
	bytes   int
	// present has a hash of the place of every file and directory in the input.
	present map[uint64]struct{}
	seed    maphash.Seed
	// hosts are the roots of copied host trees.
	hosts map[string]bool
	// staticPodPaths are the directories that a kubelet's configuration names.
	staticPodPaths map[string]bool
}

func newDoubts() *doubts {
	return &doubts{present: map[uint64]struct{}{}, seed: maphash.MakeSeed(), hosts: map[string]bool{}, staticPodPaths: map[string]bool{}}
}

// note records that a file is in the input, whether it can be read or not.
func (d *doubts) note(file string, depth int, place layout.Place) {
	if place.OfHost {
		d.hosts[place.Root] = true
	}
	for ; depth >= 0 && !d.has(file); depth-- {
		d.present[maphash.String(d.seed, file)] = struct{}{}
		file = path.Dir(file)
	}
}

func (d *doubts) has(file string) bool {
	_, ok := d.present[maphash.String(d.seed, file)]
	return ok
}

func (g *gathering) doubt(one doubt) {
	const overhead = 96
	d := g.doubts
	if d.bytes += len(one.path) + len(one.place) + len(one.target) + overhead; d.bytes <= maxDoubtBytes {
		d.waiting = append(d.waiting, one)
	} else if d.stands(one) {
		g.warn(one.path, one.reason)
	}
}

func (g *gathering) settleDoubts() {
	for _, one := range g.doubts.waiting {
		if g.doubts.stands(one) {
			g.warn(one.path, one.reason)
		}
	}
}

// stands reports whether the input could have held a fault that nothing else shows.
func (d *doubts) stands(one doubt) bool {
	switch {
	case one.parked:
		return d.onHost(path.Dir(one.place), func(directory string) bool { return d.staticPodPaths[directory] })
	case layout.IsAmongManifests(one.place):
		// Here a second name for a file is itself a fault.
		return true
	case layout.IsUnrelated(one.place), one.depth > 0 && d.onHost(one.place, layout.IsSystemPath):
		return false
	case one.target == "":
		return true
	}
	return one.target != "/dev/null" && !d.leadsIntoInput(one)
}

// onHost reports whether a file is in a copied host tree, and test is true of the
// path that it had on the host.
func (d *doubts) onHost(file string, test func(string) bool) bool {
	for end := strings.LastIndexByte(file, '/'); end >= 0; end = strings.LastIndexByte(file[:end], '/') {
		if d.hosts[file[:end]] {
			return test(file[end:])
		}
	}
	return false
}

// leadsIntoInput reports whether a link's target is accounted for under its own
// name. In a copy of a host, an absolute target starts at a directory above the link.
func (d *doubts) leadsIntoInput(link doubt) bool {
	if !path.IsAbs(link.target) {
		return d.has(path.Join(path.Dir(link.place), link.target))
	}
	for end := len(link.place); end > 0; {
		end = max(strings.LastIndexByte(link.place[:end], '/'), 0)
		if target := link.place[:end] + path.Clean(link.target); target != link.place && d.has(target) {
			return true
		}
	}
	return false
}
