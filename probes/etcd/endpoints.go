package etcd

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/probes"
	"github.com/nodediag/nodediag/probes/certificates"
	"github.com/nodediag/nodediag/probes/dial"
	"github.com/nodediag/nodediag/probes/internal/oneline"
)

// rebootAllowance is how long one endpoint may be away, while others do the
// work, before that is more than information. From here a planned reboot looks
// like a failure, and that node's own agent knows which it is.
const rebootAllowance = 5 * time.Minute

// endpointsCheck asks each of the API server's etcd endpoints as the API server
// would: by the same name, with the same certificate, trusting the same CA.
type endpointsCheck struct {
	env       *probes.Env
	endpoints []*endpoint
	roots     *x509.CertPool
	// ca and identity are host paths, for evidence.
	ca, identity string
	unusable     error
}

type endpoint struct {
	conn      dial.Conn
	downSince time.Time
	err       error
	result    model.ProbeResult
	// verdict is that on the certificate of the connection made at verifiedFor.
	verdict     []model.Symptom
	verifiedFor time.Time
}

func (p *endpointsCheck) close() {
	for _, e := range p.endpoints {
		e.conn.Close()
	}
}

func (p *endpointsCheck) configure(env *probes.Env, server *host.APIServer) {
	server = cmp.Or(server, &host.APIServer{})
	previous := p.endpoints
	*p = endpointsCheck{env: env, ca: server.EtcdCA, identity: server.EtcdClient.Certificate}
	var identity *tls.Certificate
	if slices.ContainsFunc(server.EtcdServers, func(t host.Endpoint) bool { return t.Secure }) {
		identity, p.unusable = p.loadCredentials(server)
	}
	for _, to := range server.EtcdServers {
		to.GRPC = true
		e := &endpoint{}
		if i := slices.IndexFunc(previous, func(e *endpoint) bool { return e.conn.Endpoint == to }); i >= 0 {
			e, previous = previous[i], slices.Delete(slices.Clone(previous), i, i+1)
		}
		e.conn.SetEndpoint(to, etcdConnectionAge, identity)
		p.endpoints = append(p.endpoints, e)
	}
	for _, e := range previous {
		e.conn.Close()
	}
}

func (p *endpointsCheck) loadCredentials(server *host.APIServer) (*tls.Certificate, error) {
	if server.EtcdCA != "" {
		authorities, err := host.ReadCertificates(p.env.Host.Root, server.EtcdCA)
		if err != nil {
			return nil, err
		}
		p.roots = host.PoolOf(authorities)
	}
	if server.EtcdClient.Certificate == "" {
		return nil, nil
	}
	identity, err := server.EtcdClient.Load(p.env.Host.Root)
	if err == nil && time.Now().After(identity.Leaf.NotAfter) {
		// The certificates probe reports it. Showing it would only add to etcd's log.
		return nil, fmt.Errorf("%s has expired", server.EtcdClient.Certificate)
	}
	return identity, err
}

func (p *endpointsCheck) Check(ctx context.Context) probes.Outcome {
	if len(p.endpoints) == 0 {
		return probes.Outcome{Absent: true}
	}
	if p.unusable != nil {
		return probes.Outcome{Blind: fmt.Errorf("the API server's etcd endpoints: %w", p.unusable)}
	}
	dial.InParallel(len(p.endpoints), func(i int) { p.endpoints[i].ask(ctx, p.env) })

	var seen probes.Outcome
	answering := 0
	for _, e := range p.endpoints {
		seen.Results = append(seen.Results, e.result)
		if e.err == nil {
			answering++
		} else if dial.KindOf(e.err) == dial.AgentLimit {
			seen.Blind = fmt.Errorf("%s: %w", e.conn.Endpoint.Address, e.err)
		}
	}
	if seen.Blind != nil {
		return seen
	}
	snapshot := model.Snapshot{Scope: "endpoints"}
	for _, e := range p.endpoints {
		p.judge(e, answering > 0, &snapshot)
	}
	seen.Snapshots = []model.Snapshot{snapshot}
	seen.Detail = fmt.Sprintf("%d of the API server's %d endpoints answer", answering, len(p.endpoints))
	return seen
}

func (e *endpoint) ask(ctx context.Context, env *probes.Env) {
	t := env.Trace("etcd-endpoint", e.conn.Endpoint.Address)
	// A refusal, as when etcd's own authentication is on, is an answer too.
	if _, e.err = askStatus(ctx, &e.conn, t); e.err == nil || dial.IsCallError(e.err) {
		e.err, e.downSince = nil, time.Time{}
	} else {
		e.downSince = cmp.Or(e.downSince, time.Now())
	}
	e.result = t.Result(e.err)
}

func (p *endpointsCheck) judge(e *endpoint, othersAnswer bool, snapshot *model.Snapshot) {
	address := e.conn.Endpoint.Address
	switch {
	case dial.IsTLSAlert(e.err):
		snapshot.Symptoms = append(snapshot.Symptoms, model.Symptom{
			Problem: certificateRejected, Subject: address, Component: model.Etcd,
			Summary:  "etcd at " + address + " rejects the API server's TLS handshake",
			Evidence: probes.Evidence(e.err.Error(), "the API server's client certificate is "+cmp.Or(p.identity, "not set")),
		})
		return
	case e.err != nil:
		symptom := unreachableEndpoint(address, e.err)
		if othersAnswer {
			symptom.Summary += "; other endpoints answer"
			if time.Since(e.downSince) < p.env.Scaled(rebootAllowance) {
				symptom.Severity = model.Info
			}
		}
		// A member that is down does not mend its certificate.
		snapshot.Symptoms = append(append(snapshot.Symptoms, symptom), cloneSymptoms(e.verdict)...)
		return
	}
	if e.conn.Endpoint.Secure && e.verifiedFor != e.conn.Opened {
		e.verdict, e.verifiedFor = p.verify(&e.conn), e.conn.Opened
	}
	snapshot.Symptoms = append(snapshot.Symptoms, cloneSymptoms(e.verdict)...)
	if len(e.verdict) == 0 {
		snapshot.Disproves = append(snapshot.Disproves,
			model.Key{Problem: etcdUnreachable, Subject: address},
			model.Key{Problem: certificateNameMismatch, Subject: address})
	}
}

// cloneSymptoms keeps what has been sent apart from what is stamped next.
func cloneSymptoms(symptoms []model.Symptom) []model.Symptom {
	symptoms = slices.Clone(symptoms)
	for i := range symptoms {
		symptoms[i].Evidence = slices.Clone(symptoms[i].Evidence)
	}
	return symptoms
}

// verify does what the API server does during its handshake.
func (p *endpointsCheck) verify(conn *dial.Conn) (symptoms []model.Symptom) {
	address, asked, leaf := conn.Endpoint.Address, conn.Endpoint.Host(), conn.Served[0]
	if leaf.VerifyHostname(asked) != nil {
		offered := namesOf(leaf)
		symptoms = append(symptoms, model.Symptom{
			Problem: certificateNameMismatch, Subject: address, Component: model.Etcd,
			Summary:  oneline.FromNode(fmt.Sprintf("etcd at %s is asked for as %s, but its certificate is for %s", address, asked, offered)),
			Evidence: probes.Evidence("name asked for: "+asked, "names offered: "+offered),
		})
	}
	if dated, ok := certificates.JudgeDates(leaf, "The certificate that etcd serves at "+address, time.Now()); ok && dated.Problem == certificateExpired {
		dated.Subject, dated.Component = address, model.Etcd
		return append(symptoms, dated)
	}
	// Without a CA the API server trusts its image's roots, which are not ours to see.
	if p.roots == nil {
		return symptoms
	}
	if err := host.VerifyChain(conn.Served, p.roots, x509.ExtKeyUsageServerAuth); err != nil {
		symptoms = append(symptoms, model.Symptom{
			Problem: certificateRejected, Subject: address, Component: model.Etcd,
			Summary:  oneline.FromNode("The API server does not trust the certificate of etcd at " + address + " with its --etcd-cafile, " + p.ca),
			Evidence: probes.Evidence(err.Error(), "it is issued by "+leaf.Issuer.String()+", and the API server trusts "+p.ca),
		})
	}
	return symptoms
}

func namesOf(certificate *x509.Certificate) string {
	names := slices.Clone(certificate.DNSNames)
	for _, address := range certificate.IPAddresses {
		names = append(names, address.String())
	}
	return cmp.Or(strings.Join(names, ", "), "no name")
}

func unreachableEndpoint(address string, err error) model.Symptom {
	return model.Symptom{
		Problem: etcdUnreachable, Subject: address,
		Summary: "etcd at " + address + " " + dial.Describe(err), Evidence: probes.Evidence(address + ": " + err.Error()),
	}
}
