package probes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

// scrapeInterval applies while all is well. A scrape costs etcd far more than
// any other request.
const scrapeInterval = 20 * time.Second

// memberProbe asks this node's etcd member. The client port tells of leader,
// alarms and members, and the metrics port of health, peers and disk. Either is
// enough to show that the member is up.
type memberProbe struct {
	config      *Config
	layout      *etcdLayout
	client, web link
	// noIdentity says why the ports that want a client certificate are left alone.
	noIdentity error

	scrapedAt time.Time
	// scrapeErr is the failure of the latest scrape.
	scrapeErr        error
	metricsShowFault bool
	cluster          clusterView
	disk             diskView
}

// memberReading is what one attempt learnt. A part that was not learnt is nil.
type memberReading struct {
	status  *etcdStatus
	health  *etcdHealth
	metrics *etcdMetrics
	// clientErr and webErr are the failures of the two ports.
	clientErr, webErr error
	results           []model.ProbeResult
}

func (p *memberProbe) close() {
	p.client.close()
	p.web.close()
}

func (p *memberProbe) configure(config *Config, layout *etcdLayout) {
	if p.config, p.layout = config, layout; layout == nil {
		p.close()
		*p = memberProbe{}
		return
	}
	identity, err := layout.identity(config.Root)
	p.noIdentity = err
	p.client.aim(layout.client, etcdConnectionAge, identity)
	p.web.aim(layout.web, etcdConnectionAge, identity)
}

func (p *memberProbe) mayAsk(l *link) bool { return p.noIdentity == nil || !l.target.secure }

func (p *memberProbe) check(ctx context.Context) outcome {
	if p.layout == nil {
		return outcome{absent: true}
	}
	if !p.mayAsk(&p.client) && !p.mayAsk(&p.web) {
		return outcome{blind: p.noIdentity}
	}
	reading := p.read(ctx)
	seen := outcome{results: reading.results, detail: "member at " + p.client.target.address}
	snapshot := model.Snapshot{Scope: "member"}
	clientAnswers := reading.status != nil || isCallError(reading.clientErr) || isTLSAlert(reading.clientErr)
	switch {
	case reading.status != nil || reading.health != nil || reading.metrics != nil:
		p.judge(&reading, &snapshot)
		if reading.clientErr != nil && !clientAnswers && kindOf(reading.clientErr) != ownFault && len(snapshot.Working) > 0 {
			snapshot.Working = nil
			snapshot.Symptoms = append(snapshot.Symptoms, unreachableEndpoint(p.client.target.address, reading.clientErr))
		}
		switch {
		case reading.health == nil && reading.metrics == nil:
			seen.blind = fmt.Errorf("etcd answers, but does not show its health, peers and disk at %s: %w", p.web.target.address, reading.webErr)
		case p.scrapeErr != nil:
			seen.blind = fmt.Errorf("etcd answers, but does not show its peers and disk at %s: %w", p.web.target.address, p.scrapeErr)
		case p.noIdentity != nil:
			seen.detail += ", by its metrics port alone: " + sentence(p.noIdentity.Error())
		}
	case clientAnswers || kindOf(reading.clientErr) == ownFault || kindOf(reading.webErr) == ownFault:
		seen.blind = fmt.Errorf("etcd at %s: %w", p.client.target.address, errors.Join(reading.clientErr, reading.webErr))
		return seen
	default:
		if reading.clientErr == nil && readAcceptQueue(p.config.Procfs, p.client.target.address).listening() && kindOf(reading.webErr) == refused {
			seen.blind = fmt.Errorf("etcd listens for clients but not for metrics, and there is %w", p.noIdentity)
			return seen
		}
		for _, port := range []struct {
			link *link
			err  error
		}{{&p.client, reading.clientErr}, {&p.web, reading.webErr}} {
			if seen.blind = firewalled(ctx, p.config, port.link.target.address, port.err); seen.blind != nil {
				return seen
			}
		}
		snapshot.Symptoms = []model.Symptom{p.down(&reading)}
	}
	snapshot.EtcdMembers = p.cluster.expected(p.layout.initialMembers)
	// What only the metrics showed does not end because they are out of sight.
	if seen.blind == nil || len(snapshot.Symptoms) > 0 || !p.metricsShowFault {
		seen.snapshots = []model.Snapshot{snapshot}
		p.metricsShowFault = seen.blind == nil && len(snapshot.Symptoms) > 0 && reading.hasLeader() && reading.alarms() == ""
	}
	seen.member = &model.EtcdMember{
		Name: cmp.Or(p.cluster.ownName(), p.layout.name), Healthy: p.isVoting(&reading),
		ExpectedMembers: snapshot.EtcdMembers,
	}
	return seen
}

// isVoting reports whether the member counts towards quorum, as one with an
// alarm still does.
func (p *memberProbe) isVoting(r *memberReading) bool {
	return r.hasLeader() && !p.cluster.isLearner()
}

func (p *memberProbe) read(ctx context.Context) (r memberReading) {
	scrape := p.cluster.inDoubt || p.scrapeErr != nil || p.config.isDue(p.scrapedAt, scrapeInterval)
	if p.mayAsk(&p.client) {
		t := &trace{config: p.config, probe: "etcd", target: p.client.target.address}
		status, err := askStatus(ctx, &p.client, t)
		if r.clientErr = err; err == nil {
			r.status, p.cluster.self = &status, status.id
			if scrape = scrape || !status.hasLeader; scrape {
				// A list that cannot be renewed may name members that were removed.
				p.cluster.members, _ = askMembers(ctx, &p.client, t)
			}
		}
		r.results = append(r.results, t.result(err))
	}
	if !p.mayAsk(&p.web) {
		r.webErr = p.noIdentity
		return r
	}

	limit := etcdHealthLimit
	silent := r.clientErr != nil && kindOf(r.clientErr) == timedOut
	if silent {
		limit = connectLimit
	}
	t := &trace{config: p.config, probe: "etcd-health", target: p.web.target.address}
	health, err := askHealth(ctx, &p.web, t, limit)
	if r.webErr = err; err == nil {
		if r.health = &health; !health.healthy {
			t.reject()
			err = fmt.Errorf("health: false %s", safetext.Quote(health.reason))
		}
	}
	r.results = append(r.results, t.result(err))

	// /health waits for the other members, so only its own timeout leaves hope.
	if r.webErr != nil && (silent || stageOf(r.webErr) != "health" || kindOf(r.webErr) != timedOut) {
		return r
	}
	if scrape || !health.healthy && r.alarms() == "" {
		t := &trace{config: p.config, probe: "etcd-metrics", target: p.web.target.address}
		p.scrapedAt = time.Now()
		r.metrics, p.scrapeErr = askMetrics(ctx, &p.web, t)
		r.results = append(r.results, t.result(p.scrapeErr))
	}
	return r
}

func (r *memberReading) hasLeader() bool {
	switch {
	case r.status != nil:
		return r.status.hasLeader
	case r.metrics != nil:
		return r.metrics.hasLeader
	case r.health == nil:
		return false
	}
	// Alarms are checked first, and hide a missing leader until the next scrape.
	return !strings.Contains(r.health.reason, "NO LEADER")
}

// alarms is the text that names the raised alarms, or empty.
func (r *memberReading) alarms() string {
	if r.status != nil && strings.Contains(r.status.complaints, "alarm:") {
		return strings.TrimSpace(r.status.complaints)
	}
	if r.health != nil && strings.HasPrefix(r.health.reason, "ALARM") {
		return r.health.reason
	}
	return ""
}

func (p *memberProbe) down(r *memberReading) model.Symptom {
	symptom := model.Symptom{
		Problem: etcdMemberDown,
		Summary: "This node's etcd member is down: it " + symptomOf(cmp.Or(r.clientErr, r.webErr)),
	}
	for _, result := range r.results {
		symptom.Evidence = append(symptom.Evidence, evidence(result.Target+": "+result.Detail)...)
	}
	p.cluster.inDoubt, p.cluster.active, p.disk = true, nil, diskView{}
	return symptom
}

// judge fills in the snapshot of a member that is up.
func (p *memberProbe) judge(r *memberReading, snapshot *model.Snapshot) {
	add := func(problem model.ProblemName, summary string, seen ...string) {
		snapshot.Symptoms = append(snapshot.Symptoms, model.Symptom{Problem: problem, Summary: summary, Evidence: evidence(seen...)})
	}
	disprove := func(problems ...model.ProblemName) {
		for _, problem := range problems {
			snapshot.Disproves = append(snapshot.Disproves, model.Key{Problem: problem})
		}
	}
	snapshot.Disproves = []model.Key{{Problem: etcdMemberDown, Subject: string(model.Etcd)}}
	hasLeader := r.hasLeader()
	if r.metrics != nil {
		p.cluster.update(r.metrics)
		p.disk.update(r.metrics)
	} else if r.health == nil {
		p.cluster.active, p.disk = nil, diskView{}
	}
	p.cluster.judge(hasLeader, snapshot)

	alarms := r.alarms()
	if strings.Contains(alarms, "NOSPACE") {
		add(etcdNoSpace, "etcd has exceeded its quota and refuses writes", alarms, p.disk.usage())
	} else if p.disk.nearlyFull() {
		snapshot.Symptoms = append(snapshot.Symptoms, model.Symptom{
			Problem: etcdNoSpace, Severity: model.Warning,
			Summary: "etcd is close to its quota: " + p.disk.usage(), Evidence: evidence(p.disk.usage()),
		})
	}
	if strings.Contains(alarms, "CORRUPT") {
		add(etcdDataCorrupt, corruptSummary(alarms), alarms)
	}

	healthy := r.health != nil && r.health.healthy
	switch slow := p.disk.slowness(); {
	case slow != "":
		add(etcdSlow, "etcd's disk is slow: "+slow, slow)
	case !hasLeader || alarms != "" || healthy:
	case r.health != nil:
		add(etcdSlow, "etcd has a leader, but fails its health check", "GET /health: false "+r.health.reason)
	case stageOf(r.webErr) == "health" && kindOf(r.webErr) == timedOut:
		add(etcdSlow, "etcd has a leader, but its health check does not finish", r.webErr.Error())
	default:
		// The metrics port is closed, and the client port shows nothing wrong.
		healthy = true
	}
	if hasLeader {
		disprove(etcdNoLeader, etcdQuorumLost)
	} else {
		add(etcdNoLeader, "This node's etcd member has no leader", "the member answers, and knows of no leader")
	}
	if healthy && hasLeader {
		snapshot.Working = []model.Component{model.Etcd}
		if !p.disk.nearlyFull() {
			disprove(etcdNoSpace)
		}
	}
}
