// Package certificates checks the dates of the certificates that the control
// plane serves, and of those that its manifests name.
package certificates

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"slices"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact/safetext"
	"github.com/nodediag/nodediag/probes"
	"github.com/nodediag/nodediag/probes/dial"
	"github.com/nodediag/nodediag/probes/internal/oneline"
)

// Spec describes the check.
var Spec = probes.Spec{
	Name: "certificates", Area: "Certificates and time", Watches: model.APIServer,
	Interval: 2 * time.Minute, Retry: 30 * time.Second,
	TimesRequests: true,
	New:           func(env *probes.Env) probes.Check { return &check{env: env} },
}

// servedCertificate says where a component serves a certificate.
type servedCertificate struct {
	component model.Component
	endpoint  host.Endpoint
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

type check struct {
	env *probes.Env
	// last keeps what each server served, which stays true while it is down.
	last map[host.Endpoint]*x509.Certificate
	// lastRead does the same for files, so that one that cannot be read ends no finding.
	lastRead map[string]*x509.Certificate
}

func (p *check) Check(ctx context.Context) probes.Outcome {
	node := p.env.Host.ControlPlane()
	servers, files := p.list(node)
	if len(servers)+len(files) == 0 {
		return probes.Outcome{Absent: true, Detail: "no control plane on this node", Blind: node.Unseen}
	}
	seen := probes.Outcome{Results: p.fetch(ctx, servers)}
	var snapshot model.Snapshot
	var checked []*x509.Certificate
	judge := func(certificate *x509.Certificate, component model.Component, subject, what string, advice ...string) {
		if slices.ContainsFunc(checked, certificate.Equal) {
			return
		}
		checked = append(checked, certificate)
		if symptom, ok := JudgeDates(certificate, what, time.Now()); ok {
			symptom.Subject, symptom.Component, symptom.Advice = subject, component, advice
			snapshot.Symptoms = append(snapshot.Symptoms, symptom)
		}
	}
	for _, server := range servers {
		if served := p.last[server.endpoint]; served != nil {
			subject := server.endpoint.Address
			if server.endpoint.ServerName != "" {
				subject = server.endpoint.ServerName + subject[len(server.endpoint.Host()):]
			}
			judge(served, server.component, subject,
				fmt.Sprintf("The certificate that %s serves at %s", server.component, subject), p.renewedOnDisk(&server, served)...)
		}
	}
	read := map[string]*x509.Certificate{}
	seen.Blind = node.UnseenAPIServer
	for _, file := range files {
		read[file.path] = p.lastRead[file.path]
		if chain, err := host.ReadCertificates(p.env.Host.Root, file.path); err == nil {
			read[file.path] = chain[0]
		} else if !slices.ContainsFunc(servers, func(s servedCertificate) bool { return s.file == file.path && p.last[s.endpoint] != nil }) {
			seen.Blind = cmp.Or(seen.Blind, fmt.Errorf("a certificate of %s is not checked: %w", file.component, err))
		}
		if certificate := read[file.path]; certificate != nil {
			judge(certificate, file.component, file.path, fmt.Sprintf("The certificate of %s in %s", file.component, oneline.FromNode(file.path)))
		}
	}
	p.lastRead = read
	if len(checked) == 0 {
		// Another probe reports the server that is down.
		seen.Absent, seen.Detail = true, "no certificate has been served or named in a manifest yet"
		return seen
	}
	soonest := slices.MinFunc(checked, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) })
	seen.Detail = fmt.Sprintf("%d checked, the first to expire on %s", len(checked), soonest.NotAfter.UTC().Format(time.DateOnly))
	seen.Snapshots = []model.Snapshot{snapshot}
	return seen
}

func (p *check) list(node *host.ControlPlane) (servers []servedCertificate, files []certificateFile) {
	addFiles := func(component model.Component, paths ...string) {
		for _, path := range paths {
			if path != "" {
				files = append(files, certificateFile{component, path})
			}
		}
	}
	if api := node.APIServer; api != nil {
		server := servedCertificate{
			component: model.APIServer, endpoint: api.Endpoint(), path: host.LivezPath, file: api.Certificate, key: api.Key,
		}
		servers = append(servers, server)
		// OpenShift serves another certificate under this name.
		if server.endpoint.Host() == host.LoopbackAddress {
			server.endpoint.ServerName, server.file = "localhost", ""
			servers = append(servers, server)
		}
		addFiles(model.APIServer, api.Certificate)
		addFiles(model.APIServer, api.ClientCertificates...)
	}
	if etcd := node.Etcd; etcd != nil {
		if identity, err := etcd.ClientCertificate(p.env.Host.Root); err == nil && etcd.Client.Secure {
			servers = append(servers, servedCertificate{component: model.Etcd, endpoint: etcd.Client, file: etcd.Certificate, key: etcd.Key, identity: identity})
		}
		addFiles(model.Etcd, etcd.Certificate, etcd.Peer.Certificate)
	}
	for _, controller := range node.Controllers {
		servers = append(servers, servedCertificate{
			component: controller.Component, endpoint: controller.Endpoint, path: "/healthz",
			file: controller.Serving.Certificate, key: controller.Serving.Key,
		})
		addFiles(controller.Component, controller.Serving.Certificate)
	}
	return servers, files
}

// fetch renews p.last.
func (p *check) fetch(ctx context.Context, servers []servedCertificate) []model.ProbeResult {
	conns := make([]dial.Conn, len(servers))
	results := make([]model.ProbeResult, len(servers))
	dial.InParallel(len(servers), func(i int) {
		server, conn := &servers[i], &conns[i]
		t := p.env.Trace("certificates", server.endpoint.Address)
		conn.SetEndpoint(server.endpoint, 0, server.identity)
		defer conn.Close()
		var err error
		if server.endpoint.GRPC {
			err = conn.Call(ctx, t, "status", etcdserverpb.Maintenance_Status_FullMethodName, dial.LivezLimit, &etcdserverpb.StatusRequest{}, &etcdserverpb.StatusResponse{})
		} else {
			_, err = conn.Get(ctx, t, "request", server.path, dial.LivezLimit)
		}
		if len(conn.Served) > 0 {
			err = nil
		}
		results[i] = t.Result(err)
	})
	// A server that shows no certificate says nothing about one. Its own check counts the failure.
	results = slices.DeleteFunc(results, func(result model.ProbeResult) bool { return !result.OK })
	last := map[host.Endpoint]*x509.Certificate{}
	for _, conn := range conns {
		if last[conn.Endpoint] = p.last[conn.Endpoint]; len(conn.Served) > 0 {
			last[conn.Endpoint] = conn.Served[0]
		}
	}
	p.last = last
	return results
}

func (p *check) renewedOnDisk(server *servedCertificate, served *x509.Certificate) []string {
	if server.file == "" {
		return nil
	}
	chain, err := host.ReadCertificates(p.env.Host.Root, server.file)
	if err != nil || !chain[0].NotAfter.After(served.NotAfter) {
		return nil
	}
	renewed := oneline.FromNode(server.file) + " already holds a later certificate"
	if _, faulty := JudgeDates(chain[0], "", time.Now()); faulty {
		return nil // A restart would gain nothing, and the file has a finding of its own.
	}
	if _, err := (host.KeyPair{Certificate: server.file, Key: server.key}).Load(p.env.Host.Root); err != nil {
		return []string{fmt.Sprintf("%s, but the agent cannot confirm that it fits its key. With the wrong key %s would not start again, so restart it only once "+
			"`sudo openssl x509 -noout -pubkey -in %s` and `sudo openssl pkey -pubout -in %s` print the same key.",
			renewed, server.component, safetext.ShellQuote(server.file), safetext.ShellQuote(cmp.Or(server.key, "KEYFILE")))}
	}
	return []string{fmt.Sprintf("%s, which %s serves once it is restarted. Restart it on one node at a time, while the other nodes are healthy. "+
		"It can be away for a minute or more, and with a single control-plane node that is an outage.", renewed, server.component)}
}
