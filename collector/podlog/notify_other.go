//go:build !linux

package podlog

import "errors"

// notifier stays silent where there is no inotify, which leaves polling.
type notifier struct{ changed chan struct{} }

func newNotifier() *notifier { return &notifier{} }

func (*notifier) watch(string) error { return errors.New("inotify needs Linux") }

func (*notifier) close() {}
