package timeline

import (
	"cmp"
	"net/netip"
	"path"
	"strings"

	"github.com/nodediag/nodediag/internal/analyze/layout"
	"github.com/nodediag/nodediag/internal/engine"
	"github.com/nodediag/nodediag/internal/model"
)

// UnknownNode is the node of files that name none.
const UnknownNode = "unknown"

// nameSets maps a key to the different names seen under it.
type nameSets map[string]map[string]bool

func (s nameSets) add(key, name string) {
	if s[key] == nil {
		s[key] = map[string]bool{}
	}
	s[key][name] = true
}

// only is the name under key, or empty if there are none or several.
func (s nameSets) only(key string) string {
	if len(s[key]) == 1 {
		for name := range s[key] {
			return name
		}
	}
	return ""
}

// nameNodes puts every track on a node. One machine must get one name however
// its files call it, or causes would not link; two must never share one.
func nameNodes(tracks []*Track, inventory *Inventory) {
	for _, track := range tracks {
		track.Host, track.Named = strings.ToLower(track.Host), strings.ToLower(track.Named)
		if track.Host == "localhost" || track.Host == "localhost.localdomain" {
			track.Host = ""
		}
		pod := track.Place.Container
		track.node = strings.ToLower(cmp.Or(inventory.podNodes[Pod{pod.Namespace, pod.Pod}], layout.NodeOfPod(pod), track.Place.Node))
	}
	nameByHost(tracks)
	useFullNames(tracks)
	nameByFileName(tracks)
	nameByHostTree(tracks)
	nameByNeighbours(tracks)
	isNode := func(name string) bool {
		_, described := inventory.workers[name]
		return described
	}
	for _, track := range tracks {
		if !isNode(track.node) {
			track.node = cmp.Or(inventory.addresses[track.node], track.node)
		}
	}
}

// nameByHost names the tracks whose lines say where they are from.
func nameByHost(tracks []*Track) {
	hostsOfFile := nameSets{}
	for _, track := range tracks {
		if track.Host != "" {
			hostsOfFile.add(track.Path, track.Host)
		}
	}
	// In a node's own directory, further hosts are its earlier names. A file of
	// several hosts that are all others is not that node's, wherever it lies.
	ownFile := map[string]bool{}
	for _, track := range tracks {
		if len(hostsOfFile[track.Path]) <= 1 || shortName(track.Host) == shortName(track.node) {
			ownFile[track.Path] = true
		}
	}
	for _, track := range tracks {
		if track.Host == "" {
			track.Host = hostsOfFile.only(track.Path)
		} else if !ownFile[track.Path] {
			track.node = ""
		}
		if track.node == "" && track.Host == "" && track.Place.Writer != model.Etcd {
			track.node = track.Named
		}
	}
	aliases := findAliases(tracks)
	for _, track := range tracks {
		if track.node == "" && track.Host != "" {
			track.node = cmp.Or(aliases[track.Host], track.Host)
		}
	}
}

// findAliases maps a host to the node name that other files use for it: the name
// of its directory, the one that its kubelet gives, or the only one beside it.
func findAliases(tracks []*Track) map[string]string {
	hostsOfRoot, nodesOfRoot, claims := nameSets{}, nameSets{}, nameSets{}
	isHost, isNode := map[string]bool{}, map[string]bool{}
	for _, track := range tracks {
		isHost[shortName(track.Host)], isNode[track.node] = true, true
		if track.Host != "" {
			hostsOfRoot.add(track.Place.Root, track.Host)
		} else if track.node != "" && !track.Place.Shared {
			nodesOfRoot.add(track.Place.Root, track.node)
		}
	}
	for _, track := range tracks {
		name := cmp.Or(track.node, track.Named)
		if name == "" && hostsOfRoot.only(track.Place.Root) != "" {
			if beside := nodesOfRoot.only(track.Place.Root); !areNumberedAlike(track.Host, beside) {
				name = beside
			}
		}
		if track.Host != "" && name != "" {
			claims.add(track.Host, name)
		}
	}
	claimants := nameSets{}
	for host := range claims {
		claimants.add(claims.only(host), host)
	}
	aliases := map[string]string{}
	for name := range claimants {
		if host := claimants.only(name); name != "" && host != "" && isNode[name] && !isHost[shortName(name)] {
			aliases[host] = name
		}
	}
	return aliases
}

// areNumberedAlike recognises master-0 and master-1, which are two machines.
func areNumberedAlike(a, b string) bool {
	const digits = "0123456789-"
	a, b = shortName(a), shortName(b)
	return a != b && strings.TrimRight(a, digits) == strings.TrimRight(b, digits)
}

func shortName(name string) string {
	if _, err := netip.ParseAddr(name); err == nil {
		return name
	}
	short, _, _ := strings.Cut(name, ".")
	return short
}

// useFullNames turns a short name into the one full name that starts with it.
func useFullNames(tracks []*Track) {
	full := nameSets{}
	for _, track := range tracks {
		if short := shortName(track.node); short != track.node {
			full.add(short, track.node)
		}
	}
	for _, track := range tracks {
		track.node = cmp.Or(full.only(track.node), track.node)
	}
}

// nameByFileName looks for a node in the names of pods and files, and tells the
// logs of several members apart when they lie in one directory.
func nameByFileName(tracks []*Track) {
	known := map[string]string{}
	guesses := nameSets{}
	guess := func(track *Track) string { return cmp.Or(track.Named, layout.NodeOfLabel(track.Place.Label)) }
	kind := func(track *Track) string { return track.Place.Root + "\x00" + string(track.Place.Writer) }
	for _, track := range tracks {
		if track.node != "" && track.node != engine.Cluster {
			known[shortName(track.node)], known[track.node] = track.node, track.node
		} else if name := guess(track); name != "" {
			guesses.add(kind(track), name)
		}
	}
	for _, track := range tracks {
		if track.node != "" {
			continue
		}
		track.node = cmp.Or(known[track.Named], findName(known, track.Place.Label))
		if pod := track.Place.Container; track.node == "" && (pod.IsStatic() || pod.Component() == model.Platform) {
			track.node = findName(known, pod.Pod)
		}
		if track.node == "" && len(guesses[kind(track)]) > 1 {
			track.node = guess(track)
		}
	}
}

// findName returns the longest known name at either end of text.
func findName(known map[string]string, text string) string {
	text = strings.ToLower(text)
	best := ""
	consider := func(name string) {
		if known[name] != "" && len(name) > len(best) {
			best = name
		}
	}
	consider(text)
	for i := range len(text) {
		if text[i] == '-' || text[i] == '_' || text[i] == '.' {
			consider(text[:i])
			consider(text[i+1:])
		}
	}
	return known[best]
}

// nameByHostTree gives the nameless files of a copied host the name that most of
// its named tracks have. The others are its name at first boot, and other nodes' pods.
func nameByHostTree(tracks []*Track) {
	type ballot struct{ root, node string }
	votes, voters := map[ballot]int{}, map[string]int{}
	for _, track := range tracks {
		if track.Place.OfHost && track.node != "" && track.Role == Log {
			votes[ballot{track.Place.Root, track.node}]++
			voters[track.Place.Root]++
		}
	}
	winners := map[string]string{}
	for each, count := range votes {
		if 2*count > voters[each.root] {
			winners[each.root] = each.node
		}
	}
	renamedAt := map[string]int{}
	for _, track := range tracks {
		if _, known := renamedAt[track.Path]; !known && track.Host != "" && track.node == winners[track.Place.Root] {
			renamedAt[track.Path] = track.FirstLine
		}
	}
	earlierNames := map[ballot]bool{}
	for _, track := range tracks {
		// A host whose lines all come before the winner's is the name in its image.
		if track.Place.OfHost && track.LastLine < renamedAt[track.Path] {
			earlierNames[ballot{track.Place.Root, track.node}] = true
		}
	}
	for _, track := range tracks {
		if track.Place.OfHost && (track.node == "" || earlierNames[ballot{track.Place.Root, track.node}]) {
			track.node = winners[track.Place.Root]
		}
	}
}

// nameByNeighbours gives a nameless track the one name in its directory, or else
// in the nearest directory above that has any. Directories that are named like
// nodes, or hold the same kind of log side by side, are one node's each.
func nameByNeighbours(tracks []*Track) {
	within, below, twins, members := nameSets{}, nameSets{}, nameSets{}, nameSets{}
	kind := func(track *Track) string {
		return path.Dir(track.Place.Root) + "\x00" + cmp.Or(string(track.Place.Writer), track.Place.ManifestDirectory, track.Place.Label)
	}
	known := map[string]string{}
	for _, track := range tracks {
		root := track.Place.Root
		twins.add(kind(track), root)
		if track.node == "" && track.Named != "" {
			members.add(root, track.Named)
		}
		if track.node == "" || track.node == engine.Cluster {
			continue
		}
		known[shortName(track.node)], known[track.node] = track.node, track.node
		within.add(root, track.node)
		for _, directory := range ancestors(root) {
			below.add(directory, track.node)
		}
	}
	// A folder is a node's, whatever it is called, if it lies beside one that holds one
	// node and neither is named after its content.
	holdsNodes := map[string]bool{}
	for directory := range below {
		if below.only(directory) != "" && !layout.IsNamedByContent(path.Base(directory)) {
			holdsNodes[path.Dir(directory)] = true
		}
	}
	isBesideNode := func(directory string) bool {
		_, err := netip.ParseAddr(path.Base(directory))
		return err == nil || holdsNodes[path.Dir(directory)] && !layout.IsNamedByContent(path.Base(directory))
	}
	separate := map[string]bool{}
	for _, track := range tracks {
		if len(twins[kind(track)]) > 1 && !track.Place.Shared {
			separate[track.Place.Root] = true
		}
	}
	for _, track := range tracks {
		if track.node != "" {
			continue
		}
		root := track.Place.Root
		name := cmp.Or(within.only(root), known[strings.ToLower(path.Base(root))])
		for _, directory := range ancestors(root) {
			if name != "" || len(below[directory]) > 0 {
				name = cmp.Or(name, below.only(directory))
				break
			}
			if separate[directory] || layout.NodeOfLabel(path.Base(directory)) != "" || !track.Place.Shared && isBesideNode(directory) {
				name = cmp.Or(members.only(directory), path.Base(directory))
			}
		}
		track.node = cmp.Or(name, members.only(root), UnknownNode)
	}
}

// ancestors lists a directory and those above it, nearest first.
func ancestors(directory string) []string {
	list := []string{directory}
	for parent := path.Dir(directory); parent != directory; directory, parent = parent, path.Dir(parent) {
		list = append(list, parent)
	}
	return list
}
