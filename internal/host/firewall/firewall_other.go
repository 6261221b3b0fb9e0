//go:build !linux

package firewall

import "errors"

// dropping needs Linux.
func dropping() ([]Rule, error) { return nil, errors.ErrUnsupported }
