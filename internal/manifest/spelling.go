package manifest

import (
	"embed"
	"slices"
	"strings"
)

// flagLists has the names of each program's flags, as its --help gives them. They need
// not be complete: an unknown flag is reported only if it is a slip for one of these.
//
//go:embed flags/*.txt
var flagLists embed.FS

// meantFlag returns the flag that name is a misspelling of, or "".
func meantFlag(program, name string) string {
	content, _ := flagLists.ReadFile("flags/" + program + ".txt") // Other programs have no list.
	known := strings.Fields(string(content))
	if program != "etcd" {
		name = strings.ReplaceAll(name, "_", "-") // Kubernetes takes either.
	}
	if slices.Contains(known, name) {
		return ""
	}
	letters := strings.NewReplacer("-", "", "_", "")
	for _, flag := range known {
		// A version's number, as in enable-v2, makes another flag.
		const shortest = 7
		if a, b := letters.Replace(name), letters.Replace(flag); a == b || len(b) >= shortest && isOneSlip(a, b) && !strings.ContainsAny(name, "0123456789") {
			return flag
		}
	}
	return ""
}

// isOneSlip reports whether one letter was added, left out or changed, or two were swapped.
func isOneSlip(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) <= 1 && len(b) <= 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}
