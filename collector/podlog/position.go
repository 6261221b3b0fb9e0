package podlog

import (
	"encoding/json"
	"hash/fnv"
	"maps"
	"strconv"
	"time"
)

const (
	positionVersion = 1
	// lookBack is how much is read of a log that has no saved place.
	lookBack = 15 * time.Minute
	// positionSlack allows for logs that had begun but were not yet discovered.
	positionSlack = time.Minute
)

// position is what a source commits. Paths appear as short hashes, since it is
// saved often and covers every container of the node.
type position struct {
	Version int `json:"version"`
	// Time is when it was made. A log that it does not name began after that.
	Time time.Time `json:"time"`
	// Logs has the place reached in each log that is followed.
	Logs map[string]place `json:"logs,omitempty"`
	// Started has the highest restart count announced for each container.
	Started map[string]int `json:"started,omitempty"`
}

// place is a mark to resume from.
type place struct {
	mark
	// Done lies after the mark while a message is unfinished. Reading resumes at
	// its first fragment, and passes over the messages that end by Done.
	Done int64 `json:"done,omitempty"`
}

// decodePosition returns the saved position, or one that looks back from now if
// there is none that can be used. In that case lost says that there was one.
func decodePosition(text string, now time.Time) (saved position, lost bool) {
	if json.Unmarshal([]byte(text), &saved) != nil || saved.Version != positionVersion {
		return position{Time: now.Add(-lookBack)}, text != ""
	}
	if saved.Time.After(now) {
		saved.Time = now // the clock was set back
	}
	saved.Time = saved.Time.Add(-positionSlack)
	return saved, false
}

// positionEncoder keeps the text of Started from one position to the next. That
// covers every container and seldom changes, while the rest moves with each line.
type positionEncoder struct {
	started     map[string]int
	startedText json.RawMessage
}

// encode cannot fail: numbers, strings and a time from the clock always encode.
func (e *positionEncoder) encode(p position) string {
	if !maps.Equal(e.started, p.Started) {
		e.started = maps.Clone(p.Started)
		e.startedText, _ = json.Marshal(p.Started)
	}
	p.Version = positionVersion
	text, _ := json.Marshal(struct {
		position
		Started json.RawMessage `json:"started,omitempty"`
	}{p, e.startedText})
	return string(text)
}

func keyOf(hostPath string) string {
	const bits = 48
	hash := fnv.New64a()
	hash.Write([]byte(hostPath))
	return strconv.FormatUint(hash.Sum64()&(1<<bits-1), 36)
}
