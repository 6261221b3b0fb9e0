package safetext

import (
	"strings"
	"testing"
)

func TestASentenceSplitsIntoOwnWordsAndQuotedText(t *testing.T) {
	sentence := "etcd at /var/lib/etcd fails: " + Quote("user alice\nrefused") + " (" + Quote("again") + ")"
	if got, want := Full(sentence), `etcd at /var/lib/etcd fails: user alice\nrefused (again)`; got != want || Line(sentence) != want {
		t.Errorf("Full gives %q and Line %q, want %q", got, Line(sentence), want)
	}
	if got, want := Public(sentence), "etcd at /var/lib/etcd fails: [withheld] ([withheld])"; got != want {
		t.Errorf("Public gives %q, want %q", got, want)
	}
}

func FuzzQuotedTextNeverBecomesPublic(f *testing.F) {
	f.Add("a"+quoteEnd+"b", 100)
	f.Add(Quote("nested")+" after", 100)
	f.Add("\xef\xb7"+quoteStart+"\x91 joined", 100)
	f.Add("cut in the middle", 14)
	f.Fuzz(func(t *testing.T, text string, limit int) {
		got := Public(Truncate("own "+Quote(text), max(limit, 10)))
		if rest := strings.TrimSuffix(got, "..."); rest != "own " && rest != "own "+Withheld {
			t.Errorf("Public gives %q", got)
		}
	})
}
