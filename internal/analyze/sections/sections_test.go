package sections

import (
	"io"
	"slices"
	"strings"
	"testing"
)

// FuzzReader checks that every line is either a heading or in a section, at its own number.
func FuzzReader(f *testing.F) {
	f.Add("a\n==> kubelet <==\nb\n\n* ==> etcd [0a1b] <==\r\nc")
	f.Add("{}\n==== START logs for container c of pod n/p ====\nx\n==== END logs for container c of pod n/p ====\n{}\n")
	f.Add("==> a <==\n==> b <==\n" + strings.Repeat("x", 5000) + "\n==> c <==")
	f.Fuzz(func(t *testing.T, text string) {
		lines := slices.Collect(strings.Lines(text))
		for r := NewReader(strings.NewReader(text)); r.Next(); {
			content, _ := io.ReadAll(r)
			for i, line := range slices.Collect(strings.Lines(string(content))) {
				if lines[r.LinesBefore+i] != line {
					t.Fatalf("line %d is %q, want %q", r.LinesBefore+i+1, line, lines[r.LinesBefore+i])
				}
				lines[r.LinesBefore+i] = ""
			}
		}
		for _, line := range lines {
			if _, isHeading := parseHeading([]byte(line)); line != "" && !isHeading {
				t.Errorf("%q was lost", line)
			}
		}
	})
}
