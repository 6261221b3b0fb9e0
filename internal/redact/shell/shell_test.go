package shell

import (
	"strings"
	"testing"
)

func TestScriptIndex(t *testing.T) {
	for arguments, want := range map[string]int{
		"-c,true": 1, "-ec,true,name": 1, "-euxo,pipefail,-c,true": 3, "--norc,+x,-c,--,true": 4,
		"-c,--a b": 1, "/run.sh,-c,true": -1, "-e,/run.sh": -1, "-c": -1,
	} {
		if got := ScriptIndex(strings.Split(arguments, ",")); got != want {
			t.Errorf("%s: got %d, want %d", arguments, got, want)
		}
	}
}

func TestUnescape(t *testing.T) {
	for _, test := range []struct {
		literal        string
		quoted         bool
		wildcard, want string
	}{
		{`a\ b\\c*\`, false, "", `a b\c*`},
		{`~/a*\*~`, false, "#", `#/a#*~`},
		{`\$a\n*`, true, "#", `$a\n*`},
	} {
		if got := Unescape(test.literal, test.quoted, test.wildcard); got != test.want {
			t.Errorf("%+v gives %s", test, got)
		}
	}
}
