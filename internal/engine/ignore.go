package engine

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/nodediag/nodediag/internal/model"
)

// Ignorer tells which findings the user does not want.
func Ignorer(rules []model.Ignore) func(node string, key model.Key) bool {
	type matcher struct{ subject, node *regexp.Regexp }
	matchers := make([]matcher, len(rules))
	for i, rule := range rules {
		matchers[i] = matcher{anyOf(rule.Subject), anyOf(rule.Nodes...)}
	}
	return func(node string, key model.Key) bool {
		for i, rule := range rules {
			if (rule.Problem == "" || rule.Problem == key.Problem) && matchers[i].subject.MatchString(key.Subject) && matchers[i].node.MatchString(node) {
				return true
			}
		}
		return false
	}
}

// anyOf matches any of the patterns, in which * stands for any text. With no
// pattern it matches everything.
func anyOf(patterns ...string) *regexp.Regexp {
	alternatives := make([]string, len(patterns))
	for i, pattern := range patterns {
		alternatives[i] = strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "*")), `\*`, ".*")
	}
	return regexp.MustCompile("^(?:" + cmp.Or(strings.Join(alternatives, "|"), ".*") + ")$")
}
