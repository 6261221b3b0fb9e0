package staticpod

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/host/blocking"
	"github.com/nodediag/nodediag/internal/host/hostfs"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/sinktest"
)

// stuckSink holds up a run at its first snapshot, which comes just before it saves.
type stuckSink struct {
	sinktest.Sink
	stuck   func()
	release chan struct{}
}

func (s *stuckSink) Emit(o model.Observation) {
	if _, ok := o.(model.Snapshot); ok {
		s.stuck()
		<-s.release
	}
}

func TestARunThatWasGivenUpOnDoesNotSaveOverItsSuccessor(t *testing.T) {
	n := newNode(t)
	n.write("etcd.yaml", podText("etcd"))
	old := n.config
	old.Host = host.New(host.Config{Root: hostfs.Root(n.root)})
	ctx, giveUp := context.WithCancel(t.Context())
	sink, returned := &stuckSink{stuck: giveUp, release: make(chan struct{})}, make(chan error)
	go func() { returned <- New(old).Run(ctx, sink) }()
	<-ctx.Done()

	n.write("web.yaml", podText("web"))
	n.start()
	read := func() string {
		content, err := os.ReadFile(n.source.store.historyPath())
		n.must(err)
		return string(content)
	}
	want := read()
	close(sink.release)
	n.must(<-returned)
	if got := read(); got != want || !strings.Contains(got, "web.yaml") {
		t.Errorf("the history is now %s", got)
	}
}

func TestASuccessorWaitsForAWriteThatHangs(t *testing.T) {
	n := newNode(t)
	n.config.StateDisk = &blocking.Gate{}
	n.write("etcd.yaml", podText("etcd"))
	mend := n.jam(n.config.StateDisk)
	n.start()
	if _, err := os.Stat(n.source.store.historyPath()); !hostfs.IsMissing(err) {
		t.Errorf("it wrote beside the other write: %v", err)
	}
	mend()
	n.pass(time.Minute)
	_, err := os.Stat(n.source.store.historyPath())
	n.must(err)
}
