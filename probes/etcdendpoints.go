package probes

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

// rebootAllowance is how long one endpoint may be away, while others do the
// work, before that is more than information. From here a planned reboot looks
// like a failure, and that node's own agent knows which it is.
const rebootAllowance = 5 * time.Minute

// endpointsProbe asks each of the API server's etcd endpoints as the API server
// would: by the same name, with the same certificate, trusting the same CA.
type endpointsProbe struct {
	config    *Config
	endpoints []*endpoint
	roots     *x509.CertPool
	// ca and identity are host paths, for evidence.
	ca, identity string
	unusable     error
}

type endpoint struct {
	link      link
	downSince time.Time
	err       error
	result    model.ProbeResult
	// verdict is that on the certificate of the connection made at verifiedFor.
	verdict     []model.Symptom
	verifiedFor time.Time
}

func (p *endpointsProbe) close() {
	for _, e := range p.endpoints {
		e.link.close()
	}
}

func (p *endpointsProbe) configure(config *Config, server *apiServerLayout) {
	server = cmp.Or(server, &apiServerLayout{})
	previous := p.endpoints
	*p = endpointsProbe{config: config, ca: server.etcdCA, identity: server.etcdClient.certificate}
	var identity *tls.Certificate
	if slices.ContainsFunc(server.etcdServers, func(t target) bool { return t.secure }) {
		identity, p.unusable = p.loadCredentials(server)
	}
	for _, to := range server.etcdServers {
		to.grpc = true
		e := &endpoint{}
		if i := slices.IndexFunc(previous, func(e *endpoint) bool { return e.link.target == to }); i >= 0 {
			e, previous = previous[i], slices.Delete(slices.Clone(previous), i, i+1)
		}
		e.link.aim(to, etcdConnectionAge, identity)
		p.endpoints = append(p.endpoints, e)
	}
	for _, e := range previous {
		e.link.close()
	}
}

func (p *endpointsProbe) loadCredentials(server *apiServerLayout) (*tls.Certificate, error) {
	if server.etcdCA != "" {
		authorities, err := readCertificates(p.config.Root, server.etcdCA)
		if err != nil {
			return nil, err
		}
		p.roots = poolOf(authorities)
	}
	if server.etcdClient.certificate == "" {
		return nil, nil
	}
	identity, err := server.etcdClient.load(p.config.Root)
	if err == nil && time.Now().After(identity.Leaf.NotAfter) {
		// The certificates probe reports it. Showing it would only add to etcd's log.
		return nil, fmt.Errorf("%s has expired", server.etcdClient.certificate)
	}
	return identity, err
}

func (p *endpointsProbe) check(ctx context.Context) outcome {
	if len(p.endpoints) == 0 {
		return outcome{absent: true}
	}
	if p.unusable != nil {
		return outcome{blind: fmt.Errorf("the API server's etcd endpoints: %w", p.unusable)}
	}
	together(len(p.endpoints), func(i int) { p.endpoints[i].ask(ctx, p.config) })

	var seen outcome
	answering := 0
	for _, e := range p.endpoints {
		seen.results = append(seen.results, e.result)
		if e.err == nil {
			answering++
		} else if kindOf(e.err) == ownFault {
			seen.blind = fmt.Errorf("%s: %w", e.link.target.address, e.err)
		}
	}
	if seen.blind != nil {
		return seen
	}
	snapshot := model.Snapshot{Scope: "endpoints"}
	for _, e := range p.endpoints {
		p.judge(e, answering > 0, &snapshot)
	}
	seen.snapshots = []model.Snapshot{snapshot}
	seen.detail = fmt.Sprintf("%d of the API server's %d endpoints answer", answering, len(p.endpoints))
	return seen
}

func (e *endpoint) ask(ctx context.Context, config *Config) {
	t := &trace{config: config, probe: "etcd-endpoint", target: e.link.target.address}
	// A refusal, as when etcd's own authentication is on, is an answer too.
	if _, e.err = askStatus(ctx, &e.link, t); e.err == nil || isCallError(e.err) {
		e.err, e.downSince = nil, time.Time{}
	} else {
		e.downSince = cmp.Or(e.downSince, time.Now())
	}
	e.result = t.result(e.err)
}

func (p *endpointsProbe) judge(e *endpoint, othersAnswer bool, snapshot *model.Snapshot) {
	address := e.link.target.address
	switch {
	case isTLSAlert(e.err):
		snapshot.Symptoms = append(snapshot.Symptoms, model.Symptom{
			Problem: certificateRejected, Subject: address, Component: model.Etcd,
			Summary:  "etcd at " + address + " rejects the API server's TLS handshake",
			Evidence: evidence(e.err.Error(), "the API server's client certificate is "+cmp.Or(p.identity, "not set")),
		})
		return
	case e.err != nil:
		symptom := unreachableEndpoint(address, e.err)
		if othersAnswer {
			symptom.Summary += "; other endpoints answer"
			if time.Since(e.downSince) < p.config.scaled(rebootAllowance) {
				symptom.Severity = model.Info
			}
		}
		// A member that is down does not mend its certificate.
		snapshot.Symptoms = append(append(snapshot.Symptoms, symptom), cloneSymptoms(e.verdict)...)
		return
	}
	if e.link.target.secure && e.verifiedFor != e.link.opened {
		e.verdict, e.verifiedFor = p.verify(&e.link), e.link.opened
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
func (p *endpointsProbe) verify(l *link) (symptoms []model.Symptom) {
	address, asked, leaf := l.target.address, l.target.host(), l.served[0]
	if leaf.VerifyHostname(asked) != nil {
		offered := namesOf(leaf)
		symptoms = append(symptoms, model.Symptom{
			Problem: certificateNameMismatch, Subject: address, Component: model.Etcd,
			Summary:  brief(fmt.Sprintf("etcd at %s is asked for as %s, but its certificate is for %s", address, asked, offered)),
			Evidence: evidence("name asked for: "+asked, "names offered: "+offered),
		})
	}
	if dated, ok := judgeDates(leaf, "The certificate that etcd serves at "+address, time.Now()); ok && dated.Problem == certificateExpired {
		dated.Subject, dated.Component = address, model.Etcd
		return append(symptoms, dated)
	}
	// Without a CA the API server trusts its image's roots, which are not ours to see.
	if p.roots == nil {
		return symptoms
	}
	if err := verifyChain(l.served, p.roots, x509.ExtKeyUsageServerAuth); err != nil {
		symptoms = append(symptoms, model.Symptom{
			Problem: certificateRejected, Subject: address, Component: model.Etcd,
			Summary:  "The API server cannot trust the certificate of etcd at " + address,
			Evidence: evidence(err.Error(), "it is issued by "+leaf.Issuer.String()+", and the API server trusts "+p.ca),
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
		Summary: "etcd at " + address + " " + symptomOf(err), Evidence: evidence(address + ": " + err.Error()),
	}
}

// isTLSAlert reports whether the server itself ended the handshake. Under
// TLS 1.3 that shows only at the first read.
func isTLSAlert(err error) bool {
	failure, ok := errors.AsType[*net.OpError](err)
	return ok && failure.Op == "remote error"
}
