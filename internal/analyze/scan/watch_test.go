package scan

import (
	"strings"
	"testing"

	"github.com/nodediag/nodediag/internal/rules"
)

func FuzzWatch(f *testing.F) {
	matcher := rules.Default().Matcher
	f.Add("a\n\x1b[0mnf_conntrack: table full, dropping packet\r\n- kind: Node\noak   NotReady   master\n{\"kind\":\"Pod\"}")
	f.Fuzz(func(t *testing.T, text string) {
		found, err := New(matcher, nil).Watch(strings.NewReader(text), Anything, nil)
		for _, leftover := range found {
			if err != nil || leftover.Line < 1 || leftover.Line > strings.Count(text, "\n")+1 {
				t.Errorf("%+v is on no line of the text (%v)", leftover, err)
			}
		}
	})
}
