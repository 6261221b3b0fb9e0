// Package lazyre compiles regular expressions at first use. The agent shares
// its binary with the analysis, and should not hold patterns that it never runs.
package lazyre

import (
	"regexp"
	"sync"
)

// New returns a function that gives the compiled pattern, which must be valid.
func New(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
