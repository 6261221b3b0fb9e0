package nodeobject

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/kubetest"
	"github.com/nodediag/nodediag/test/harness/sinktest"
)

func TestLabelsAndTheCordonAreFollowed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sink := &sinktest.Sink{}
		sink.Start(t, &Source{Node: "a", Client: kubetest.InMemory(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch query := r.URL.Query(); {
			case query.Get("fieldSelector") != "metadata.name=a":
				t.Errorf("asked for %s", r.URL)
			case !query.Has("watch"):
				fmt.Fprint(w, `{"metadata":{"resourceVersion":"1"},"items":[{"metadata":{"name":"a","labels":{"pool":"gpu"}}}]}`)
			default:
				fmt.Fprintln(w, `{"type":"MODIFIED","object":{"metadata":{"name":"a","resourceVersion":"2"},"spec":{"unschedulable":true}}}`)
				_ = http.NewResponseController(w).Flush()
				<-r.Context().Done()
			}
		}))})
		time.Sleep(time.Minute)
		seen := sinktest.All[model.NodeObject](sink)
		if len(seen) != 2 || seen[0].Labels["pool"] != "gpu" || seen[0].Cordoned || !seen[1].Cordoned || sink.LastStatus().State != model.SourceOK {
			t.Errorf("got %+v and %+v", seen, sink.LastStatus())
		}
	})
}

func TestLackOfAccessFailsOnlyWhereASettingNeedsIt(t *testing.T) {
	for _, test := range []struct {
		code   int
		needed bool
		want   model.SourceState
		says   string
	}{
		{http.StatusForbidden, false, model.SourceAbsent, "not allowed"},
		{http.StatusForbidden, true, model.SourceFailing, "node_selector"},
		{http.StatusServiceUnavailable, true, model.SourceOK, "last seen"},
	} {
		synctest.Test(t, func(t *testing.T) {
			sink := &sinktest.Sink{}
			refuse := func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(test.code) }
			sink.Start(t, &Source{Node: "a", Needed: test.needed, Client: kubetest.InMemory(t, http.HandlerFunc(refuse))})
			time.Sleep(time.Minute)
			if got := sink.LastStatus(); got.State != test.want || !strings.Contains(got.Detail, test.says) {
				t.Errorf("%+v: got %+v", test, got)
			}
		})
	}
}
