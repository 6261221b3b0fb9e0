package safetext

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/nodediag/nodediag/test/harness/testenv"
)

func TestTextStaysText(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Line("é 世界 \"a\"\\"), "é 世界 \"a\"\\"},
		{Line("a\x1b[2J\r\n\u202e\xff\u009b"), `a\x1b[2J\r\n\u202e\xff\u009b`},
		{Block("a\n\tb\r"), "a\n\tb\\r"},
		{Truncate("abc", 3), "abc"},
		{Truncate("ééééé", 8), "éé..."},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestAQuotedWordReachesTheCommandUnchanged(t *testing.T) {
	bash := testenv.Tool(t, "bash")
	for _, word := range []string{"", "/etc/a.yaml", "a b", "x~", "a'; echo b '", "a$(echo b)c", "`echo a`", "a\nb\x1b\xff7", "#a#", "*"} {
		quoted := ShellQuote(word)
		out, err := exec.Command(bash, "-c", "printf '<%s>' "+quoted).Output()
		if err != nil || string(out) != "<"+word+">" || quoted != Line(quoted) || strings.Contains(quoted, "`") {
			t.Errorf("%q as %s gave %q, %v", word, quoted, out, err)
		}
	}
}
