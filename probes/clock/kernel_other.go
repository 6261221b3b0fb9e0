//go:build !linux

package clock

import "errors"

func readClock() (reading, error) { return reading{}, errors.ErrUnsupported }
