package etcd

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/procfs"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
	"github.com/nodediag/nodediag/probes"
	"github.com/nodediag/nodediag/probes/dial"
	"github.com/nodediag/nodediag/probes/internal/oneline"
)

// scrapeInterval applies while all is well. A scrape costs etcd far more than
// any other request.
const scrapeInterval = 20 * time.Second

// memberCheck asks this node's etcd member. The client port tells of leader,
// alarms and members, and the metrics port of health, peers and disk. Either is
// enough to show that the member is up.
type memberCheck struct {
	env         *probes.Env
	layout      *host.Etcd
	client, web dial.Conn
	// noIdentity says why the ports that want a client certificate are left alone.
	noIdentity error
	// peerIdentity is nil if the member's peer certificate cannot be used.
	peerIdentity *tls.Certificate

	scrapedAt time.Time
	// scrapeErr is the failure of the latest scrape.
	scrapeErr        error
	metricsShowFault bool
	cluster          clusterView
	disk             diskView
	search           host.ProcessSearch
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

func (p *memberCheck) close() {
	p.client.Close()
	p.web.Close()
}

func (p *memberCheck) configure(env *probes.Env, layout *host.Etcd) {
	if p.env, p.layout = env, layout; layout == nil {
		p.close()
		*p = memberCheck{}
		return
	}
	identity, err := layout.ClientCertificate(env.Host.Root)
	p.noIdentity = err
	if p.peerIdentity, err = layout.Peer.Load(env.Host.Root); err != nil {
		p.peerIdentity = nil
	}
	p.client.SetEndpoint(layout.Client, etcdConnectionAge, identity)
	p.web.SetEndpoint(layout.HTTP, etcdConnectionAge, identity)
}

func (p *memberCheck) mayAsk(conn *dial.Conn) bool {
	return p.noIdentity == nil || !conn.Endpoint.Secure
}

func (p *memberCheck) Check(ctx context.Context) probes.Outcome {
	if p.layout == nil {
		return probes.Outcome{Absent: true}
	}
	if !p.mayAsk(&p.client) && !p.mayAsk(&p.web) {
		return probes.Outcome{Blind: p.noIdentity}
	}
	reading := p.read(ctx)
	seen := probes.Outcome{Results: reading.results, Detail: "member at " + p.client.Endpoint.Address}
	snapshot := model.Snapshot{Scope: "member"}
	clientAnswers := reading.status != nil || dial.IsCallError(reading.clientErr) || dial.IsTLSAlert(reading.clientErr)
	switch {
	case reading.status != nil || reading.health != nil || reading.metrics != nil:
		p.judge(ctx, &reading, &snapshot)
		seen.EtcdPeers = p.cluster.publishedMembers()
		if reading.clientErr != nil && !clientAnswers && dial.KindOf(reading.clientErr) != dial.AgentLimit && len(snapshot.Working) > 0 {
			snapshot.Working = nil
			snapshot.Symptoms = append(snapshot.Symptoms, unreachableEndpoint(p.client.Endpoint.Address, reading.clientErr))
		}
		switch {
		case reading.health == nil && reading.metrics == nil:
			seen.Blind = fmt.Errorf("etcd answers, but does not show its health, peers and disk at %s: %w", p.web.Endpoint.Address, reading.webErr)
		case p.scrapeErr != nil:
			seen.Blind = fmt.Errorf("etcd answers, but does not show its peers and disk at %s: %w", p.web.Endpoint.Address, p.scrapeErr)
		case p.noIdentity != nil:
			seen.Detail += ", by its metrics port alone: " + oneline.Sentence(p.noIdentity.Error())
		}
	case clientAnswers || dial.KindOf(reading.clientErr) == dial.AgentLimit || dial.KindOf(reading.webErr) == dial.AgentLimit:
		seen.Blind = fmt.Errorf("etcd at %s: %w", p.client.Endpoint.Address, errors.Join(reading.clientErr, reading.webErr))
		return seen
	default:
		if reading.clientErr == nil && dial.ReadAcceptQueue(p.env.Host.Procfs, p.client.Endpoint.Address).Listening() && dial.KindOf(reading.webErr) == dial.Refused {
			seen.Blind = fmt.Errorf("etcd listens for clients but not for metrics, and there is %w", p.noIdentity)
			return seen
		}
		for _, port := range []struct {
			conn *dial.Conn
			err  error
		}{{&p.client, reading.clientErr}, {&p.web, reading.webErr}} {
			if seen.Blind = dial.Firewalled(ctx, p.env.Pace, p.env.Host.Procfs, port.conn.Endpoint.Address, port.err); seen.Blind != nil {
				return seen
			}
		}
		snapshot.Symptoms = []model.Symptom{p.down(&reading)}
	}
	// A learner cannot tell voters from learners, and does not count towards quorum.
	if !p.cluster.isLearner {
		snapshot.EtcdMembers = p.cluster.expected(p.layout.InitialMembers)
		// A member with an alarm still votes.
		seen.EtcdMember = &model.EtcdMember{
			Name: cmp.Or(p.cluster.ownName(), p.layout.Name), Healthy: reading.hasLeader(), ExpectedMembers: snapshot.EtcdMembers,
		}
	}
	// What only the metrics showed does not end because they are out of sight.
	if seen.Blind == nil || len(snapshot.Symptoms) > 0 || !p.metricsShowFault {
		seen.Snapshots = []model.Snapshot{snapshot}
		p.metricsShowFault = seen.Blind == nil && len(snapshot.Symptoms) > 0 && reading.hasLeader() && reading.alarms() == ""
	}
	return seen
}

func (p *memberCheck) read(ctx context.Context) (r memberReading) {
	scrape := p.cluster.needsFreshMetrics || p.scrapeErr != nil || p.env.IsDue(p.scrapedAt, scrapeInterval)
	if p.mayAsk(&p.client) {
		t := p.env.Trace("etcd", p.client.Endpoint.Address)
		status, err := askStatus(ctx, &p.client, t)
		if r.clientErr = err; err == nil {
			r.status, p.cluster.self, p.cluster.clusterID, p.cluster.isLearner = &status, status.id, status.clusterID, status.isLearner
			if scrape = scrape || !status.hasLeader; scrape && !status.isLearner {
				// A list that cannot be renewed may name members that were removed.
				p.cluster.members, _ = askMembers(ctx, &p.client, t)
			}
		}
		r.results = append(r.results, t.Result(err))
	}
	if !p.mayAsk(&p.web) {
		r.webErr = p.noIdentity
		return r
	}

	// Without a leader, /health can only wait and fail.
	if r.status != nil && !r.status.hasLeader {
		p.scrape(ctx, &r)
		r.webErr = p.scrapeErr
		return r
	}
	limit := etcdHealthLimit
	silent := r.clientErr != nil && dial.KindOf(r.clientErr) == dial.TimedOut
	if silent {
		limit = dial.ConnectLimit
	}
	t := p.env.Trace("etcd-health", p.web.Endpoint.Address)
	health, err := askHealth(ctx, &p.web, t, limit)
	if r.webErr = err; err == nil {
		if r.health = &health; !health.healthy {
			t.FailLastStage()
			err = fmt.Errorf("health: false %s", safetext.Quote(health.reason))
		}
	}
	r.results = append(r.results, t.Result(err))

	// It may have lost its leader while /health waited.
	if r.status != nil && !health.healthy {
		if status, err := askStatus(ctx, &p.client, p.env.Trace("etcd", p.client.Endpoint.Address)); err == nil {
			r.status, scrape = &status, scrape || !status.hasLeader
		}
	}
	// /health waits for the other members, so only its own timeout leaves hope.
	if r.webErr != nil && (silent || dial.StageOf(r.webErr) != "health" || dial.KindOf(r.webErr) != dial.TimedOut) {
		return r
	}
	if scrape || !health.healthy && r.alarms() == "" {
		p.scrape(ctx, &r)
	}
	return r
}

func (p *memberCheck) scrape(ctx context.Context, r *memberReading) {
	t := p.env.Trace("etcd-metrics", p.web.Endpoint.Address)
	p.scrapedAt = time.Now()
	r.metrics, p.scrapeErr = askMetrics(ctx, &p.web, t)
	r.results = append(r.results, t.Result(p.scrapeErr))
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
	if r.status != nil && strings.Contains(r.status.errors, "alarm:") {
		return strings.TrimSpace(r.status.errors)
	}
	if r.health != nil && strings.HasPrefix(r.health.reason, "ALARM") {
		return r.health.reason
	}
	return ""
}

func (p *memberCheck) down(r *memberReading) model.Symptom {
	symptom := model.Symptom{
		Problem: etcdMemberDown,
		Summary: "This node's etcd member is down: it " + dial.Describe(cmp.Or(r.clientErr, r.webErr)),
	}
	for _, result := range r.results {
		symptom.Evidence = append(symptom.Evidence, probes.Evidence(result.Target+": "+result.Detail)...)
	}
	if dial.KindOf(cmp.Or(r.clientErr, r.webErr)) == dial.TimedOut {
		probes.AddProcess(&symptom, p.search.Find(p.env.Host, "etcd", p.isOwnProcess))
	}
	p.cluster.needsFreshMetrics, p.cluster.active, p.disk = true, nil, diskView{}
	return symptom
}

// isOwnProcess tells the member from an application's etcd.
func (p *memberCheck) isOwnProcess(candidate procfs.Proc) bool {
	arguments, _ := candidate.CmdLine() // It may have ended.
	return p.layout.Name != "" && slices.Contains(arguments, "--name="+p.layout.Name)
}

// judge fills in the snapshot of a member that is up.
func (p *memberCheck) judge(ctx context.Context, r *memberReading, snapshot *model.Snapshot) {
	add := func(problem model.ProblemName, summary string, seen ...string) {
		snapshot.Symptoms = append(snapshot.Symptoms, model.Symptom{Problem: problem, Summary: summary, Evidence: probes.Evidence(seen...)})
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
	p.cluster.hasLeader = hasLeader
	p.askPeers(ctx)
	p.cluster.judge(p.env.Pace, snapshot)

	alarms := r.alarms()
	if strings.Contains(alarms, "NOSPACE") {
		add(etcdNoSpace, "etcd has exceeded its quota and refuses writes", alarms, p.disk.usage())
	} else if p.disk.nearlyFull() {
		snapshot.Symptoms = append(snapshot.Symptoms, model.Symptom{
			Problem: etcdNoSpace, Severity: model.Warning,
			Summary: "etcd is close to its quota: " + p.disk.usage(), Evidence: probes.Evidence(p.disk.usage()),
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
	case dial.StageOf(r.webErr) == "health" && dial.KindOf(r.webErr) == dial.TimedOut:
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
