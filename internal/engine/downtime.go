package engine

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// outage is a time in which a check finds etcd or the API server out of service.
// It is kept apart from findings, since grace may hold back a page but not this.
// The tags are the stored form.
type outage struct {
	Scope string    `json:"scope"`
	Since time.Time `json:"since"`
	// Last is the latest failed attempt. One attempt alone is no outage.
	Last time.Time `json:"last"`
}

func (o *outage) isConfirmed() bool { return o.Last.After(o.Since) }

// longestInterval is the most time between two attempts of a check that is running.
const longestInterval = 25 * time.Second

// trackOutages takes the components that one snapshot shows to be down.
func (e *Engine) trackOutages(n *node, scope string, at time.Time, down []model.Component) {
	for _, component := range slices.Sorted(maps.Keys(n.outages)) {
		if o := n.outages[component]; o.Scope == scope && !slices.Contains(down, component) {
			e.endOutage(n, component, at)
		}
	}
	for _, component := range down {
		o := n.outages[component]
		if o == nil {
			n.outages[component] = &outage{Scope: scope, Since: at, Last: at}
			continue
		}
		if !at.After(o.Last) {
			continue
		}
		if !o.isConfirmed() {
			e.addEvent(n, model.Event{Stamp: model.Stamp{Time: o.Since}, Kind: model.WentDown, Component: component}, string(component)+" went out of service")
		}
		n.downtime[component] += min(at.Sub(o.Last), longestInterval)
		o.Last = at
	}
}

func (e *Engine) endOutage(n *node, component model.Component, at time.Time) {
	o := n.outages[component]
	if delete(n.outages, component); !o.isConfirmed() {
		return
	}
	n.downtime[component] += min(max(at.Sub(o.Last), 0), longestInterval)
	summary := fmt.Sprintf("%s is back after %s", component, at.Sub(o.Since).Round(time.Second))
	if at.Sub(o.Last) > longestInterval {
		summary = fmt.Sprintf("%s is back; it was seen down for %s, and then not checked", component, o.Last.Sub(o.Since).Round(time.Second))
	}
	e.addEvent(n, model.Event{Stamp: model.Stamp{Time: at}, Kind: model.CameBack, Component: component}, summary)
}

// downtime gives the local node's etcd and API server, as far as checks watch them.
func (e *Engine) downtime(now time.Time) (all []model.Downtime) {
	n := e.nodes[e.config.Node]
	if n == nil || e.endOfData != nil {
		return nil
	}
	for _, component := range []model.Component{model.Etcd, model.APIServer} {
		d := model.Downtime{Component: component, TotalSeconds: n.downtime[component].Seconds()}
		if o := n.outages[component]; o != nil && o.isConfirmed() && now.Sub(o.Last) <= longestInterval {
			d.DownSince = o.Since
		}
		if n.isChecked(component, now) || d.TotalSeconds > 0 {
			all = append(all, d)
		}
	}
	return all
}
