package metrics

import (
	"encoding/json"
	"net/http"

	"github.com/nodediag/nodediag/exporter/alerting"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

// servePeer answers another agent's cluster view. Only a client whose certificate
// the web configuration has verified gets text from the node.
func (e *Exporter) servePeer(w http.ResponseWriter, r *http.Request) {
	current := e.config.Report()
	shared := forPeer(&current, r.TLS != nil && len(r.TLS.VerifiedChains) > 0, r.URL.Query().Has("brief"))
	shared.Node = e.config.Node
	if e.config.Etcd != nil {
		if member, ok := e.config.Etcd(); ok {
			shared.Etcd = &model.EtcdMember{Healthy: member.Healthy, ExpectedMembers: member.ExpectedMembers}
		}
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(shared) // An error means that the client has gone.
}

// forPeer takes the findings and the summaries that a scrape would.
func forPeer(r *model.Report, isTrusted, isBrief bool) model.PeerReport {
	shared := model.PeerReport{Time: r.Time, Detailed: isTrusted && !isBrief, Maintenance: r.Maintenance != nil}
	for _, d := range r.Downtime {
		if !d.DownSince.IsZero() {
			shared.OutOfService = append(shared.OutOfService, d.Component)
		}
	}
	room := model.MaxPeerFindings
	if isBrief {
		room = model.BriefPeerFindings
	}
	chosen := map[*model.Finding]bool{}
	for f := range byImportance(r.Findings) {
		if chosen[f] = len(chosen) < room; !chosen[f] {
			shared.Omitted++
		}
	}
	causes, positions := publicCauses(r.Findings), map[string]int{}
	for i := range r.Findings {
		f := &r.Findings[i]
		if !chosen[f] {
			continue
		}
		one := model.PeerFinding{
			Problem: f.Problem, Severity: f.Severity, Subject: alerting.Label(f.Subject), Component: f.Component, Since: f.Since,
			PublicSummary: causes[f],
		}
		if !f.IsRoot() {
			one.Cause = positions[*f.CausedBy]
		}
		if isTrusted {
			one.Summary = safetext.Truncate(f.Summary, maxPeerSummary)
		}
		if shared.Detailed {
			one.Evidence = keyEvidence(f.Evidence)
		}
		shared.Findings = append(shared.Findings, one)
		positions[f.ID] = len(shared.Findings)
	}
	return shared
}

// These keep an answer well within what the asking agent reads.
const maxPeerSummary, maxPeerEvidence = 1000, 4000

// keyEvidence is the first of the evidence, as far as there is room.
func keyEvidence(all []model.Evidence) (kept []model.Evidence) {
	room := maxPeerEvidence
	for _, e := range all {
		if room > 0 {
			e.Text = safetext.Truncate(e.Text, max(room, maxPeerEvidence/4))
			kept, room = append(kept, e), room-len(e.Text)-len(e.Source)
		}
	}
	return kept
}
