// Package shell holds what is needed to look through shells and wrappers at the
// programs that a command line runs.
package shell

import (
	"slices"
	"strings"
)

// IsShell reports whether a program's base name is that of a Bourne-like shell.
func IsShell(name string) bool {
	return slices.Contains([]string{"sh", "bash", "dash", "ash", "ksh", "mksh", "zsh"}, name)
}

// IsWrapper reports whether a program runs the rest of its command line, after
// options, assignments and numbers of its own.
func IsWrapper(name string) bool {
	return slices.Contains([]string{"exec", "env", "nice", "ionice", "chrt", "taskset", "nohup", "setsid", "stdbuf", "timeout", "busybox"}, name)
}

// ScriptIndex finds the script among a shell's arguments, after -c, -ec,
// -euxo pipefail -c and the like. It returns -1 if there is none.
func ScriptIndex(arguments []string) int {
	hasScript := false
	for i := 0; i < len(arguments); i++ {
		switch text := arguments[i]; {
		case strings.ContainsAny(text, " \n") || !strings.HasPrefix(text, "-") && !strings.HasPrefix(text, "+"):
			if hasScript {
				return i
			}
			return -1
		case !strings.HasPrefix(text, "--"):
			hasScript = hasScript || strings.Contains(text, "c")
			if strings.ContainsAny(text, "oO") {
				i++ // the option's name
			}
		}
	}
	return -1
}

// Unescape removes the backslashes that a shell would from a literal, inside
// double quotes or outside. Unless it is empty, wildcard takes the place of each
// character that the shell would expand to file names.
func Unescape(literal string, quoted bool, wildcard string) string {
	var text strings.Builder
	for i := 0; i < len(literal); i++ {
		switch b := literal[i]; {
		case b == '\\' && !quoted && i+1 == len(literal): // it continues the last line with nothing
		case b == '\\' && i+1 < len(literal) && (!quoted || strings.IndexByte("$`\"\\", literal[i+1]) >= 0):
			i++
			text.WriteByte(literal[i])
		case wildcard != "" && !quoted && (b == '*' || b == '?' || b == '~' && i == 0):
			text.WriteString(wildcard)
		default:
			text.WriteByte(b)
		}
	}
	return text.String()
}
