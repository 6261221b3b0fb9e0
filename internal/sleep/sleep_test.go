package sleep

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestPausesThatBeginApartEndTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		want := time.Now().Add(2 * time.Second)
		for range 5 {
			time.Sleep(40 * time.Millisecond)
			if got := time.Now().Add(Aligned(2 * time.Second)); !got.Equal(want) {
				t.Errorf("got %s, want %s", got, want)
			}
		}
		if got := Aligned(time.Millisecond); got != time.Millisecond {
			t.Errorf("a short pause became %s", got)
		}
	})
}
