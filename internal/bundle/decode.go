package bundle

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/nodediag/nodediag/internal/model"
)

// maxIndex is far above the agent's largest report and history together.
const maxIndex = 64 << 20

// ErrNotBundle means that the input is something else.
var ErrNotBundle = errors.New("not a nodediag bundle")

// Account is what the agent knew when it wrote a bundle.
type Account struct {
	// Report has the findings, active and ended, and the events.
	model.Report
	// EtcdMembers is 0 if the bundle does not say.
	EtcdMembers int
}

// Decode takes a bundle, the same unzipped, or just its Index, and reads no
// further than the end of that member.
func Decode(r io.Reader) (Account, error) {
	member, err := findIndex(bufio.NewReader(r))
	if err != nil {
		return Account{}, err
	}
	first, err := decodeIndex(member)
	if err != nil {
		return Account{}, err
	}
	joined := first.Report
	for _, past := range first.History.Findings {
		isSame := func(f model.Finding) bool { return f.ID == past.ID && f.Since.Equal(past.Since) }
		if !past.Active() && !slices.ContainsFunc(first.Report.Findings, isSame) {
			joined.Findings = append(joined.Findings, past)
		}
	}
	if len(first.History.Events) > 0 {
		joined.Events = first.History.Events
	}
	return Account{joined, first.EtcdMembers}, nil
}

func findIndex(input *bufio.Reader) (io.Reader, error) {
	const gzipMagic = "\x1f\x8b"
	var unzipped io.Reader = input
	// Input that is too short or fails shows in the next read.
	switch start, _ := input.Peek(len(gzipMagic)); {
	case len(start) > 0 && start[0] == '{':
		return input, nil
	case string(start) == gzipMagic:
		reader, err := gzip.NewReader(input)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrNotBundle, err)
		}
		unzipped = reader
	}
	members := tar.NewReader(unzipped)
	header, err := members.Next()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotBundle, err)
	}
	if header.Name != Index {
		return nil, fmt.Errorf("%w: its first member is not %s", ErrNotBundle, Index)
	}
	return members, nil
}

func decodeIndex(member io.Reader) (index, error) {
	limited := &io.LimitedReader{R: member, N: maxIndex}
	var raw json.RawMessage
	if err := json.NewDecoder(limited).Decode(&raw); err != nil {
		if limited.N == 0 {
			return index{}, fmt.Errorf("%s is over the limit of %d MiB", indexName, maxIndex>>20)
		}
		return index{}, fmt.Errorf("%s is damaged: %w", indexName, err)
	}
	// Another version may give the other fields other types, so it is read first.
	var preamble struct {
		Version int `json:"bundle_version"`
	}
	if json.Unmarshal(raw, &preamble) != nil || preamble.Version == 0 {
		return index{}, fmt.Errorf("%w: it states no bundle_version", ErrNotBundle)
	}
	if preamble.Version != Version {
		return index{}, fmt.Errorf("the bundle has version %d and this nodediag reads version %d: use a newer nodediag", preamble.Version, Version)
	}
	var first index
	if err := json.Unmarshal(raw, &first); err != nil {
		return index{}, fmt.Errorf("%s is damaged: %w", indexName, err)
	}
	return first, nil
}
