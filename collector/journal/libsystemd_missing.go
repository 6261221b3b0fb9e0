//go:build !(sdjournal && cgo && linux)

package journal

import "errors"

func libsystemdOpener() (opener, error) {
	return nil, errors.New("this binary has no libsystemd journal reader: use native, or build for Linux with cgo and -tags sdjournal")
}
