package manifest

import (
	"bytes"
	"fmt"

	"go.yaml.in/yaml/v3"
)

const (
	// ReadLimit is the size from which the kubelet rejects a file.
	ReadLimit = 10 << 20
	// MaxSize is the largest file that is decoded. The largest real manifests
	// have some 50 KiB.
	MaxSize = 1 << 20
	// maxValues bounds the decoder's memory, which grows with the number of
	// values and not with their size.
	maxValues = 40_000
)

// Oversize stands for a file of more than MaxSize bytes, given its beginning.
func Oversize(beginning []byte, size int64) *Document {
	switch {
	case size >= ReadLimit:
		return &Document{Rejection: "it reaches the kubelet's size limit of 10 MiB", foreign: !ResemblesPod(beginning)}
	case !ResemblesPod(beginning):
		return &Document{Rejection: "it is not a pod manifest", foreign: true}
	}
	return &Document{Unexamined: true}
}

// Unchecked says what part of the file was not judged, and why. It is empty if all was.
func (d *Document) Unchecked() string {
	switch {
	case d.Unexamined:
		return fmt.Sprintf("not examined, as it is over the limit of %d MiB or %d values; the kubelet may run it", MaxSize>>20, maxValues)
	case d.commands.uncheckedFrom > 0:
		return fmt.Sprintf("the shell script cannot be parsed at line %d, and is not checked from there on", d.commands.uncheckedFrom)
	}
	return ""
}

// countValues is an upper estimate, made without parsing.
func countValues(content []byte) (count int) {
	for _, mark := range []string{",", ":", "- ", "-\n", "? ", "[", "{"} {
		count += bytes.Count(content, []byte(mark))
	}
	return count
}

// expandsTooFar reports whether YAML aliases multiply the text beyond MaxSize. The
// decoder limits how many values they yield, but not how large those are.
func expandsTooFar(content []byte) bool {
	var root yaml.Node
	if !bytes.Contains(content, []byte("*")) || !bytes.Contains(content, []byte("&")) || yaml.Unmarshal(content, &root) != nil {
		return false
	}
	sizes := map[*yaml.Node]int{}
	var measure func(*yaml.Node) int
	measure = func(node *yaml.Node) int {
		size := len(node.Value) + sizes[node.Alias] // an anchor always comes before its aliases
		for _, child := range node.Content {
			size = min(size+measure(child), MaxSize+1)
		}
		if node.Anchor != "" {
			sizes[node] = size
		}
		return size
	}
	return measure(&root) > MaxSize
}
