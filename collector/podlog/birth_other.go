//go:build !linux

package podlog

import "time"

func birthTime(string) (time.Time, bool) { return time.Time{}, false }
