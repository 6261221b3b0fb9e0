package pipeline

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

// Exporters show a source's detail as they get it.
func TestASourcesDetailIsRedacted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, Config{}, spec("pods", func(context.Context, model.Sink) error {
			return errors.New("cannot reach https://admin:hunter2@example.com/")
		}))
		const want = "cannot reach https://admin:[redacted]@example.com/"
		if got := r.after(time.Hour, "SourceFailing:pods").Sources[0].Detail; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestWhatIsPublishedQuotesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var published atomic.Pointer[model.Report]
		r := start(t, Config{Publish: published.Store}, spec("pods", func(context.Context, model.Sink) error {
			return errors.New("the plugin says " + safetext.Quote("alice"))
		}))
		full, public := r.after(time.Hour, "SourceFailing:pods"), published.Load()
		for got, want := range map[string]string{
			full.Sources[0].Detail: "the plugin says alice", full.Findings[0].Summary: "The source pods is failing: the plugin says alice",
			public.Sources[0].Detail: "the plugin says [withheld]", public.Findings[0].Summary: "The source pods is failing: the plugin says [withheld]",
		} {
			if got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	})
}
