package model

import "time"

// Earlier is the earlier of two times, or the one that is known.
func Earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// Later is the later of two times, or the one that is known.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
