package timeline

import (
	"fmt"
	"math/rand/v2"
	"reflect"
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
	if store := timeline.store; !store.series[subjects-1].joined || store.spare.lines > MaxLines {
		t.Fatalf("%+v are kept", store.spare)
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
	const hits, last = MaxLines + 3, 50 * time.Second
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
	for i := range manySeries + 7 {
		add("DiskFull", fmt.Sprint(i), time.Minute)
	}
	add("KernelOops", "", time.Hour)
	extent := timeline.Place()
	played := slices.Collect(timeline.Replay())
	if last, _ := played[len(played)-1].(model.Symptom); len(played) != manySeries+1 || last.Problem != "KernelOops" {
		t.Errorf("%d observations, the last of %s", len(played), last.Problem)
	}
	want := []model.Omission{{Node: "oak", What: "7 lines of DiskFull in log, past the limit on different subjects"}}
	if !slices.Equal(extent.Omitted, want) {
		t.Errorf("omitted = %q", extent.Omitted)
	}
}

// feed adds a host's log, in which each subject has a hit at each of the times.
func feed(timeline *Timeline, host string, subjects int, times []time.Duration) {
	track := &Track{Path: host, Host: host, Kind: logline.Zoned, Last: int64(slices.Max(times))}
	timeline.AddTrack(track)
	symptoms := make([]model.Observation, subjects)
	for i := range symptoms {
		symptoms[i] = model.Symptom{Problem: "DiskFull", Subject: fmt.Sprint(i), Evidence: []model.Evidence{{Text: "full"}}}
	}
	for order, at := range times {
		for _, symptom := range symptoms {
			timeline.Add(Hit{Track: track, Reading: int64(at), Line: order + 1, Order: order, Observation: symptom})
		}
	}
}

// bursts gives seven times, 3 s apart, every 607 s.
func bursts(count int) (times []time.Duration) {
	for i := range count * 7 {
		times = append(times, time.Duration(3600+i/7*607+i%7*3)*time.Second)
	}
	return times
}

func every(gap time.Duration, count int) (times []time.Duration) {
	for i := range count {
		times = append(times, time.Duration(i)*gap)
	}
	return times
}

func playedOn(timeline *Timeline, node string) (symptoms []model.Symptom) {
	for observation := range timeline.Replay() {
		if symptom, _ := observation.(model.Symptom); symptom.Node == node {
			symptoms = append(symptoms, symptom)
		}
	}
	return symptoms
}

func TestNoisyNodeCostsAQuietOneNothing(t *testing.T) {
	alone := New(Options{})
	feed(alone, "oak", 1, bursts(400))
	alone.Place()

	beside := New(Options{})
	feed(beside, "ash", 100, every(4*time.Minute, 1500))
	feed(beside, "oak", 1, bursts(400))
	feed(beside, "yew", 100, every(4*time.Minute, 1500))
	omitted := beside.Place().Omitted
	if got, want := playedOn(beside, "oak"), playedOn(alone, "oak"); !reflect.DeepEqual(got, want) {
		t.Errorf("%d observations beside the noise differ from the %d without it", len(got), len(want))
	}
	if beside.store.spare.runs > maxRuns || len(omitted) == 0 {
		t.Errorf("%+v are kept, and %q omitted", beside.store.spare, omitted)
	}
	for _, omission := range omitted {
		if omission.Node == "oak" || !strings.Contains(omission.What, "the shortest bursts") {
			t.Errorf("omitted %q", omission)
		}
	}
}

// A burst that is too short for a threshold must stay so.
func TestSummedUpBurstsKeepTheirLengths(t *testing.T) {
	times := bursts(MaxLines)
	for name, fed := range map[string][]time.Duration{"oldest first": times, "newest first": slices.Collect(func(yield func(time.Duration) bool) {
		for _, at := range slices.Backward(times) {
			yield(at)
		}
	})} {
		timeline := New(Options{})
		feed(timeline, "oak", 1, fed)
		timeline.Place()
		count := 0
		for _, symptom := range playedOn(timeline, "oak") {
			if into := (symptom.Time.Unix() - 3600) % 607; into > 18 {
				t.Fatalf("%s: a moment lies %d s into a burst of 18 s", name, into)
			}
			count += 1 + symptom.Repeats
		}
		if count != len(times) {
			t.Errorf("%s: %d hits, want %d", name, count, len(times))
		}
	}
}

func TestNodeThatIsAskedForKeepsItsSubjectsInACrowd(t *testing.T) {
	timeline := New(Options{Nodes: []string{"oak"}})
	for i := range crowded/manySeries + 1 {
		feed(timeline, fmt.Sprint("ash-", i), manySeries, []time.Duration{time.Hour})
	}
	feed(timeline, "yew", someSeries+1, []time.Duration{time.Hour})
	feed(timeline, "oak", someSeries+1, []time.Duration{time.Hour})
	omitted := timeline.Place().Omitted
	if last := omitted[len(omitted)-1]; last.Node != "yew" || len(playedOn(timeline, "oak")) != someSeries+1 {
		t.Errorf("omitted %q", omitted)
	}
}
