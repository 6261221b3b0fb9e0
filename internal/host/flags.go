package host

import "strings"

// Flags is a command line, by flag name without dashes.
type Flags map[string]string

// ParseFlags reads both --name=value and --name value.
func ParseFlags(arguments []string) Flags {
	flags := Flags{}
	for i, argument := range arguments {
		if flag, ok := strings.CutPrefix(argument, "--"); ok {
			name, value, joined := strings.Cut(flag, "=")
			if !joined && i+1 < len(arguments) && !strings.HasPrefix(arguments[i+1], "-") {
				value = arguments[i+1]
			}
			flags[name] = value
		}
	}
	return flags
}
