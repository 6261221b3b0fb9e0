package probes

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/catalog"
	"github.com/nodediag/nodediag/internal/observe"
	"github.com/nodediag/nodediag/internal/report"
)

// servedCertificate says where a component serves a certificate.
type servedCertificate struct {
	component catalog.Component
	target    target
	// path is asked for, since a server may log a connection with no request.
	path string
	// file is where the certificate comes from, if that is known.
	file     string
	identity *tls.Certificate
}

type certificateFile struct {
	component catalog.Component
	path      string
}

type certificateProbe struct {
	config *Config
	survey survey
	// last keeps what each server served, which stays true while it is down.
	last map[target]*x509.Certificate
}

func (p *certificateProbe) close() {}

func (p *certificateProbe) check(ctx context.Context) outcome {
	node := p.survey.current()
	servers, files := p.inventory(node)
	if len(servers)+len(files) == 0 {
		return outcome{absent: true, detail: "no control plane on this node", blind: node.unseen}
	}
	seen := outcome{results: p.fetch(ctx, servers)}
	var snapshot observe.Snapshot
	var checked []*x509.Certificate
	judge := func(certificate *x509.Certificate, component catalog.Component, subject, what string, advice ...string) {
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
	var unread error
	for _, file := range files {
		chain, err := readCertificates(p.config.Root, file.path)
		if err == nil {
			judge(chain[0], file.component, file.path, fmt.Sprintf("The certificate of %s in %s", file.component, brief(file.path)))
		} else if !errors.Is(err, fs.ErrNotExist) {
			unread = cmp.Or(unread, err)
		}
	}
	if len(checked) == 0 {
		// Another probe reports the server that is down.
		seen.absent, seen.detail, seen.blind = true, "no certificate has been served or found on disk yet", unread
		return seen
	}
	soonest := slices.MinFunc(checked, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) })
	seen.detail = fmt.Sprintf("%d checked, the first to expire on %s", len(checked), soonest.NotAfter.UTC().Format(time.DateOnly))
	if unread != nil {
		seen.detail += "; not checked: " + brief(unread.Error())
	}
	seen.snapshots = []observe.Snapshot{snapshot}
	return seen
}

func (p *certificateProbe) inventory(node *layout) (servers []servedCertificate, files []certificateFile) {
	addFiles := func(component catalog.Component, paths ...string) {
		for _, path := range paths {
			if path != "" {
				files = append(files, certificateFile{component, path})
			}
		}
	}
	if api := node.apiServer; api != nil {
		server := servedCertificate{
			component: catalog.APIServer, target: api.target(), path: livezPath, file: api.certificate,
		}
		servers = append(servers, server)
		// OpenShift serves another certificate under this name.
		if server.target.host() == loopbackAddress {
			server.target.serverName, server.file = "localhost", ""
			servers = append(servers, server)
		}
		addFiles(catalog.APIServer, api.certificate)
		addFiles(catalog.APIServer, api.clientCertificates...)
	}
	if etcd := node.etcd; etcd != nil {
		if identity, err := etcd.identity(p.config.Root); err == nil && etcd.client.secure {
			servers = append(servers, servedCertificate{component: catalog.Etcd, target: etcd.client, file: etcd.certificate, identity: identity})
		}
		addFiles(catalog.Etcd, etcd.certificate, etcd.peerCertificate)
	}
	for _, controller := range node.controllers {
		servers = append(servers, controller)
		addFiles(controller.component, controller.file)
	}
	return servers, files
}

// fetch renews p.last.
func (p *certificateProbe) fetch(ctx context.Context, servers []servedCertificate) []report.ProbeResult {
	links := make([]link, len(servers))
	results := make([]report.ProbeResult, len(servers))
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
	return []string{fmt.Sprintf("%s already holds a later certificate. Restart %s so that it serves that one.", brief(server.file), server.component)}
}

// judgeDates finds a certificate that is invalid now or nearly used up: in the
// last tenth of its life, and its last 30 days. Whatever rotates certificates by
// itself does so before then, however short they are.
func judgeDates(certificate *x509.Certificate, what string, now time.Time) (observe.Symptom, bool) {
	const share, longestNotice = 10, 30 * 24 * time.Hour
	// A certificate issued a moment ago may come from a clock a little ahead.
	const skew = time.Minute
	when := func(t time.Time) string { return t.UTC().Format(time.RFC3339) }
	symptom := observe.Symptom{
		Problem: catalog.CertificateExpired,
		Evidence: evidence(fmt.Sprintf("%s, issued by %s, is valid from %s to %s",
			certificate.Subject, certificate.Issuer, when(certificate.NotBefore), when(certificate.NotAfter))),
	}
	switch {
	case now.After(certificate.NotAfter):
		symptom.Summary, symptom.Since = what+" expired at "+when(certificate.NotAfter), certificate.NotAfter
	case now.Add(skew).Before(certificate.NotBefore):
		symptom.Summary = what + " is not valid until " + when(certificate.NotBefore) + ": this node's clock or the issuer's is wrong"
	case certificate.NotAfter.Sub(now) < min(certificate.NotAfter.Sub(certificate.NotBefore)/share, longestNotice):
		symptom.Problem, symptom.Summary = catalog.CertificateExpiring, what+" expires at "+when(certificate.NotAfter)
	default:
		return observe.Symptom{}, false
	}
	return symptom, true
}
