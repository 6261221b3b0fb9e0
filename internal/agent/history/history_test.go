package history

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nodediag/nodediag/internal/rules"

	"github.com/nodediag/nodediag/internal/engine"
	"github.com/nodediag/nodediag/internal/host/blocking"
)

func fixture(t testing.TB) []byte {
	t.Helper()
	content, err := os.ReadFile("testdata/v1.json")
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func storeWith(t *testing.T, content []byte) *Store {
	t.Helper()
	store := NewStore(t.TempDir())
	if err := os.WriteFile(store.Path(), content, 0o600); err != nil {
		t.Fatal(err)
	}
	return store
}

// The fixture is what an agent saved on the lab node during a fault.
func TestVersion1OpensWhole(t *testing.T) {
	engine := engine.New(engine.Config{Catalog: rules.Default().Catalog, Node: "lab-node"})
	var state State
	err := storeWith(t, fixture(t)).Load(func(loaded State) error {
		state = loaded
		return engine.Restore(state.Diagnosis)
	})
	if err != nil {
		t.Fatal(err)
	}
	if first := engine.Report(state.SavedAt).Findings[0]; first.Problem != "StaticPodBadCommand" || state.Positions["journal"] == "" {
		t.Errorf("the first finding is %+v, and the positions are %v", first, state.Positions)
	}
	if again, err := engine.Save(); err != nil || !bytes.Equal(again, state.Diagnosis) {
		t.Errorf("saving it again gives %d bytes, not the same %d: %v", len(again), len(state.Diagnosis), err)
	}
}

func TestAnUnreadableFileIsKeptAndTheCauseNamed(t *testing.T) {
	good := fixture(t)
	for name, c := range map[string]struct {
		content []byte
		want    string
	}{
		"empty":     {nil, "damaged"},
		"truncated": {good[:len(good)/2], "damaged"},
		"zeroed":    {make([]byte, len(good)), "damaged"},
		"altered":   {bytes.Replace(good, []byte("etcd"), []byte("etce"), 1), "checksum"},
		"newer":     {[]byte(`{"version":2}`), "format version 2"},
	} {
		store := storeWith(t, c.content)
		err := store.Load(func(State) error { t.Errorf("%s: it was restored", name); return nil })
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
		if err := store.Save(State{Positions: map[string]string{"journal": "<1>"}}); err != nil {
			t.Fatal(err)
		}
		var position string
		if err := store.Load(func(s State) error { position = s.Positions["journal"]; return nil }); err != nil || position != "<1>" {
			t.Errorf("%s: the next history gives %q, %v", name, position, err)
		}
		if kept, _ := os.ReadFile(store.Path() + ".unreadable"); !bytes.Equal(kept, c.content) {
			t.Errorf("%s: it was not kept", name)
		}
	}
}

func TestNoFileIsNoError(t *testing.T) {
	if err := NewStore(filepath.Join(t.TempDir(), "new")).Load(func(State) error { panic("nothing to restore") }); err != nil {
		t.Error(err)
	}
}

func TestAFileThatCameTooLateIsNotOverwritten(t *testing.T) {
	store := storeWith(t, fixture(t))
	// An earlier read holds the gate, as one of a dead disk would.
	_ = blocking.Do(&store.reading, 0, func() error { <-t.Context().Done(); return nil })
	if err := store.Load(func(State) error { panic("nothing was read") }); !errors.Is(err, blocking.ErrNoAnswer) {
		t.Errorf("got %v", err)
	}
	for range 2 {
		if err := store.Save(State{}); err != nil {
			t.Fatal(err)
		}
	}
	if kept, _ := os.ReadFile(store.Path() + ".unreadable"); !bytes.Equal(kept, fixture(t)) {
		t.Error("it was not kept")
	}
}

func TestAFileThatIsSetAsideReplacesNoEarlierOne(t *testing.T) {
	dir := t.TempDir()
	suffixes := []string{".unreadable", ".unreadable.2", ".unreadable.3"}
	for _, suffix := range suffixes {
		store := NewStore(dir)
		if err := os.WriteFile(store.Path(), []byte(suffix), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := store.Load(nil); err == nil || !strings.Contains(err.Error(), fileName+suffix+":") {
			t.Errorf("the error is %v, want it to name %s", err, suffix)
		}
	}
	for _, suffix := range suffixes {
		if kept, err := os.ReadFile(filepath.Join(dir, fileName+suffix)); string(kept) != suffix {
			t.Errorf("%s holds %q, %v", suffix, kept, err)
		}
	}
}
