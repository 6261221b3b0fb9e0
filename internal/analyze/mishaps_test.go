package analyze

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nodediag/nodediag/internal/analyze/sections"
	"github.com/nodediag/nodediag/internal/logline"
)

// The mishaps that can befall any log, over every log of every case.
func TestCasesSurviveMishaps(t *testing.T) {
	inputs, _ := filepath.Glob("../../test/cases/testdata/*/input")
	if len(inputs) == 0 {
		t.Fatal("no cases found")
	}
	for _, input := range inputs {
		clean, err := try(t, Options{Paths: []string{input}})
		if errors.Is(err, ErrNothingUnderstood) {
			continue // The case is about a file that is named alone.
		}
		want := outline(clean)
		for _, name := range []string{"UTF-16", "colours", "grep -n", "prompt", "run together", "newest first"} {
			t.Run(filepath.Base(filepath.Dir(input))+"/"+name, func(t *testing.T) {
				files := tree{}
				err := fs.WalkDir(os.DirFS(input), ".", func(path string, entry fs.DirEntry, err error) error {
					if err != nil || entry.IsDir() {
						return err
					}
					content, err := os.ReadFile(filepath.Join(input, path))
					if files[path] = string(content); canBefall(name, path, content) {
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

// canBefall leaves out what is no log, and what no reader could take apart again.
func canBefall(mishap, path string, content []byte) bool {
	switch {
	case strings.Contains(path, "manifests/"), path == "ps.txt", slices.Contains([]string{".json", ".yaml", ".gz"}, filepath.Ext(path)):
		return false
	case sections.Begin(content):
		return mishap == "UTF-16" || mishap == "prompt"
	case mishap == "run together" && filepath.Base(path) == "dmesg.log":
		return false // Its lines lie days apart.
	case mishap == "run together":
		for line := range bytes.Lines(content) {
			if logline.Parse(bytes.TrimSpace(line)).Form == logline.Bare {
				return false
			}
		}
	}
	return true
}

func TestWrappedLinesAreJoined(t *testing.T) {
	clean := analyzeText(t, render(outage(), iso))
	// At the second width, routine lines end in the last column by chance.
	for _, width := range []int{80, len(iso(outage()[0])), 200} {
		wrapped := eachLine(render(outage(), iso), func(_ int, line string) string {
			var rows []string
			for row := range slices.Chunk([]byte(line), width) {
				rows = append(rows, string(row))
			}
			return strings.Join(rows, "\r\n")
		})
		got := analyzeText(t, wrapped)
		equal(t, "findings", outline(got), outline(clean))
		evidence := find(t, got, "APIServerTimeout").Evidence[0]
		equal(t, "evidence", evidence.Text, find(t, clean, "APIServerTimeout").Evidence[0].Text)
		mentions(t, strings.Split(wrapped, "\n")[evidence.Line-1:evidence.Line], evidence.Time.Format("T15:04:05"))
	}
}

// Each is held in memory, in turn. Later ones have more hits than can wait in line.
func TestManyPackedZipsAreAllRead(t *testing.T) {
	const nodes, copies = 6, 200
	files := tree{}
	for i := range nodes {
		var archive strings.Builder
		writer := zip.NewWriter(&archive)
		// This is how zip stores its standard input.
		header := &zip.FileHeader{Name: "journal"}
		header.SetMode(fs.ModeNamedPipe | 0o600)
		member, err := writer.CreateHeader(header)
		if err != nil {
			t.Fatal(err)
		}
		_, err = io.WriteString(member, strings.Repeat(render(onHost(fmt.Sprint("master-", i), outage()), iso), copies))
		if err := errors.Join(err, writer.Close()); err != nil {
			t.Fatal(err)
		}
		files[fmt.Sprint(i, ".zip.gz")] = gzipped(archive.String())
	}
	got := files.analyze(t, Options{})
	equal(t, "nodes", len(got.Input.Nodes), nodes)
	equal(t, "lines", got.Input.Lines, int64(nodes*copies*len(outage())))
}
