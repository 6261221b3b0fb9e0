package pipeline

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

func TestABacklogOfLongLinesDoesNotPileUp(t *testing.T) {
	const lines, length = 1500, 16 << 10
	for _, batch := range []int{10, lines} {
		synctest.Test(t, func(t *testing.T) {
			r := start(t, Config{}, spec("files", func(ctx context.Context, to model.Sink) error {
				k, _ := to.(*sink)
				for i := 1; i <= lines; i++ {
					k.Stage(model.Symptom{
						Stamp: model.Stamp{Time: time.Now()}, Problem: "FilesystemReadOnly", Subject: "vda1", Weight: model.Proof,
						Evidence: []model.Evidence{{Text: strings.Repeat("x", length)}},
					})
					if i%batch == 0 {
						k.Commit("here")
					}
					k.pipeline.locked(func(time.Time) {
						if waiting := len(k.staged) + len(k.pipeline.backlog); waiting*length > 2*maxStagedBytes {
							t.Errorf("%d lines wait", waiting)
						}
					})
				}
				return steady(idle)(ctx, k)
			}))
			synctest.Wait()
			if findings := r.Report().Findings; len(findings) != 1 || findings[0].Count != lines {
				t.Errorf("the findings are %.300v", findings)
			}
		})
	}
}
