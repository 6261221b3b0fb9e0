//go:build !linux

package execproc

import "errors"

var errNoProcfs = errors.New("processes can be read only on Linux")

type noProcfs struct{}

func newProcfs(string) procfs { return noProcfs{} }

func (noProcfs) list(pidRange, func(int, uint64)) error { return errNoProcfs }
func (noProcfs) lastPID() int                           { return 0 }
func (noProcfs) read(string, []byte) ([]byte, error)    { return nil, errNoProcfs }
