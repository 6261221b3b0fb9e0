package kube

import (
	"net/http"
	"time"
)

// RefusalLimit is how long a refusal must last to count. An API server that has just
// started refuses everyone until it has read the roles, and a new role binding takes a moment too.
const RefusalLimit = 30 * time.Second

// Health sums up what a Handler's Status has been told. It is not safe for concurrent use.
type Health struct {
	// Failure is why the watch has been out of date since FailedAt, or nil.
	Failure   error
	FailedAt  time.Time
	refusedAt time.Time
}

// Record takes the latest failure, or nil after a success.
func (h *Health) Record(err error) {
	if h.Failure == nil {
		h.FailedAt = time.Now()
	}
	h.Failure = err
	if code := StatusCode(err); code != http.StatusForbidden && code != http.StatusUnauthorized {
		h.refusedAt = time.Time{}
	} else if h.refusedAt.IsZero() {
		h.refusedAt = time.Now()
	}
}

// IsRefused reports whether access has been refused for RefusalLimit.
func (h *Health) IsRefused() bool {
	return !h.refusedAt.IsZero() && time.Since(h.refusedAt) >= RefusalLimit
}
