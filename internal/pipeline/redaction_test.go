package pipeline

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nodediag/nodediag/internal/observe"
)

// Exporters show a source's detail as they get it.
func TestASourcesDetailIsRedacted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, Config{}, spec("pods", func(context.Context, observe.Sink) error {
			return errors.New("cannot reach https://admin:hunter2@example.com/")
		}))
		const want = "cannot reach https://admin:[redacted]@example.com/"
		if got := r.after(time.Hour, "SourceFailing:pods").Sources[0].Detail; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
