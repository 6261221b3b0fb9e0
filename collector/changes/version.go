package changes

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/manifest"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact"
)

// maxText is the size up to which a file's text is kept.
const maxText = 32 << 10

// version is one content of a file or a fact. The tags are the stored form.
type version struct {
	// Digest is empty for a file that does not exist.
	Digest string `json:"digest,omitempty"`
	// Text is redacted. Of a credential or a program it is only a description.
	Text string    `json:"text,omitempty"`
	At   time.Time `json:"at,omitzero"`
}

func digestOf(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:8])
}

func textVersion(content []byte, at time.Time) version {
	v := version{Digest: digestOf(content), At: at}
	if v.Text = "fingerprint " + v.Digest + "\n"; len(content) <= maxText {
		v.Text = redact.Text(strings.ToValidUTF8(string(content), "\uFFFD"))
	}
	return v
}

// readVersion is not known for a file that is out of view or cannot be read.
func readVersion(view *host.View, file string, kind host.InputKind, now time.Time) (v version, isKnown bool) {
	const largest = 1 << 20
	info, err := view.Root.Stat(file)
	if presence := view.PresenceOf(file); presence != host.Present || err != nil || !info.Mode().IsRegular() {
		return version{At: now}, presence != host.Unseen
	}
	if kind == host.Program {
		return textVersion(fmt.Appendf(nil, "%d bytes, mode %s, dated %s\n", info.Size(), info.Mode(), info.ModTime().UTC().Format(time.DateTime)), now), true
	}
	content, err := view.Root.ReadFile(file, largest)
	at := model.Earlier(info.ModTime(), now)
	if kind == host.Credential {
		digest := digestOf(content)
		return version{Digest: digest, Text: "fingerprint " + digest + "\n", At: at}, err == nil
	}
	return textVersion(content, at), err == nil
}

func (it *item) change(from, to version) model.Change {
	verb := "changed"
	switch {
	case from.Digest == "":
		verb = "was added"
	case to.Digest == "":
		verb = "was removed"
	}
	diff := cmp.Or(manifest.Diff("before", "now", from.Text, to.Text), "only redacted values differ")
	return model.Change{
		Component: it.Component, Name: it.Name, Verb: verb,
		Evidence: model.Evidence{Time: to.At, Source: it.Name, Text: diff, Kind: model.DiffEvidence},
	}
}
