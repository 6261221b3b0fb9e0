package probes

import (
	"fmt"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/probes/dial"
	"github.com/nodediag/nodediag/probes/internal/oneline"
)

// Outcome is what one attempt saw.
type Outcome struct {
	// Absent says that there is nothing to probe here, and Detail why.
	Absent bool
	Detail string
	// Blind says why something could not be looked at. That part has no snapshot.
	Blind error
	// Snapshots have no times yet, and a Scope only if the check has several.
	Snapshots []model.Snapshot
	// Results are the timed requests of a check whose Spec has TimesRequests.
	Results []model.ProbeResult
	// EtcdMember is the state of this node's etcd member, if the check saw it.
	EtcdMember *model.EtcdMember
	// EtcdPeers are the members that it lists.
	EtcdPeers []model.EtcdPeer
}

// Saw is the outcome of an attempt that saw all it looked for. detail is shown in the source's status.
func Saw(snapshot model.Snapshot, detail string, results ...model.ProbeResult) Outcome {
	return Outcome{Snapshots: []model.Snapshot{snapshot}, Detail: detail, Results: results}
}

// hasTrouble reports whether the attempt blames anything or had a request fail.
func (o *Outcome) hasTrouble() bool {
	for _, snapshot := range o.Snapshots {
		if len(snapshot.Symptoms) > 0 {
			return true
		}
	}
	return o.failed()
}

func (o *Outcome) failed() bool {
	for _, result := range o.Results {
		if !result.OK {
			return true
		}
	}
	return false
}

// Evidence makes one piece of each text that is not empty.
func Evidence(texts ...string) []model.Evidence {
	var all []model.Evidence
	for _, text := range texts {
		if text != "" {
			all = append(all, model.Evidence{Text: oneline.FromNode(text)})
		}
	}
	return all
}

// AddProcess puts the process among a symptom's evidence. One that is stopped is the
// whole explanation.
func AddProcess(symptom *model.Symptom, p host.Process) {
	if !p.Exists() {
		return
	}
	doing := "is running"
	switch {
	case p.Stopped():
		doing = "is stopped by a signal or a debugger, in state " + p.State
		symptom.Summary += "; its process is stopped"
		symptom.OnlyBecause, symptom.Unexpected = []model.Explanation{}, true
		symptom.Advice = []string{fmt.Sprintf("Unless someone is debugging it, resume it with `sudo kill -CONT %d`.", p.PID)}
	case p.State == "D":
		doing = "waits in the kernel, in state D"
	}
	symptom.Evidence = append(symptom.Evidence, Evidence(fmt.Sprintf("%s (PID %d) %s", p.Name, p.PID, doing))...)
}

// Blind is the outcome of an attempt that proves nothing.
func Blind(t *dial.Trace, err error) Outcome {
	return Outcome{Blind: fmt.Errorf("%s: %w", t.Target, err), Results: []model.ProbeResult{t.Result(err)}}
}
