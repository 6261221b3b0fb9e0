//go:build !linux

package limits

func tryInotify() (exhausted string) { return "" }
