package engine

import (
	"regexp"
	"strings"

	"github.com/nodediag/nodediag/internal/model"
)

// Ignorer tells which findings the user does not want. An empty problem or
// subject matches all.
func Ignorer(rules []model.Key) func(model.Key) bool {
	subjects := make([]*regexp.Regexp, len(rules))
	for i, rule := range rules {
		if rule.Subject != "" {
			literal := regexp.QuoteMeta(strings.ToValidUTF8(rule.Subject, "*"))
			subjects[i] = regexp.MustCompile("^" + strings.ReplaceAll(literal, `\*`, ".*") + "$")
		}
	}
	return func(key model.Key) bool {
		for i, rule := range rules {
			if (rule.Problem == "" || rule.Problem == key.Problem) && (subjects[i] == nil || subjects[i].MatchString(key.Subject)) {
				return true
			}
		}
		return false
	}
}
