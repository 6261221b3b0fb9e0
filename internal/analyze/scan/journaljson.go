package scan

import (
	"bytes"
	"encoding/json"
)

// addJSON reads one entry of journalctl -o json. An entry is a flat object, so
// this walks it and decodes only the values that need it, which is several times
// faster than decoding the whole. Of an entry that was cut off it keeps the
// fields that are complete.
func (r *entryReader) addJSON(object []byte, number int) {
	r.builder.Reset()
	rest := object[1:]
	isWhole := false
	for {
		var name, value []byte
		if name, rest = nextJSONValue(rest); len(name) < 2 || name[0] != '"' {
			isWhole = bytes.HasPrefix(rest, []byte("}"))
			break
		}
		if value, rest = nextJSONValue(rest); value == nil {
			break
		}
		r.builder.Set(name[1:len(name)-1], fieldValue(value))
	}
	if !isWhole {
		r.unreadable++
	}
	r.add(r.builder.Entry(), number)
}

// nextJSONValue cuts the next key or value from text. It is nil at the end.
func nextJSONValue(text []byte) (value, rest []byte) {
	text = bytes.TrimLeft(text, " \t,:")
	depth := 0
	for at := 0; at < len(text); at++ {
		switch text[at] {
		case '"':
			length := stringLength(text[at:])
			if length < 0 {
				return nil, nil
			}
			if at += length - 1; depth == 0 {
				return text[:at+1], text[at+1:]
			}
		case '[', '{':
			depth++
		case ']', '}', ',':
			if depth == 0 {
				return text[:at], text[at:]
			}
			if text[at] != ',' {
				if depth--; depth == 0 {
					return text[:at+1], text[at+1:]
				}
			}
		}
	}
	return nil, nil
}

// stringLength includes both quotes, and is -1 for a string without an end.
func stringLength(text []byte) int {
	for at := 1; ; at++ {
		quote := bytes.IndexByte(text[at:], '"')
		if quote < 0 {
			return -1
		}
		at += quote
		if backslashes := at - len(bytes.TrimRight(text[:at], `\`)); backslashes%2 == 0 {
			return at + 1
		}
	}
}

// fieldValue decodes a string, the array of numbers that stands for unprintable
// data, or the first value of a repeated field.
func fieldValue(value []byte) []byte {
	switch {
	case len(value) == 0 || string(value) == "null":
		return nil
	case value[0] == '"' && bytes.IndexByte(value, '\\') < 0:
		return value[1 : len(value)-1]
	case value[0] == '"':
		var text string
		_ = json.Unmarshal(value, &text) // A broken escape leaves the field empty.
		return []byte(text)
	case value[0] == '[':
		if first, _ := nextJSONValue(value[1:]); len(first) > 0 && first[0] == '"' {
			return fieldValue(first)
		}
		var data []byte
		_ = json.Unmarshal(value, &data)
		return data
	}
	return bytes.TrimSpace(value)
}
