package network

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/probes"
	"github.com/nodediag/nodediag/probes/dial"
)

const (
	resolvConf  = "/etc/resolv.conf"
	answerLimit = 3 * time.Second
)

// nameServers lists those that the resolver uses. Where the host's file is a link out of
// the agent's mounts, the copy that the kubelet gave its pod stands in.
func (c *check) nameServers() (servers []string, isKnown bool) {
	const most, largest = 3, 64 << 10
	content, err := c.env.Host.Root.ReadFile(resolvConf, largest)
	if target, _ := c.env.Host.Root.Readlink(resolvConf); err != nil && target != "" && c.env.Host.PresenceOf(resolvConf) == host.Unseen {
		content, err = os.ReadFile(resolvConf)
	}
	for line := range strings.Lines(string(content)) {
		if words := strings.Fields(line); len(words) > 1 && words[0] == "nameserver" && len(servers) < most {
			if address, err := netip.ParseAddr(words[1]); err == nil {
				servers = append(servers, address.String())
			}
		}
	}
	return servers, err == nil || errors.Is(err, os.ErrNotExist)
}

func (c *check) askNameServers(ctx context.Context) []model.Symptom {
	servers, isKnown := c.nameServers()
	failures := make([]string, len(servers))
	dial.InParallel(len(servers), func(i int) {
		if err := askNameServer(ctx, net.JoinHostPort(servers[i], c.dnsPort), c.env.Scaled(answerLimit)); err != nil {
			failures[i] = servers[i] + ": " + err.Error()
		}
	})
	if slices.Contains(failures, "") {
		c.good.NameServers = servers
		return nil
	}
	if !isKnown || len(c.good.NameServers) == 0 {
		return nil
	}
	symptom := model.Symptom{Problem: nameServersFailing, Subject: resolvConf, Evidence: probes.Evidence(failures...),
		Summary: fmt.Sprintf("No name server in %s answers: %s", resolvConf, strings.Join(servers, ", "))}
	if len(servers) == 0 {
		symptom.Summary = resolvConf + " names no name server"
	}
	if !slices.Equal(servers, c.good.NameServers) {
		symptom.Summary += "; when names last resolved it had " + strings.Join(c.good.NameServers, ", ")
	}
	return []model.Symptom{symptom}
}

// askNameServer takes any reply for an answer, since a server may refuse to speak for the root.
func askNameServer(ctx context.Context, address string, limit time.Duration) error {
	query, err := (&dnsmessage.Message{
		Header:    dnsmessage.Header{RecursionDesired: true},
		Questions: []dnsmessage.Question{{Name: dnsmessage.MustNewName("."), Type: dnsmessage.TypeSOA, Class: dnsmessage.ClassINET}},
	}).Pack()
	if err != nil {
		return err
	}
	conn, err := new(net.Dialer).DialContext(ctx, "udp", address)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err = conn.SetDeadline(time.Now().Add(limit)); err == nil {
		if _, err = conn.Write(query); err == nil {
			_, err = conn.Read(make([]byte, 512))
		}
	}
	return err
}

func (c *check) askKubeProxy(ctx context.Context) []model.Symptom {
	var conn dial.Conn
	defer conn.Close()
	conn.SetEndpoint(host.Endpoint{Address: c.kubeProxy}, 0, nil)
	// /healthz also fails while the node is being deleted, but older ones have nothing else.
	answer, err := conn.Get(ctx, c.env.Trace("network", c.kubeProxy), "livez", "/livez", answerLimit)
	if err == nil && answer.Code == http.StatusNotFound {
		answer, err = conn.Get(ctx, c.env.Trace("network", c.kubeProxy), "healthz", "/healthz", answerLimit)
	}
	summary := "kube-proxy at " + c.kubeProxy + " cannot keep the rules for Services up to date"
	switch {
	case err == nil && answer.Code == http.StatusOK:
		c.good.KubeProxy = c.kubeProxy
		return nil
	case err == nil && answer.Code == http.StatusServiceUnavailable:
	case c.good.KubeProxy == "" || err == nil:
		return nil
	case dial.KindOf(err) != dial.Refused:
		summary = "kube-proxy at " + c.kubeProxy + " does not answer, so the rules for Services are not kept up to date"
	case c.hasKubeProxyPod():
		summary = "kube-proxy's pod is on the node, but nothing listens at " + c.kubeProxy
	default:
		c.good.KubeProxy = "" // It was removed.
		return nil
	}
	return []model.Symptom{{Problem: kubeProxyFailing, Subject: "kube-proxy", Summary: summary}}
}

func (c *check) hasKubeProxyPod() bool {
	entries, _ := c.env.Host.Root.ReadDir(c.env.Host.PodLogDirs()[0]) // The source for pods' logs says why not.
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return strings.HasPrefix(entry.Name(), "kube-system_kube-proxy-") })
}
