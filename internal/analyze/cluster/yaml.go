package cluster

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"sigs.k8s.io/yaml"
)

// decodeYAML cuts the text at document markers and at the entries of a top-level
// list, which kubectl and oc always start on a line of their own.
func decodeYAML(text *bufio.Reader, visit func(*object, int)) error {
	var piece []byte
	var first error
	start, number, indent := 1, 0, -1
	inList, atLineStart := true, true
	flush := func() {
		if len(piece) > MaxObject {
			first = cmp.Or(first, errTooLarge)
		} else if isWanted(piece) {
			var o object
			if err := o.tolerate(yaml.Unmarshal(piece, &o)); err != nil {
				first = cmp.Or(first, fmt.Errorf("the object at line %d: %w", start, err))
			}
			o.each(visit, start)
		}
		piece, start = piece[:0], number
	}
	for {
		line, err := text.ReadSlice('\n')
		from := len(piece)
		if content := bytes.TrimLeft(line, " "); atLineStart && len(bytes.TrimSpace(content)) > 0 && content[0] != '#' {
			number++
			depth := len(line) - len(content)
			isEntry := inList && bytes.HasPrefix(content, []byte("- ")) && (indent < 0 || depth == indent)
			switch {
			case isEntry:
				flush()
				indent = depth
				piece = append(append(piece, line[:depth]...), ' ')
				line, from = line[depth+1:], 0
			case bytes.HasPrefix(line, []byte("---")):
				flush()
				line, start, inList, indent = nil, number+1, true, -1
			case depth == 0:
				if indent >= 0 {
					flush()
				}
				inList, indent = string(bytes.TrimSpace(line)) == "items:", -1
			}
		} else if atLineStart {
			number++
		}
		if from <= MaxObject {
			piece = append(piece, line...)
		}
		if atLineStart = err == nil; err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			flush()
			return first
		}
	}
}

// isWanted spares decoding what cannot be of a kind that is read.
func isWanted(piece []byte) bool {
	version := apiVersion.FindSubmatch(piece)
	return (version == nil || !isCustom(string(version[1]))) && wantedKind.Match(piece)
}
