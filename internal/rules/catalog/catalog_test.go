package catalog

import (
	"errors"
	"strings"
	"testing"

	"github.com/nodediag/nodediag/internal/model"
)

func TestNewNamesWhatIsWrong(t *testing.T) {
	good := Problem{Name: "Good", Severity: model.Warning, Title: "good"}
	for want, bad := range map[string]Problem{
		"only one of":              {Name: "Bad", Severity: model.Info, Title: "t", Role: Role{Breaks: "disk", SignOf: "disk"}},
		`unknown component "dsik"`: {Name: "Bad", Severity: model.Info, Title: "t", Role: Role{Breaks: "dsik"}},
		`unknown state "sad"`:      {Name: "Bad", Severity: model.Info, Title: "t", Role: Role{SignOf: "disk", Means: []State{"sad"}}},
		"go with sign_of":          {Name: "Bad", Severity: model.Info, Title: "t", Role: Role{Breaks: "disk", SeenByClients: true}},
		`unknown rule "loop"`:      {Name: "Bad", Severity: model.Info, Title: "t", Rules: []Rule{"loop"}},
		"PascalCase":               {Name: "two words", Severity: model.Info, Title: "t"},
		"severity is missing":      {Name: "Bad", Title: "t"},
		"title is missing":         {Name: "Bad", Severity: model.Info},
		"negative":                 {Name: "Bad", Severity: model.Info, Title: "t", Threshold: Threshold{Count: -1}},
		`"Nothing" is not`:         {Name: "Bad", Severity: model.Info, Title: "t", Causes: []Cause{{Problems: []model.ProblemName{"Nothing"}}}},
		`same is "rack"`:           {Name: "Bad", Severity: model.Info, Title: "t", Causes: []Cause{{Problems: []model.ProblemName{"Good"}, Same: "rack"}}},
	} {
		_, err := New([]Component{{Name: "disk"}}, []Problem{good, bad})
		invalid, ok := errors.AsType[*InvalidError](err)
		if !ok || invalid.Name != string(bad.Name) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about the second problem with %q", err, want)
		}
	}
}

func TestComponentsThatNeedEachOtherGiveEachLinkOnce(t *testing.T) {
	c, err := New([]Component{{Name: "a", Needs: []model.Component{"b"}}, {Name: "b", Needs: []model.Component{"a"}}}, []Problem{
		{Name: "SignOfA", Severity: model.Info, Title: "t", Role: Role{SignOf: "a"}},
		{Name: "BreaksB", Severity: model.Info, Title: "t", Role: Role{Breaks: "b"}},
	})
	if err != nil {
		t.Fatal(err)
	}
	if sign, _ := c.Lookup("SignOfA"); len(sign.Links) != 1 || sign.Links[0].Problems[0] != "BreaksB" {
		t.Errorf("got %+v", sign.Links)
	}
}
