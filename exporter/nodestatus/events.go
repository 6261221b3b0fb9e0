package nodestatus

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/nodediag/nodediag/exporter/internal/delivery"
	"github.com/nodediag/nodediag/internal/kube"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

const (
	// Events about a node belong in the default namespace.
	eventsPath                = "/api/v1/namespaces/default/events"
	eventBurst, eventInterval = 25, 5 * time.Second
	maxQueued                 = 256

	typeWarning, typeNormal = "Warning", "Normal"
)

type event struct {
	Metadata struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Object struct {
		APIVersion string `json:"apiVersion"`
		Kind       string `json:"kind"`
		Name       string `json:"name"`
		UID        string `json:"uid"`
	} `json:"involvedObject"`
	Source struct {
		Component string `json:"component"`
		Host      string `json:"host"`
	} `json:"source"`
	Type    string `json:"type"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
	First   string `json:"firstTimestamp"`
	Last    string `json:"lastTimestamp"`
	Count   int    `json:"count"`
}

// known is what is remembered of a finding that has had its first Event.
type known struct {
	id, subject    string
	problem        model.ProblemName
	since          time.Time
	warned, closed bool
}

type events struct {
	config  Config
	tracker *delivery.Tracker
	queued  delivery.Signal

	mu sync.Mutex
	// known holds the findings of the last report.
	known []known
	queue []*event
}

func newEvents(config Config) *events {
	return &events{config: config, tracker: delivery.NewTracker("node events", config.Logger), queued: delivery.NewSignal()}
}

func (e *events) update(current *model.Report, now time.Time) {
	e.mu.Lock()
	defer e.mu.Unlock()
	// A finding that came back is listed beside its earlier, ended selves.
	type key struct {
		id    string
		ended int64
	}
	previous := map[key]known{}
	for _, k := range e.known {
		if k.closed {
			previous[key{k.id, k.since.Unix()}] = k
		} else {
			previous[key{id: k.id}] = k
		}
	}
	var listed []known
	for i := range current.Findings {
		f := &current.Findings[i]
		k, seen := previous[key{f.ID, f.Since.Unix()}]
		if !seen || f.Active() {
			if k, seen = previous[key{id: f.ID}]; seen && (f.Active() || !f.ResolvedAt.Before(k.since)) {
				delete(previous, key{id: f.ID})
			} else {
				k, seen = known{id: f.ID, subject: f.Subject, problem: f.Problem}, false
			}
		}
		k.since = cmp.Or(f.Since, k.since, now)
		if warns := f.Severity >= model.Warning; !seen || warns && !k.warned {
			k.warned = warns
			e.enqueue(e.opening(k, f, current))
		}
		if !f.Active() && !k.closed {
			k.closed = true
			e.end(k, *f.ResolvedAt)
		}
		listed = append(listed, k)
	}
	for _, k := range e.known {
		if _, unlisted := previous[key{id: k.id}]; unlisted && !k.closed {
			e.end(k, now)
		}
	}
	e.known = listed
}

func (e *events) opening(k known, f *model.Finding, current *model.Report) *event {
	message, eventType := f.Summary, typeNormal
	// node-problem-detector's Events are all warnings, and others select on that.
	if k.warned || ownReason(e.config.Catalog(), k.problem) != "" {
		eventType = typeWarning
	}
	if !f.IsRoot() {
		if i := slices.IndexFunc(current.Findings, func(cause model.Finding) bool { return cause.ID == *f.CausedBy }); i >= 0 {
			message += fmt.Sprintf(" (caused by %s)", current.Findings[i].Problem)
		}
	}
	return e.newEvent(k, eventType, reasonOf(e.config.Catalog(), k.problem), message, k.since)
}

func (e *events) end(k known, at time.Time) {
	// It told of a moment, such as a start of the kubelet.
	if !k.warned && ownReason(e.config.Catalog(), k.problem) != "" {
		return
	}
	message := fmt.Sprintf("%s ended after %s", strings.TrimSpace(string(k.problem)+" "+k.subject), max(at.Sub(k.since), 0).Round(time.Second))
	e.enqueue(e.newEvent(k, typeNormal, reasonOf(e.config.Catalog(), k.problem)+"Ended", message, at))
}

func (e *events) newEvent(k known, eventType, reason, message string, at time.Time) *event {
	v := &event{
		Type: eventType, Reason: reason, Message: safetext.Truncate(safetext.Line(message), maxMessage),
		First: timestamp(at), Last: timestamp(at), Count: 1,
	}
	// The same thing always gets the same name, so the server refuses a repeat,
	// whether it comes from a retry or from the next process.
	const maxPrefix, hashBytes = 200, 8
	nodeName := e.config.Node
	hash := sha256.Sum256(fmt.Appendf(nil, "%s %d %s %s", k.id, k.since.Unix(), eventType, reason))
	v.Metadata.Name = fmt.Sprintf("%s.%x", strings.TrimRight(nodeName[:min(len(nodeName), maxPrefix)], ".-"), hash[:hashBytes])
	// Like the kubelet, give the name as the UID: every kubectl looks for that.
	v.Object.APIVersion, v.Object.Kind, v.Object.Name, v.Object.UID = "v1", "Node", nodeName, nodeName
	v.Source.Component, v.Source.Host = "nodediag", nodeName
	return v
}

// enqueue keeps the first warnings of a long outage, since they name its cause.
func (e *events) enqueue(v *event) {
	if len(e.queue) == maxQueued {
		e.tracker.Drop(1)
		i := slices.IndexFunc(e.queue, func(queued *event) bool { return queued.Type == typeNormal })
		if i < 0 || v.Type == typeNormal {
			return
		}
		e.queue = slices.Delete(e.queue, i, i+1)
	}
	e.queue = append(e.queue, v)
	e.queued.Raise()
}

func (e *events) oldest() *event {
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(e.queue) == 0 {
		return nil
	}
	return e.queue[0]
}

func (e *events) remove(v *event) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.queue = slices.DeleteFunc(e.queue, func(queued *event) bool { return queued == v })
}

func (e *events) run(ctx context.Context) {
	limiter := rate.NewLimiter(rate.Every(eventInterval), eventBurst)
	for ctx.Err() == nil {
		v := e.oldest()
		if v == nil {
			e.queued.Wait(ctx, time.Hour)
			continue
		}
		if limiter.Wait(ctx) != nil {
			<-ctx.Done() // Its deadline comes before the next turn.
			return
		}
		// Retries take no turns, so that the burst is there when an outage ends.
		for !e.send(ctx, v) && ctx.Err() == nil {
			e.tracker.Pause(ctx)
		}
		e.remove(v)
	}
}

// send reports whether it is done with v.
func (e *events) send(ctx context.Context, v *event) bool {
	err := kube.Create(ctx, e.config.Client, eventsPath, v)
	if ctx.Err() != nil {
		return false
	}
	switch kube.StatusCode(err) {
	case http.StatusConflict:
		err = nil
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		e.tracker.Record(err)
		e.tracker.Drop(1)
		return true
	}
	e.tracker.Record(err)
	return err == nil
}
