//go:build !linux

package network

import "errors"

func readKernel(_, _ string) (kernelState, error) { return kernelState{}, errors.ErrUnsupported }
