package host

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Sysctl returns a setting's value with single spaces, or "" if the kernel has none of that
// name. As for sysctl, a name that holds a slash is a path already.
func (v *View) Sysctl(name string) string {
	if !strings.Contains(name, "/") {
		name = strings.ReplaceAll(name, ".", "/")
	}
	content, _ := os.ReadFile(filepath.Join(v.Procfs, "sys", filepath.Clean("/"+name)))
	return strings.Join(strings.Fields(string(content)), " ")
}

// SysctlNumber returns the first number of a setting, or 0.
func (v *View) SysctlNumber(name string) int64 {
	first, _, _ := strings.Cut(v.Sysctl(name), " ")
	number, _ := strconv.ParseInt(first, 10, 64)
	return number
}
