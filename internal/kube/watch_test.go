package kube

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
)

type named struct{ Name string }

const changes = `{"type": "ADDED", "object": {"name": "a", "metadata": {"resourceVersion": "2"}}}
{"type": "DELETED", "object": {"name": "a", "metadata": {"resourceVersion": "3"}}}
{"type": "BOOKMARK", "object": {"metadata": {"resourceVersion": "8"}}}
{"type": "ERROR", "object": {"kind": "Status", "metadata": {}, "code": 410, "message": "too old"}}`

func TestDecodeChanges(t *testing.T) {
	var seen []string
	version, err := decodeChanges(strings.NewReader(changes), "1", Watcher[named]{
		Changed: func(n *named) { seen = append(seen, "+"+n.Name) },
		Deleted: func(n *named) { seen = append(seen, "-"+n.Name) },
	})
	if !slices.Equal(seen, []string{"+a", "-a"}) || version != "8" || StatusCode(fmt.Errorf("wrapped: %w", err)) != http.StatusGone {
		t.Errorf("saw %v up to version %q: %v", seen, version, err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(changes)
	f.Add(`{"kind": "List", "metadata": {"resourceVersion": "1"}, "items": [{"name": "a"}]}`)
	f.Fuzz(func(t *testing.T, body string) {
		ignore := func(*named) {}
		if version, err := decodeList(strings.NewReader(body), ignore); (version == "") == (err == nil) {
			t.Errorf("a list gave version %q and %v", version, err)
		}
		if version, _ := decodeChanges(strings.NewReader(body), "1", Watcher[named]{Changed: ignore, Deleted: ignore}); version == "" {
			t.Error("a watch lost its version")
		}
	})
}
