package analyze

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The mishaps that can befall any log, over every log of every case.
func TestCasesSurviveMishaps(t *testing.T) {
	inputs, _ := filepath.Glob("../../test/cases/testdata/*/input")
	if len(inputs) == 0 {
		t.Fatal("no cases found")
	}
	for _, input := range inputs {
		want := outline(run(t, Options{Paths: []string{input}}))
		for _, name := range []string{"UTF-16", "colours", "grep -n", "prompt", "run together", "newest first"} {
			t.Run(filepath.Base(filepath.Dir(input))+"/"+name, func(t *testing.T) {
				files := tree{}
				err := fs.WalkDir(os.DirFS(input), ".", func(path string, entry fs.DirEntry, err error) error {
					if err != nil || entry.IsDir() {
						return err
					}
					content, err := os.ReadFile(filepath.Join(input, path))
					if files[path] = string(content); !strings.Contains(path, "manifests/") && path != "ps.txt" {
						files[path] = mishaps()[name](files[path])
					}
					return err
				})
				if err != nil {
					t.Fatal(err)
				}
				equal(t, "findings", outline(files.analyze(t, Options{})), want)
			})
		}
	}
}
