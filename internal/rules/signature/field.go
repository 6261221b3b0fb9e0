package signature

import (
	"strings"
)

// field returns the value of a key in a klog, logrus, zap or JSON line.
func (m *message) field(key string) (text string) {
	text, m.fieldBuffer = unescape(rawField(m.raw, key), m.fieldBuffer)
	return text
}

// rawField finds key=VALUE or "key":VALUE. A string comes without its quotes,
// and a list or an object with its brackets.
func rawField(line, key string) string {
	for from := 0; ; {
		i := strings.Index(line[from:], key)
		if i < 0 {
			return ""
		}
		start := from + i
		from = start + len(key)
		rest := line[from:]
		switch {
		case strings.HasPrefix(rest, "=") && (start == 0 || line[start-1] == ' '):
			return leadingValue(rest[1:], " ")
		case strings.HasPrefix(rest, `":`) && start > 0 && line[start-1] == '"':
			return leadingValue(strings.TrimPrefix(rest[2:], " "), ",}")
		}
	}
}

func leadingValue(text, stops string) string {
	switch {
	case strings.HasPrefix(text, `"`):
		for i := 1; i < len(text); i++ {
			switch text[i] {
			case '\\':
				i++
			case '"':
				return text[1:i]
			}
		}
		return text[1:]
	case strings.HasPrefix(text, "{"):
		return text[:strings.IndexByte(text, '}')+1]
	case strings.HasPrefix(text, "["):
		return text[:strings.IndexByte(text, ']')+1]
	}
	return until(text, stops)
}

// unescape undoes Go's and JSON's quoting to any depth, and turns quoted line
// breaks into spaces. If there is any, it appends the result to buffer.
func unescape(text string, buffer []byte) (string, []byte) {
	i := strings.IndexByte(text, '\\')
	if i < 0 {
		return text, buffer
	}
	start := len(buffer)
	for ; i >= 0; i = strings.IndexByte(text, '\\') {
		buffer = append(buffer, text[:i]...)
		text = strings.TrimLeft(text[i:], `\`)
		plain, length := escapedByte(text)
		buffer, text = append(buffer, plain), text[length:]
	}
	buffer = append(buffer, text...)
	return view(buffer[start:]), buffer
}

// escapedByte reads what follows a run of backslashes.
func escapedByte(text string) (plain byte, length int) {
	for _, escape := range [...]struct {
		code  string
		plain byte
	}{{`"`, '"'}, {"n", ' '}, {"t", ' '}, {"/", '/'}, {"u003c", '<'}, {"u003e", '>'}, {"u0026", '&'}} {
		if strings.HasPrefix(text, escape.code) {
			return escape.plain, len(escape.code)
		}
	}
	return '\\', 0
}
