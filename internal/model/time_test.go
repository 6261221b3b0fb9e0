package model

import (
	"testing"
	"time"
)

func TestAnUnknownTimeIsNeitherEarlierNorLater(t *testing.T) {
	var unknown time.Time
	first, second := time.Unix(1, 0), time.Unix(2, 0)
	for _, c := range []struct{ a, b, earlier, later time.Time }{
		{first, second, first, second},
		{second, first, first, second},
		{unknown, first, first, first},
		{first, unknown, first, first},
		{unknown, unknown, unknown, unknown},
	} {
		if earlier, later := Earlier(c.a, c.b), Later(c.a, c.b); !earlier.Equal(c.earlier) || !later.Equal(c.later) {
			t.Errorf("of %v and %v, %v is the earlier and %v the later", c.a, c.b, earlier, later)
		}
	}
}
