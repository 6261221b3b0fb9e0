package staticpod

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	historyVersion = 1
	// maxCheckpointPods keeps the checkpoint small beside the findings.
	maxCheckpointPods = 128
)

var errNewerHistory = errors.New("it was written by a newer release, and is left as it is")

func decodeHistory(content []byte) (*history, error) {
	h := &history{restored: true, dirty: true}
	var header struct {
		Version int `json:"version"`
	}
	if json.Unmarshal(content, &header) == nil && header.Version > historyVersion {
		return nil, errNewerHistory
	}
	if err := json.Unmarshal(content, h); err != nil {
		return nil, fmt.Errorf("it is corrupt: %w", err)
	}
	if h.Version != historyVersion || h.Pods == nil {
		return nil, errors.New("it is corrupt: it has no version or no pods")
	}
	for key, r := range h.Pods {
		if r == nil || len(r.Versions) == 0 || key != podKey(r.pod()) || strings.Count(key, "/") != 1 || strings.Contains(key, "_") {
			return nil, fmt.Errorf("it is corrupt: the record %q is incomplete", key)
		}
	}
	return h, nil
}

// storedVersion adds the bytes of what is not UTF-8, which a JSON string would alter.
type storedVersion struct {
	plainVersion
	RawPath []byte `json:"raw_path,omitempty"`
	RawText []byte `json:"raw_text,omitempty"`
}

// plainVersion is version without its JSON methods.
type plainVersion version

// MarshalJSON implements json.Marshaler.
func (v *version) MarshalJSON() ([]byte, error) {
	stored := storedVersion{plainVersion: plainVersion(*v)}
	if !utf8.ValidString(v.Path) {
		stored.RawPath = []byte(v.Path)
	}
	if !utf8.ValidString(v.Text) {
		stored.Text, stored.RawText = "", []byte(v.Text)
	}
	return json.Marshal(stored)
}

// UnmarshalJSON implements json.Unmarshaler.
func (v *version) UnmarshalJSON(content []byte) error {
	var stored storedVersion
	if err := json.Unmarshal(content, &stored); err != nil {
		return err
	}
	*v = version(stored.plainVersion)
	if stored.RawPath != nil {
		v.Path = string(stored.RawPath)
	}
	if stored.RawText != nil {
		v.Text = string(stored.RawText)
	}
	switch {
	case strings.Trim(v.Digest, "0123456789abcdef") != "":
		return errors.New("a digest is not hexadecimal")
	case v.Text == "":
	case v.Digest == "":
		v.Digest = digest(v.Text)
	case v.Digest != digest(v.Text):
		return errors.New("a manifest does not match its digest")
	}
	return nil
}

// checkpoint returns a short history with no texts: the control plane, and the
// pods that are missing or stale. As the source's position it is saved with the
// findings, so they can go on even if the history itself is lost.
func (h *history) checkpoint() string {
	short := newHistory()
	short.Membership = h.Membership
	for _, isControlPlane := range []bool{true, false} {
		for _, key := range h.keys() {
			r := *h.Pods[key]
			isOpen := !r.RemovedAt.IsZero() || r.Rollout.Stale
			if r.component().IsControlPlane() != isControlPlane || !isControlPlane && !isOpen || len(short.Pods) == maxCheckpointPods {
				continue
			}
			r.Versions = slices.Clone(r.Versions)
			for i := range r.Versions {
				r.Versions[i].Text = ""
			}
			if r.Good != nil {
				r.Good = new(*r.Good)
				r.Good.Text = ""
			}
			short.Pods[key] = &r
		}
	}
	content, _ := json.Marshal(short) // Only a year beyond 9999 fails, and then there is no checkpoint.
	return string(content)
}

// resumeHistory returns what to go by until, or unless, the stored history is read.
func resumeHistory(checkpoint string) *history {
	h, err := decodeHistory([]byte(checkpoint))
	if err != nil {
		return newHistory()
	}
	h.restored = false // A pod that it lacks need not be new.
	return h
}
