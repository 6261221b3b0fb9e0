package nodestatus

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sirupsen/logrus/hooks/test"
	"go.uber.org/goleak"

	"github.com/nodediag/nodediag/internal/kube"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules"
	"github.com/nodediag/nodediag/internal/rules/catalog"
	"github.com/nodediag/nodediag/test/harness/kubetest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func finding(problem model.ProblemName, since time.Time) model.Finding {
	return model.Finding{ID: string(problem), Problem: problem, Severity: model.Warning, Summary: "It broke", Since: since, Remedy: model.Person}
}

func reportOf(findings ...model.Finding) *model.Report { return &model.Report{Findings: findings} }

func start(t *testing.T, client *kube.Client) (e *Exporter, stop func()) {
	logger, _ := test.NewNullLogger()
	e = New(Config{
		Client: client, Node: "node-1", SourceAreas: map[string][]string{"journal": {"Kernel and resources"}}, Logger: logger,
		Catalog: func() *catalog.Catalog { return rules.Default().Catalog },
		Unseen: func(_ model.ProblemName, sources []model.SourceStatus) []string {
			return failing(&model.Report{Sources: sources}, func(string) bool { return true })
		},
	})
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { e.Run(ctx) })
	stop = func() { cancel(); running.Wait() }
	t.Cleanup(stop)
	return e, stop
}

// recorder stands in for the API server where the clock must be controlled.
type recorder struct {
	mu      sync.Mutex
	refusal int
	node    node
	patches int
	events  []event
}

func (r *recorder) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var err error
	switch {
	case r.refusal != 0:
		w.WriteHeader(r.refusal)
	case request.Method == http.MethodPatch:
		r.patches++
		r.node = node{}
		err = json.NewDecoder(request.Body).Decode(&r.node)
	case request.Method == http.MethodPost:
		var v event
		err = json.NewDecoder(request.Body).Decode(&v)
		if slices.ContainsFunc(r.events, func(old event) bool { return old.Metadata == v.Metadata }) {
			w.WriteHeader(http.StatusConflict)
		} else {
			r.events = append(r.events, v)
		}
	}
	if err != nil || json.NewEncoder(w).Encode(r.node) != nil {
		panic(http.ErrAbortHandler)
	}
}

func (r *recorder) locked(do func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	do()
}

func (r *recorder) condition(conditionType string) (found condition) {
	r.locked(func() {
		for _, c := range r.node.Status.Conditions {
			if c.Type == conditionType {
				found = c
			}
		}
	})
	return found
}

func (r *recorder) story() (lines []string) {
	r.locked(func() {
		for _, v := range r.events {
			lines = append(lines, fmt.Sprint(v.First[len("2000-01-01T"):], " ", v.Type, " ", v.Reason))
		}
	})
	return lines
}

func withRecorder(t *testing.T, test func(*testing.T, *recorder, *Exporter)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := &recorder{}
		e, _ := start(t, kubetest.InMemory(t, r))
		test(t, r, e)
	})
}

func TestEveryAreaHasACondition(t *testing.T) {
	used := map[string]bool{}
	for _, problem := range rules.Default().Catalog.Problems() {
		conditionType := conditionTypeOf(rules.Default().Catalog, problem.Name)
		if used[conditionType] = true; (conditionType == otherType) != (problem.Name == "SourceFailing") {
			t.Errorf("%s, in the area %q, sets %s", problem.Name, problem.Area, conditionType)
		}
	}
	if len(used) != len(areas)+1 {
		t.Errorf("only these are used: %v", used)
	}
}

func TestConditionFollowsItsArea(t *testing.T) {
	withRecorder(t, func(t *testing.T, r *recorder, e *Exporter) {
		step := func(current *model.Report, status, reason string, transition time.Time) {
			t.Helper()
			e.Update(current)
			time.Sleep(time.Minute)
			if c := r.condition("NodediagKernelProblem"); c.Status != status || c.Reason != reason || c.LastTransition != timestamp(transition) {
				t.Errorf("got %+v, want %s, %s since %s", c, status, reason, transition)
			}
		}
		info := finding("KernelOOMKill", time.Now())
		info.Severity = model.Info
		step(reportOf(info, finding("EtcdSlow", time.Now())), statusFalse, "NoFindings", time.Now())

		// A remediator's wait counts from the transition, so that is not dated back to the onset.
		since := time.Now()
		blind := []model.SourceStatus{{Name: "journal", State: model.SourceFailing}}
		step(reportOf(finding("DiskFull", since.Add(-time.Hour))), statusTrue, "DiskFull", since)
		step(&model.Report{Findings: []model.Finding{finding("KernelOops", time.Now())}, Sources: blind}, statusTrue, "KernelOops", since)
		step(&model.Report{Sources: blind}, statusUnknown, "SourceFailing", time.Now())
		if c := r.condition("NodediagEtcdProblem"); c.Status != statusFalse {
			t.Errorf("another area: %+v", c)
		}
		step(&model.Report{Sources: []model.SourceStatus{{Name: "journal", State: model.SourceAbsent}}}, statusFalse, "NoFindings", time.Now())
	})
}

func TestARemediatorCanSelectOnTheRemedy(t *testing.T) {
	withRecorder(t, func(t *testing.T, r *recorder, e *Exporter) {
		step := func(current *model.Report, want string) {
			t.Helper()
			e.Update(current)
			time.Sleep(time.Minute)
			var got []string
			for _, name := range []string{"KernelProblem", "NeedsReboot", "NeedsPerson"} {
				c := r.condition("Nodediag" + name)
				got = append(got, c.Status+":"+c.Reason)
			}
			if strings.Join(got, " ") != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
		oops := finding("KernelOops", time.Now())
		oops.Remedy = ""
		step(reportOf(oops), "False:NoLastingRootCause False:NotNeeded False:NotNeeded")
		oops.Remedy = model.Reboot
		step(reportOf(oops), "True:KernelOops True:KernelOops False:NotNeeded")
		step(&model.Report{Findings: []model.Finding{oops}, Maintenance: &model.Maintenance{}}, "Unknown:UnderMaintenance Unknown:UnderMaintenance False:NotNeeded")
		step(&model.Report{Sources: []model.SourceStatus{{Name: "journal", State: model.SourceFailing}}}, "Unknown:SourceFailing Unknown:SourceFailing Unknown:SourceFailing")
	})
}

func TestAPacksOwnCondition(t *testing.T) {
	declare := func(name model.ProblemName, persistent bool) catalog.Problem {
		return catalog.Problem{Name: name, Severity: model.Warning, Title: "It broke", Persistent: persistent, NodeStatus: catalog.NodeStatus{
			Condition: "KernelDeadlock", Reason: "Its" + string(name), HealthyReason: "NoDeadlock",
		}}
	}
	own, err := catalog.New(nil, []catalog.Problem{declare("Logged", true), declare("Checked", false)})
	if err != nil {
		t.Fatal(err)
	}
	withRecorder(t, func(t *testing.T, r *recorder, e *Exporter) {
		e.conditions.config.Catalog, e.events.config.Catalog = func() *catalog.Catalog { return own }, func() *catalog.Catalog { return own }
		step := func(problem model.ProblemName, journal model.SourceState, want string) {
			t.Helper()
			current := &model.Report{Sources: []model.SourceStatus{{Name: "journal", State: journal}}}
			if problem != "" {
				current.Findings = []model.Finding{{ID: string(problem), Problem: problem, Severity: model.Info}}
			}
			e.Update(current)
			time.Sleep(time.Minute)
			if c := r.condition("KernelDeadlock"); c.Status+c.Directive+":"+c.Reason != want {
				t.Errorf("got %+v, want %s", c, want)
			}
		}
		step("", model.SourceOK, "False:NoDeadlock")
		step("Checked", model.SourceOK, "True:ItsChecked")
		step("Checked", model.SourceFailing, "Unknown:SourceFailing")
		step("Logged", model.SourceFailing, "True:ItsLogged")
		if got := r.story(); len(got) != 2 || !strings.HasSuffix(got[0], "Warning ItsChecked") {
			t.Errorf("the Events are %s", got)
		}
		own = rules.Default().Catalog
		step("", model.SourceOK, "delete:")
	})
}

func TestTheExamplesNameRealConditions(t *testing.T) {
	examples, err := filepath.Glob("../../manifests/examples/*.yaml")
	if err != nil || len(examples) == 0 {
		t.Fatal(examples, err)
	}
	for _, example := range examples {
		text, err := os.ReadFile(example)
		named := regexp.MustCompile(`type: (Nodediag\w+)`).FindAllStringSubmatch(string(text), -1)
		if err != nil || len(named) == 0 {
			t.Errorf("%s names none: %v", example, err)
		}
		for _, match := range named {
			if !slices.Contains([]string{remedyTypes[model.Restart], remedyTypes[model.Reboot], remedyTypes[model.Replace]}, match[1]) {
				t.Errorf("%s acts on %s", example, match[1])
			}
		}
	}
}

func TestPatchesAreFew(t *testing.T) {
	withRecorder(t, func(t *testing.T, r *recorder, e *Exporter) {
		patchesIn := func(span time.Duration, change func(*model.Finding)) (patches int) {
			r.locked(func() { r.patches = 0 })
			f := finding("DiskFull", time.Now())
			for range span / time.Second {
				change(&f)
				e.Update(reportOf(f))
				time.Sleep(time.Second)
			}
			r.locked(func() { patches = r.patches })
			return patches
		}
		if got := patchesIn(time.Hour-time.Second, func(f *model.Finding) { f.Summary = time.Now().String() }); got != int(time.Hour/heartbeatInterval) {
			t.Errorf("%d patches for one finding", got)
		}
		if got := patchesIn(10*time.Minute, func(f *model.Finding) { f.ID = time.Now().String() }); got > patchBurst+int(10*time.Minute/patchInterval) {
			t.Errorf("%d patches for changing findings", got)
		}
	})
}

func TestEventsTellTheStoryOnce(t *testing.T) {
	withRecorder(t, func(t *testing.T, r *recorder, e *Exporter) {
		step := func(findings ...model.Finding) {
			e.Update(reportOf(findings...))
			time.Sleep(time.Minute)
		}
		member := finding("EtcdMemberDown", time.Now())
		member.Severity = model.Info
		step(member)
		member.Severity = model.Critical
		step(member)
		step(member)
		step()
		first, ended := member, time.Now().Add(-time.Minute)
		first.ResolvedAt = &ended
		member.Since = time.Now()
		step(member)

		// The next process finds all that in the history, and one that was never sent.
		unsent := finding("DiskFull", ended.Add(-time.Second))
		unsent.ResolvedAt = &ended
		e, _ = start(t, e.events.config.Client)
		step(member, first, unsent)
		step(member, first, unsent)
		step(member)

		want := []string{
			"00:00:00Z Normal EtcdMemberDown", "00:00:00Z Warning EtcdMemberDown", "00:03:00Z Normal EtcdMemberDownEnded",
			"00:04:00Z Warning EtcdMemberDown", "00:02:59Z Warning DiskFull", "00:03:00Z Normal DiskFullEnded",
		}
		if got := r.story(); !slices.Equal(got, want) || e.Deliveries()[1].Failures != 0 {
			t.Errorf("got %q with %+v", got, e.Deliveries())
		}
	})
}

func TestFloodDuringAnOutage(t *testing.T) {
	withRecorder(t, func(t *testing.T, r *recorder, e *Exporter) {
		r.locked(func() { r.refusal = http.StatusServiceUnavailable })
		const findings = 1000
		for i := range findings {
			e.Update(reportOf(finding(model.ProblemName(fmt.Sprint("Problem", i)), time.Now())))
			time.Sleep(time.Second)
		}
		r.locked(func() { r.refusal = 0 })
		time.Sleep(time.Minute)
		if sent := len(r.story()); sent < eventBurst || sent > 1+eventBurst+int(time.Minute/eventInterval) {
			t.Errorf("%d events in the first minute", sent)
		}
		time.Sleep(time.Hour)
		story := r.story()
		if len(story) != maxQueued || story[0] != "00:00:00Z Warning Problem0" || e.Deliveries()[1].Dropped != 2*findings-1-maxQueued {
			t.Errorf("%d events, from %s; %+v", len(story), story[0], e.Deliveries()[1])
		}
	})
}

func TestInvalidEventDoesNotBlockTheRest(t *testing.T) {
	withRecorder(t, func(t *testing.T, r *recorder, e *Exporter) {
		r.locked(func() { r.refusal = http.StatusUnprocessableEntity })
		refused := finding("DiskFull", time.Now())
		e.Update(reportOf(refused))
		time.Sleep(time.Second)
		r.locked(func() { r.refusal = 0 })
		e.Update(reportOf(refused, finding("EtcdSlow", time.Now())))
		time.Sleep(time.Minute)
		if got := r.story(); !slices.Equal(got, []string{"00:00:01Z Warning EtcdSlow"}) || e.Deliveries()[1].Dropped != 1 {
			t.Errorf("got %q with %+v", got, e.Deliveries())
		}
	})
}
