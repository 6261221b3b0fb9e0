package signature

import "strings"

const (
	levelInfo    = "info"
	levelWarning = "warning"
	levelError   = "error"
	levelFatal   = "fatal"
)

// readLevel takes the severity from the message itself: journald gives all of a
// unit's output one priority.
func readLevel(line string) string {
	const (
		klogHeader  = len("E0102 15:04")
		etcdLetter  = len("2006-01-02 15:04:05.000000 ")
		headerSpace = 64
	)
	switch {
	case len(line) > klogHeader && isDigit(line[1]) && line[5] == ' ' && line[8] == ':':
		return levelOfLetter(line[0])
	case len(line) > etcdLetter && isDigit(line[0]) && strings.HasPrefix(line[etcdLetter+1:], " | "):
		return levelOfLetter(line[etcdLetter])
	case strings.HasPrefix(line, "panic: "), strings.HasPrefix(line, "fatal error: "),
		strings.HasPrefix(line, "Error: "), strings.HasPrefix(line, "error: "):
		// The last two are a command's parting words, printed without a logger.
		return levelFatal
	}
	switch rawField(line[:min(len(line), headerSpace)], "level") {
	case "debug", "info":
		return levelInfo
	case "warn", "warning":
		return levelWarning
	case "error":
		return levelError
	case "fatal", "panic":
		return levelFatal
	}
	if strings.HasPrefix(line, `{"ts":`) {
		// In Kubernetes' JSON form, only what is not an error has a verbosity.
		if strings.Contains(line, `"v":`) {
			return levelInfo
		}
		return levelError
	}
	return ""
}

func levelOfLetter(letter byte) string {
	switch letter {
	case 'D', 'I', 'N':
		return levelInfo
	case 'W':
		return levelWarning
	case 'E':
		return levelError
	case 'F', 'C':
		return levelFatal
	}
	return ""
}
