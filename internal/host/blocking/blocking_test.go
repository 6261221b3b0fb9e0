package blocking

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestAStuckCallIsWaitedForOnceAndNotRepeatedUntilItReturns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var gate Gate
		calls, answer, start := 0, make(chan struct{}), time.Now()
		read := func() (int, error) {
			<-answer
			calls++
			return calls, nil
		}
		for range 3 {
			if got, err := Call(&gate, time.Second, read); got != 0 || !errors.Is(err, ErrNoAnswer) {
				t.Errorf("got %d, %v", got, err)
			}
		}
		if waited := time.Since(start); waited != time.Second {
			t.Errorf("it waited %s", waited)
		}
		close(answer)
		synctest.Wait()
		if got, err := Call(&gate, time.Second, read); got != 2 || err != nil {
			t.Errorf("got %d, %v, want the answer of a second call", got, err)
		}
	})
}

func TestAPanicIsAnErrorAndOpensTheGate(t *testing.T) {
	var gate Gate
	for range 2 {
		if err := Do(&gate, time.Hour, func() error { panic("boom") }); err == nil || err.Error() != "it panicked: boom" {
			t.Errorf("got %v", err)
		}
	}
}
