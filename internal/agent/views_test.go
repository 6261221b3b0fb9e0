package agent

import (
	"context"
	"testing"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/sinktest"
)

func TestARunThatWasGivenUpOnNoLongerChangesTheViews(t *testing.T) {
	v := newViews()
	// start runs a source, and returns a function that makes it publish a name.
	start := func(run context.Context) (publish func(name string)) {
		source := perRun(func(run context.Context) model.Source {
			inventory := v.inventory.publisher(run)
			return v.tapManifests(sourceFunc(func(_ context.Context, sink model.Sink) error {
				publish = func(name string) {
					sink.Emit(model.Manifests{Pods: []model.StaticPod{{Name: name}}})
					inventory(model.Inventory{Directory: name})
					sink.Status(model.SourceOK, "")
				}
				return nil
			}))
		})()
		if err := source.Run(run, &sinktest.Sink{}); err != nil {
			t.Fatal(err)
		}
		return publish
	}
	want := func(pod, inventory string) {
		t.Helper()
		if gotPod, got := v.staticPods()[0].Name, v.inventory.get().Directory; gotPod != pod || got != inventory {
			t.Errorf("the pod is %q and the inventory %q, want %q and %q", gotPod, got, pod, inventory)
		}
	}
	stuck, giveUp := context.WithCancel(t.Context())
	old := start(stuck)
	old("first")
	want("first", "first")
	giveUp()
	want("first", "")
	start(t.Context())("second")
	old("stale")
	want("second", "second")
}
