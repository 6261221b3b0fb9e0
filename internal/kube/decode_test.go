package kube

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
)

var decodeName = decoderFor(func(o *struct{ Name string }) string { return o.Name })

const changes = `{"type": "ADDED", "object": {"name": "a", "metadata": {"resourceVersion": "2"}}}
{"type": "DELETED", "object": {"name": "a", "metadata": {"resourceVersion": "3"}}}
{"type": "BOOKMARK", "object": {"metadata": {"resourceVersion": "8"}}}
{"type": "ERROR", "object": {"kind": "Status", "metadata": {}, "code": 410, "message": "too old"}}`

func decodeEvents(body string) (seen []string, _ error) {
	events := newEventDecoder(strings.NewReader(body), decodeName)
	for {
		kind, o, err := events.next()
		if err != nil {
			return seen, err
		}
		seen = append(seen, fmt.Sprintf("%s %s@%s", kind, o.value, o.ResourceVersion))
	}
}

func TestDecodeEvents(t *testing.T) {
	seen, err := decodeEvents(changes)
	if !slices.Equal(seen, []string{"ADDED a@2", "DELETED a@3", "BOOKMARK @8"}) || StatusCode(err) != http.StatusGone {
		t.Errorf("saw %q: %v", seen, err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(changes)
	f.Add(`{"kind": "List", "metadata": {"resourceVersion": "1"}, "items": [{"name": "a"}]}`)
	f.Fuzz(func(t *testing.T, body string) {
		if list, err := decodeList(strings.NewReader(body), decodeName); err == nil && list.ResourceVersion == "" {
			t.Error("a list has no version")
		}
		if seen, _ := decodeEvents(body); len(seen) > strings.Count(body, "{") {
			t.Errorf("made up events: %q", seen)
		}
	})
}
