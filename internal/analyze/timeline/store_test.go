package timeline

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/logline"
	"github.com/nodediag/nodediag/internal/model"
)

func newTimeline(last time.Duration) (*Timeline, func(model.ProblemName, string, time.Duration)) {
	timeline, track := New(Options{}), &Track{Path: "log", Host: "oak", Kind: logline.Zoned, Last: int64(last)}
	timeline.AddTrack(track)
	order := 0
	return timeline, func(problem model.ProblemName, subject string, at time.Duration) {
		order++
		timeline.Add(Hit{Track: track, Reading: int64(at), Order: order, Observation: model.Symptom{Problem: problem, Subject: subject}})
	}
}

// However hits are coalesced, the engine must see their number, their first and
// last time, their long silences and no new ones, in order.
func TestCoalescingKeepsCountsEndsAndSilences(t *testing.T) {
	const subjects, endsAfter = 20, 90 * time.Second
	random := rand.New(rand.NewPCG(1, 2))
	timeline, add := newTimeline(30 * 24 * time.Hour)
	fed := map[string][]time.Duration{}
	for i := range subjects {
		subject, at := fmt.Sprint(i), time.Hour
		for range 3 + i*i*100 {
			if at += time.Duration(random.Int64N(int64(20 * time.Second))); random.IntN(5000) == 0 {
				at += 3 * time.Hour
			}
			fed[subject] = append(fed[subject], at)
			add("DiskFull", subject, at)
		}
	}
	if store := timeline.store; store.doublings == 0 || store.exact > MaxExact || store.spareRuns > maxRuns {
		t.Fatalf("%d hits and %d runs are kept after %d doublings", store.exact, store.spareRuns, store.doublings)
	}
	timeline.Place()
	played, counts, previous := map[string][]time.Duration{}, map[string]int{}, time.Time{}
	for observation := range timeline.Replay() {
		symptom, _ := observation.(model.Symptom)
		if symptom.Time.Before(previous) || symptom.Node != "oak" {
			t.Fatalf("%+v comes after %s", symptom, previous)
		}
		previous = symptom.Time
		played[symptom.Subject] = append(played[symptom.Subject], time.Duration(symptom.Time.UnixNano()))
		counts[symptom.Subject] += 1 + symptom.Repeats
	}
	outline := func(times []time.Duration) []time.Duration {
		silences := time.Duration(0)
		for i := range times[1:] {
			if times[i+1]-times[i] > endsAfter {
				silences++
			}
		}
		return []time.Duration{times[0], times[len(times)-1], silences}
	}
	for subject, times := range fed {
		if got, want := outline(played[subject]), outline(times); counts[subject] != len(times) || !slices.Equal(got, want) {
			t.Errorf("subject %s: %d hits with first, last and silences %v, want %d with %v", subject, counts[subject], got, len(times), want)
		}
	}
	if !slices.Equal(played["0"], fed["0"]) {
		t.Error("a rare subject's hits were moved")
	}
}

// A name's repeats must not be played at made-up moments: each would move its node's
// time on, past the lines that follow it in the same second.
func TestARepeatedNameIsPlayedOnlyAtItsEnds(t *testing.T) {
	const hits, last = MaxExact + 2, 50 * time.Second
	timeline, track := New(Options{}), &Track{Path: "log", Host: "oak", Kind: logline.Zoned, Last: int64(last)}
	timeline.AddTrack(track)
	name := model.Identity{Container: model.Container{Pod: "cart-0", ID: "3c7a91f04be2"}}
	for i := range hits {
		timeline.Add(Hit{Track: track, Reading: int64(last) * int64(i) / (hits - 1), Order: i, Observation: name})
	}
	timeline.Place()
	var played []time.Duration
	for observation := range timeline.Replay() {
		identity, _ := observation.(model.Identity)
		played = append(played, time.Duration(identity.Time.UnixNano()))
	}
	if want := []time.Duration{0, last}; !slices.Equal(played, want) {
		t.Errorf("played at %v, want %v", played, want)
	}
}

func TestFloodOfSubjectsCannotHideAnotherProblem(t *testing.T) {
	timeline, add := newTimeline(time.Hour)
	for i := range maxSeries + 7 {
		add("DiskFull", fmt.Sprint(i), time.Minute)
	}
	add("KernelOops", "", time.Hour)
	extent := timeline.Place()
	played := slices.Collect(timeline.Replay())
	if last, _ := played[len(played)-1].(model.Symptom); len(played) != maxSeries+1 || last.Problem != "KernelOops" {
		t.Errorf("%d observations, the last of %s", len(played), last.Problem)
	}
	if len(extent.Warnings) != 1 || !strings.Contains(extent.Warnings[0], "DiskFull: too many different subjects, so 7 lines") {
		t.Errorf("warnings = %q", extent.Warnings)
	}
}
