package probes

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
)

// servedCertificate says where a component serves a certificate.
type servedCertificate struct {
	component model.Component
	target    target
	// path is asked for, since a server may log a connection with no request.
	path string
	// file and key are where the certificate comes from, if that is known.
	file, key string
	identity  *tls.Certificate
}

type certificateFile struct {
	component model.Component
	path      string
}

type certificateProbe struct {
	config *Config
	survey survey
	// last keeps what each server served, which stays true while it is down.
	last map[target]*x509.Certificate
	// lastRead does the same for files, so that one that cannot be read ends no finding.
	lastRead map[string]*x509.Certificate
}

func (p *certificateProbe) close() {}

func (p *certificateProbe) check(ctx context.Context) outcome {
	node := p.survey.current()
	servers, files := p.inventory(node)
	if len(servers)+len(files) == 0 {
		return outcome{absent: true, detail: "no control plane on this node", blind: node.unseen}
	}
	seen := outcome{results: p.fetch(ctx, servers)}
	var snapshot model.Snapshot
	var checked []*x509.Certificate
	judge := func(certificate *x509.Certificate, component model.Component, subject, what string, advice ...string) {
		if slices.ContainsFunc(checked, certificate.Equal) {
			return
		}
		checked = append(checked, certificate)
		if symptom, ok := judgeDates(certificate, what, time.Now()); ok {
			symptom.Subject, symptom.Component, symptom.Advice = subject, component, advice
			snapshot.Symptoms = append(snapshot.Symptoms, symptom)
		}
	}
	for _, server := range servers {
		if served := p.last[server.target]; served != nil {
			subject := server.target.address
			if server.target.serverName != "" {
				subject = server.target.serverName + subject[len(server.target.host()):]
			}
			judge(served, server.component, subject,
				fmt.Sprintf("The certificate that %s serves at %s", server.component, subject), p.renewedOnDisk(&server, served)...)
		}
	}
	read := map[string]*x509.Certificate{}
	seen.blind = node.unseenAPIServer
	for _, file := range files {
		read[file.path] = p.lastRead[file.path]
		if chain, err := readCertificates(p.config.Root, file.path); err == nil {
			read[file.path] = chain[0]
		} else if !slices.ContainsFunc(servers, func(s servedCertificate) bool { return s.file == file.path && p.last[s.target] != nil }) {
			seen.blind = cmp.Or(seen.blind, fmt.Errorf("a certificate of %s is not checked: %w", file.component, err))
		}
		if certificate := read[file.path]; certificate != nil {
			judge(certificate, file.component, file.path, fmt.Sprintf("The certificate of %s in %s", file.component, brief(file.path)))
		}
	}
	p.lastRead = read
	if len(checked) == 0 {
		// Another probe reports the server that is down.
		seen.absent, seen.detail = true, "no certificate has been served or named in a manifest yet"
		return seen
	}
	soonest := slices.MinFunc(checked, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) })
	seen.detail = fmt.Sprintf("%d checked, the first to expire on %s", len(checked), soonest.NotAfter.UTC().Format(time.DateOnly))
	seen.snapshots = []model.Snapshot{snapshot}
	return seen
}

func (p *certificateProbe) inventory(node *layout) (servers []servedCertificate, files []certificateFile) {
	addFiles := func(component model.Component, paths ...string) {
		for _, path := range paths {
			if path != "" {
				files = append(files, certificateFile{component, path})
			}
		}
	}
	if api := node.apiServer; api != nil {
		server := servedCertificate{
			component: model.APIServer, target: api.target(), path: livezPath, file: api.certificate, key: api.key,
		}
		servers = append(servers, server)
		// OpenShift serves another certificate under this name.
		if server.target.host() == loopbackAddress {
			server.target.serverName, server.file = "localhost", ""
			servers = append(servers, server)
		}
		addFiles(model.APIServer, api.certificate)
		addFiles(model.APIServer, api.clientCertificates...)
	}
	if etcd := node.etcd; etcd != nil {
		if identity, err := etcd.identity(p.config.Root); err == nil && etcd.client.secure {
			servers = append(servers, servedCertificate{component: model.Etcd, target: etcd.client, file: etcd.certificate, key: etcd.key, identity: identity})
		}
		addFiles(model.Etcd, etcd.certificate, etcd.peerCertificate)
	}
	for _, controller := range node.controllers {
		servers = append(servers, controller)
		addFiles(controller.component, controller.file)
	}
	return servers, files
}

// fetch renews p.last.
func (p *certificateProbe) fetch(ctx context.Context, servers []servedCertificate) []model.ProbeResult {
	links := make([]link, len(servers))
	results := make([]model.ProbeResult, len(servers))
	together(len(servers), func(i int) {
		server, l := &servers[i], &links[i]
		t := &trace{config: p.config, probe: "certificates", target: server.target.address}
		l.aim(server.target, 0, server.identity)
		defer l.close()
		var err error
		if server.target.grpc {
			_, err = askStatus(ctx, l, t)
		} else {
			_, err = l.get(ctx, t, "request", server.path, livezLimit)
		}
		if len(l.served) > 0 {
			err = nil
		}
		results[i] = t.result(err)
	})
	last := map[target]*x509.Certificate{}
	for _, l := range links {
		if last[l.target] = p.last[l.target]; len(l.served) > 0 {
			last[l.target] = l.served[0]
		}
	}
	p.last = last
	return results
}

func (p *certificateProbe) renewedOnDisk(server *servedCertificate, served *x509.Certificate) []string {
	if server.file == "" {
		return nil
	}
	chain, err := readCertificates(p.config.Root, server.file)
	if err != nil || !chain[0].NotAfter.After(served.NotAfter) {
		return nil
	}
	renewed := brief(server.file) + " already holds a later certificate"
	if _, faulty := judgeDates(chain[0], "", time.Now()); faulty {
		return nil // A restart would gain nothing, and the file has a finding of its own.
	}
	if _, err := (keyPair{server.file, server.key}).load(p.config.Root); err != nil {
		return []string{fmt.Sprintf("%s, but the agent cannot confirm that it fits its key. With the wrong key %s would not start again, so restart it only once "+
			"`sudo openssl x509 -noout -pubkey -in %s` and `sudo openssl pkey -pubout -in %s` print the same key.",
			renewed, server.component, safetext.ShellQuote(server.file), safetext.ShellQuote(cmp.Or(server.key, "KEYFILE")))}
	}
	return []string{fmt.Sprintf("%s, which %s serves once it is restarted. Restart it on one node at a time, while the other nodes are healthy. "+
		"It can be away for a minute or more, and with a single control-plane node that is an outage.", renewed, server.component)}
}

// judgeDates finds a certificate that is invalid now or nearly used up: in the
// last tenth of its life, and its last 30 days. Whatever rotates certificates by
// itself does so before then, however short they are.
func judgeDates(certificate *x509.Certificate, what string, now time.Time) (model.Symptom, bool) {
	const share, longestNotice = 10, 30 * 24 * time.Hour
	// A certificate issued a moment ago may come from a clock a little ahead.
	const skew = time.Minute
	when := func(t time.Time) string { return t.UTC().Format(time.RFC3339) }
	symptom := model.Symptom{
		Problem: certificateExpired,
		Evidence: evidence(fmt.Sprintf("%s, issued by %s, is valid from %s to %s",
			certificate.Subject, certificate.Issuer, when(certificate.NotBefore), when(certificate.NotAfter))),
	}
	switch {
	case now.After(certificate.NotAfter):
		symptom.Summary, symptom.Since = what+" expired at "+when(certificate.NotAfter), certificate.NotAfter
	case now.Add(skew).Before(certificate.NotBefore):
		symptom.Summary = what + " is not valid until " + when(certificate.NotBefore) + ": this node's clock or the issuer's is wrong"
	case certificate.NotAfter.Sub(now) < min(certificate.NotAfter.Sub(certificate.NotBefore)/share, longestNotice):
		symptom.Problem, symptom.Summary = certificateExpiring, what+" expires at "+when(certificate.NotAfter)
	default:
		return model.Symptom{}, false
	}
	return symptom, true
}
