package delivery

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/sirupsen/logrus/hooks/test"
)

func TestAnOutageIsCountedAndLoggedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		logger, log := test.NewNullLogger()
		tracker := NewTracker("there", logger)
		pause := func() time.Duration {
			began := time.Now()
			tracker.Pause(t.Context())
			return time.Since(began)
		}
		for range 100 {
			tracker.Record(errors.New("refused"))
		}
		if got := pause(); got < maxPause/2 || got > maxPause || tracker.Status().Failure != "refused" {
			t.Errorf("paused for %s with %+v", got, tracker.Status())
		}
		tracker.Record(nil)
		tracker.Drop(2)
		if got, want := tracker.Status(), (model.Delivery{Target: "there", Attempts: 101, Failures: 100, Dropped: 2}); got != want || pause() > minPause {
			t.Errorf("got %+v", got)
		}
		if lines := len(log.AllEntries()); lines != 2 {
			t.Errorf("logged %d lines", lines)
		}
	})
}
