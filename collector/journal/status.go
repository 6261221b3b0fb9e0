package journal

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/journalfile"
	"github.com/nodediag/nodediag/internal/model"
)

// creationTime is how long a new file may be without its header.
const creationTime = 5 * time.Second

// assess says how well the listed files can be read.
func (f *follower) assess(files []*file) model.SourceStatus {
	failures := slices.Clone(f.directories.failures)
	var dirs []string
	passedOver := 0
	for _, listed := range files {
		switch {
		case listed.failure == nil:
			dirs = append(dirs, path.Dir(listed.path))
		case f.blinds(listed):
			failures = append(failures, listed.failure)
		case listed.age(f.now).Abs() > creationTime:
			passedOver++
		}
	}
	switch {
	case len(failures) > 1:
		return model.SourceStatus{State: model.SourceFailing, Detail: fmt.Sprintf("%v (and %d more)", failures[0], len(failures)-1)}
	case len(failures) == 1:
		return model.SourceStatus{State: model.SourceFailing, Detail: failures[0].Error()}
	case len(dirs) == 0 && passedOver > 0:
		return model.SourceStatus{State: model.SourceFailing, Detail: files[0].failure.Error()}
	case len(dirs) == 0:
		return model.SourceStatus{State: model.SourceAbsent, Detail: "no journal in " + persistentRoot + " or " + runtimeRoot}
	}
	detail := "following " + strings.Join(slices.Compact(dirs), " and ")
	if passedOver > 0 {
		detail += fmt.Sprintf("; damaged or old files that cannot be read: %d", passedOver)
	}
	return model.SourceStatus{State: model.SourceOK, Detail: detail}
}

// blinds reports whether a file's failure keeps recent messages from view. The
// wrecks that a power cut leaves behind stay for months, and do not.
func (f *follower) blinds(failed *file) bool {
	age := failed.age(f.now)
	if errors.Is(failed.failure, journalfile.ErrCorrupt) {
		return failed.activeSystem() && age.Abs() > creationTime
	}
	return failed.activeSystem() || age < f.lookBack
}
