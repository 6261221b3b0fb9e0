package npd

import (
	"cmp"
	"errors"
	"fmt"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// A signature's literal has at least shortestLiteral bytes.
	shortestLiteral = 4
	maxLiterals     = 64
)

// literalsOf returns texts of which every line that the pattern matches holds one.
func literalsOf(pattern string) ([]string, error) {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	switch {
	case err != nil:
		return nil, err
	case requires(parsed, '\n'):
		return nil, errors.New("its pattern spans several lines, and signatures read one")
	case requires(parsed, '\\'):
		return nil, errors.New("its pattern holds a backslash, and signatures see a line without its escapes")
	}
	literals := required(parsed)
	if shortest(literals) < shortestLiteral {
		return nil, fmt.Errorf("its pattern can match without any fixed text of %d bytes", shortestLiteral)
	}
	return literals, nil
}

// requires reports whether any part of the expression asks for the character itself.
func requires(re *syntax.Regexp, character rune) bool {
	return re.Op == syntax.OpLiteral && slices.Contains(re.Rune, character) ||
		slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return requires(sub, character) })
}

// required returns nothing if the expression can match without a fixed text.
func required(re *syntax.Regexp) (texts []string) {
	switch re.Op {
	case syntax.OpLiteral:
		// In the line as written, a quote may follow a backslash.
		longest := slices.MaxFunc(strings.Split(string(re.Rune), `"`), func(a, b string) int { return cmp.Compare(len(a), len(b)) })
		if re.Flags&syntax.FoldCase != 0 {
			return spellings(longest)
		}
		return []string{longest}
	case syntax.OpCapture, syntax.OpPlus:
		return required(re.Sub[0])
	case syntax.OpRepeat:
		if re.Min > 0 {
			return required(re.Sub[0])
		}
	case syntax.OpConcat:
		for _, part := range re.Sub {
			if candidate := required(part); shortest(candidate) > shortest(texts) {
				texts = candidate
			}
		}
	case syntax.OpAlternate:
		for _, branch := range re.Sub {
			some := required(branch)
			if texts = append(texts, some...); len(some) == 0 || len(texts) > maxLiterals {
				return nil
			}
		}
	default:
	}
	return texts
}

// spellings gives the start of a text in every mix of upper and lower case.
func spellings(text string) []string {
	all := []string{""}
	for _, character := range []rune(text)[:min(utf8.RuneCountInString(text), shortestLiteral)] {
		var longer []string
		for _, start := range all {
			longer = append(longer, start+string(character))
			for other := unicode.SimpleFold(character); other != character; other = unicode.SimpleFold(other) {
				longer = append(longer, start+string(other))
			}
		}
		all = longer
	}
	return all
}

func shortest(texts []string) int {
	if len(texts) == 0 {
		return 0
	}
	return len(slices.MinFunc(texts, func(a, b string) int { return cmp.Compare(len(a), len(b)) }))
}
