package rules

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
	"github.com/nodediag/nodediag/internal/timeflag"
)

// Scope is the keys that limit an entry to some nodes, and in time.
type Scope struct {
	Nodes        []string `yaml:"nodes"`
	NodeSelector string   `yaml:"node_selector"`
	Cordoned     bool     `yaml:"cordoned"`
	Until        string   `yaml:"until"`
}

type ignore struct {
	Problem model.ProblemName `yaml:"problem"`
	Subject string            `yaml:"subject"`
	Scope   `yaml:",inline"`
}

// parse checks the scope of entry i of a list.
func (s *Scope) parse(doc document, list string, i int) (model.Scope, error) {
	parsed := model.Scope{Nodes: s.Nodes, Cordoned: s.Cordoned}
	if s.Nodes != nil && len(s.Nodes) == 0 || slices.Contains(s.Nodes, "") {
		return parsed, doc.errorf(item(list, i, "nodes"), `name a node here, or write "*" for all of them`)
	}
	if s.NodeSelector != "" {
		selector, err := labels.Parse(s.NodeSelector)
		if err != nil || selector.Empty() {
			return parsed, doc.errorf(item(list, i, "node_selector"), "%q is no label selector: write it as for kubectl -l, such as pool=gpu", s.NodeSelector)
		}
		parsed.Selects = func(set map[string]string) bool { return selector.Matches(labels.Set(set)) }
	}
	if s.Until != "" {
		var ok bool
		if parsed.Until, ok = timeflag.Date(s.Until, nil); !ok {
			return parsed, doc.errorf(item(list, i, "until"), "%q is no date: use 2027-03-01 or 2027-03-01T10:30:00Z", s.Until)
		}
	}
	return parsed, nil
}

func (f *settingsFile) ignored(doc document, problems *catalog.Catalog) (rules []model.Ignore, err error) {
	for i, rule := range f.Ignore {
		if rule.Problem == "" && rule.Subject == "" {
			return nil, doc.errorf(item("ignore", i), "an ignore rule needs a problem, a subject or both")
		}
		if _, known := problems.Lookup(rule.Problem); !known && rule.Problem != "" {
			return nil, doc.errorf(item("ignore", i, "problem"), "unknown problem %q", rule.Problem)
		}
		scope, err := rule.parse(doc, "ignore", i)
		if err != nil {
			return nil, err
		}
		rules = append(rules, model.Ignore{Key: model.Key{Problem: rule.Problem, Subject: rule.Subject}, Scope: scope})
	}
	return rules, nil
}

func (f *settingsFile) maintained(doc document) (scopes []model.Scope, err error) {
	for i, entry := range f.Maintenance {
		scope, err := entry.parse(doc, "maintenance", i)
		if err != nil {
			return nil, err
		}
		// One file serves every node, so a forgotten key would silence the cluster.
		if len(scope.Nodes) == 0 && !scope.NeedsObject() {
			return nil, doc.errorf(item("maintenance", i), "say which nodes, with nodes, node_selector or cordoned")
		}
		scopes = append(scopes, scope)
	}
	return scopes, nil
}
