package execproc

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nodediag/nodediag/internal/kube"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/kubetest"
	"github.com/nodediag/nodediag/test/harness/sinktest"
)

// maxRetry is the longest pause between two attempts to reach the API server.
const maxRetry = 16 * time.Second

func podJSON(name, id string) string {
	return fmt.Sprintf(`{"metadata": {"namespace": "shop", "name": %q, "uid": "u", "resourceVersion": "7"},
		"spec": {"containers": [{"name": "app", "livenessProbe": {"exec": {"command": ["check"]}}}]},
		"status": {"containerStatuses": [{"name": "app", "containerID": "containerd://%s"}]}}`, name, id)
}

func TestPodSpec(t *testing.T) {
	var pod apiPod
	if err := json.Unmarshal([]byte(`{
		"metadata": {"namespace": "kube-system", "name": "etcd-a", "uid": "mirror", "annotations": {"kubernetes.io/config.mirror": "static"}},
		"spec": {
			"containers": [{"name": "etcd", "env": [{"name": "PASSWORD", "value": "x"}], "livenessProbe": {"httpGet": {}},
				"readinessProbe": {"exec": {"command": ["ready"]}, "timeoutSeconds": 3, "periodSeconds": 30},
				"startupProbe": {"exec": {"command": ["over"]}}}],
			"initContainers": [{"name": "sidecar", "startupProbe": {"exec": {"command": ["start"]}}}]},
		"status": {"containerStatuses": [{"name": "etcd", "containerID": "cri-o://1", "started": true}]}}`), &pod); err != nil {
		t.Fatal(err)
	}
	want := []*containerSpec{
		{model.Container{Namespace: "kube-system", Pod: "etcd-a", Name: "etcd", UID: "static", ID: "1"}, []probeSpec{{readinessProbe, []string{"ready"}, 3 * time.Second, 30 * time.Second}}},
		{model.Container{Namespace: "kube-system", Pod: "etcd-a", Name: "sidecar", UID: "static"}, []probeSpec{{startupProbe, []string{"start"}, time.Second, 10 * time.Second}}},
	}
	if got := pod.containers(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v and %+v", got[0], got[1])
	}
}

// podServer serves one pod and its changes, or else the status in refusal.
type podServer struct {
	refusal, refused, lists atomic.Int32
	changes                 chan string
}

func (s *podServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch query := r.URL.Query(); {
	case r.URL.Path != "/api/v1/pods" || query.Get("fieldSelector") != "spec.nodeName=node-1":
		http.NotFound(w, r)
	case s.refusal.Load() != 0:
		s.refused.Add(1)
		if s.refusal.Load() == http.StatusTooManyRequests {
			w.Header().Set("Retry-After", "32")
		}
		w.WriteHeader(int(s.refusal.Load()))
	case !query.Has("watch"):
		s.lists.Add(1)
		fmt.Fprintf(w, `{"metadata": {"resourceVersion": "5"}, "items": [%s]}`, podJSON("web", "1"))
	default:
		for change := " "; change != ""; {
			fmt.Fprintln(w, change)
			w.(http.Flusher).Flush()
			select {
			case change = <-s.changes:
			case <-r.Context().Done():
				return
			}
		}
	}
}

func withPods(t *testing.T, refusal int32, test func(*testing.T, *podServer, *Pods, *sinktest.Sink)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		server, sink := &podServer{changes: make(chan string)}, &sinktest.Sink{}
		server.refusal.Store(refusal)
		pods := NewPods(PodsConfig{Client: kubetest.InMemory(t, server), Node: "node-1"})
		sink.Start(t, pods)
		time.Sleep(2 * time.Second)
		test(t, server, pods, sink)
	})
}

func TestPodsThroughAnOutage(t *testing.T) {
	withPods(t, 0, func(t *testing.T, server *podServer, pods *Pods, sink *sinktest.Sink) {
		knows := func(id string) bool { synctest.Wait(); return pods.lookup(model.Container{ID: id}) != nil }
		wantStatus(t, sink, model.SourceOK, "watching 1 pod on node-1")
		server.changes <- `{"type": "ADDED", "object": ` + podJSON("db", "2") + `}`
		server.changes <- `{"type": "MODIFIED", "object": ` + podJSON("db", "3") + `}`
		server.changes <- `{"type": "DELETED", "object": ` + podJSON("web", "1") + `}`
		server.changes <- ""
		time.Sleep(time.Minute)
		if knows("1") || knows("2") || !knows("3") || server.lists.Load() != 1 {
			t.Errorf("after %d lists the cache holds %v", server.lists.Load(), pods.cache.byID)
		}

		snapshots := sinktest.All[model.Snapshot](sink)
		loop := model.Key{Problem: "ContainerCrashLoop", Subject: "shop/web/app"}
		if len(snapshots) != 2 || !slices.Contains(snapshots[0].Disproves, loop) || snapshots[1].Disproves != nil {
			t.Errorf("the deletion gave %+v", snapshots)
		}

		server.refusal.Store(http.StatusServiceUnavailable)
		server.changes <- ""
		time.Sleep(time.Hour + time.Minute)
		wantStatus(t, sink, model.SourceOK, "using 1 pod as cached 1h")
		if restarted := (model.Container{Namespace: "shop", Pod: "db", Name: "app", ID: "4"}); pods.lookup(restarted) == nil {
			t.Error("a container that restarted during the outage lost its probes")
		}

		server.refusal.Store(0)
		time.Sleep(maxRetry)
		wantStatus(t, sink, model.SourceOK, "watching 1 pod")
		if !knows("1") || knows("3") {
			t.Errorf("the cache holds %v", pods.cache.byID)
		}

		server.changes <- `{"type": "ERROR", "object": {"code": 410}}`
		time.Sleep(maxRetry)
		if lists := server.lists.Load(); lists != 3 {
			t.Errorf("%d lists, want another for the expired watch", lists)
		}
	})
}

func TestPodsWaitAsLongAsTheServerAsks(t *testing.T) {
	withPods(t, http.StatusTooManyRequests, func(t *testing.T, server *podServer, _ *Pods, sink *sinktest.Sink) {
		expect := func(refused, lists int32) {
			t.Helper()
			if server.refused.Load() != refused || server.lists.Load() != lists {
				t.Errorf("%d requests were refused and %d lists served, want %d and %d", server.refused.Load(), server.lists.Load(), refused, lists)
			}
		}
		time.Sleep(29 * time.Second)
		expect(1, 0)
		server.refusal.Store(0)
		time.Sleep(10 * time.Second)
		expect(1, 1)

		server.refusal.Store(http.StatusTooManyRequests)
		server.changes <- ""
		time.Sleep(31 * time.Second)
		expect(2, 1)
		wantStatus(t, sink, model.SourceOK, "429")
		server.refusal.Store(0)
		time.Sleep(2 * time.Second)
		expect(2, 1) // A refused watch costs no list.
		wantStatus(t, sink, model.SourceOK, "watching 1 pod")
	})
}

func TestPodsFailOnlyWhenItLasts(t *testing.T) {
	for refusal, test := range map[int32]struct {
		limit  time.Duration
		detail string
	}{
		http.StatusForbidden:          {kube.RefusalLimit, "not allowed to list and watch pods: 403"},
		http.StatusServiceUnavailable: {firstSyncLimit, "no list of pods after 5m"},
	} {
		withPods(t, refusal, func(t *testing.T, server *podServer, _ *Pods, sink *sinktest.Sink) {
			time.Sleep(test.limit - 5*time.Second)
			wantStatus(t, sink, model.SourceOK, "waiting for the first list")
			time.Sleep(2 * model.StatusInterval)
			wantStatus(t, sink, model.SourceFailing, test.detail)
			server.refusal.Store(0)
			time.Sleep(maxRetry)
			wantStatus(t, sink, model.SourceOK, "watching")
		})
	}
}

func TestPodsWithoutCredentials(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var sink sinktest.Sink
		sink.Start(t, NewPods(PodsConfig{Unavailable: errors.Join(kube.ErrNoCredentials, errors.New("no token"))}))
		synctest.Wait()
		wantStatus(t, &sink, model.SourceAbsent, "no token")
	})
}
