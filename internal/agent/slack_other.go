//go:build !linux

package agent

import "time"

func allowLateTimers(time.Duration) {}
