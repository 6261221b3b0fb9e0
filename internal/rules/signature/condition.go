package signature

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// condition is one entry of a signature's When.
type condition struct {
	value *value
	test  func(string) bool
	// refusal is made beforehand, since a line that fails must not allocate.
	refusal string
}

func (c *condition) holds(m *message) bool { return c.test(c.value.read(m)) }

func parseCondition(text string, groups []string) (condition, error) {
	const form = `write VALUE, then "is", "is not", "over" or "under", then what to compare it with`
	words := strings.Fields(text)
	if len(words) < 3 {
		return condition{}, errors.New(form)
	}
	v, err := parseValue(words[0], groups)
	if err != nil {
		return condition{}, err
	}
	c := condition{value: v, refusal: "it fails the condition: " + text}
	switch verb, operands := words[1], words[2:]; {
	case verb == "is":
		c.test, err = parseChoice(v, operands)
	case (verb == "over" || verb == "under") && len(operands) == 1:
		c.test, err = parseLimit(operands[0], verb == "over")
	default:
		err = errors.New(form)
	}
	return c, err
}

func parseChoice(v *value, words []string) (func(string) bool, error) {
	wanted := words[0] != "not"
	if !wanted {
		words = words[1:]
	}
	if len(words) == 0 {
		return nil, errors.New(`nothing follows "is not"`)
	}
	known, unknown := slices.Contains(words, "known"), slices.Contains(words, "unknown")
	for _, word := range words {
		if v.choices != nil && word != "known" && word != "unknown" && !slices.Contains(v.choices, word) {
			return nil, fmt.Errorf("%s is never %q: use one of %v", v.name, word, v.choices)
		}
	}
	return func(text string) bool {
		if text == "" {
			return unknown == wanted
		}
		return (known || slices.Contains(words, text)) == wanted
	}, nil
}

func parseLimit(text string, over bool) (func(string) bool, error) {
	limit, err := time.ParseDuration(text)
	if err != nil {
		return nil, fmt.Errorf("%q is not a duration such as 500ms", text)
	}
	return func(text string) bool {
		d, ok := parseDuration(text)
		return ok && (over && d > limit || !over && d < limit)
	}, nil
}
