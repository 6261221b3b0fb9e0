// Package network checks the node's link, address, default route, name servers, forwarding
// and kube-proxy. Each is a fault only if the node once had it, so the last good state is saved.
package network

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/host/statefile"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/probes"
	"github.com/nodediag/nodediag/probes/internal/oneline"
)

// Spec describes the check.
var Spec = probes.Spec{
	Name: "network", Area: "Host network", Interval: 5 * time.Second, ReadsKernel: true,
	New: func(env *probes.Env) probes.Check {
		return &check{env: env, kernel: readKernel, dnsPort: "53", kubeProxy: "127.0.0.1:10256", sysfs: "/sys"}
	},
}

// askInterval is how often a server that answers is asked.
const askInterval = 10 * time.Second

type check struct {
	env *probes.Env
	// kernel reads the state of the interface that has the address, or else of the named one.
	kernel                    func(address, link string) (kernelState, error)
	dnsPort, kubeProxy, sysfs string

	store statefile.Store[lastGood]
	good  *lastGood
	flaps flaps
	// These are the latest answers of the name servers and of kube-proxy.
	askedAt        time.Time
	silent, failed []model.Symptom
}

func (c *check) Check(ctx context.Context) probes.Outcome {
	if c.good == nil {
		good, _ := c.store.Load(c.env.StateDir, stateFile, stateVersion)
		good.Version = stateVersion
		c.good = &good
	}
	if address := c.env.NodeAddress; address != "" && address != c.good.Address && c.good.Address != "" {
		// The kubelet has moved on to another address.
		c.good.Address, c.good.Link = "", ""
	}
	address := c.good.Address
	if address == "" {
		address = c.env.NodeAddress
	}
	state, err := c.kernel(address, c.good.Link)
	if err != nil {
		return probes.Outcome{Blind: err}
	}
	uplink := c.judgeUplink(&state)
	if len(c.silent)+len(c.failed) > 0 || c.env.IsDue(c.askedAt, askInterval) {
		c.askedAt, c.silent, c.failed = time.Now(), c.askNameServers(ctx), c.askKubeProxy(ctx)
	}
	symptoms := slices.Concat(uplink, c.judgeForwarding(), c.silent, c.failed)
	detail := c.good.String()
	if err := c.store.Save(c.good); err != nil {
		detail += "; cannot save that: " + err.Error()
	}
	return probes.Saw(model.Snapshot{Symptoms: symptoms}, oneline.FromNode(detail))
}

// String says what is watched, and what the node never had.
func (g *lastGood) String() string {
	var had, absent []string
	for _, part := range []struct{ name, value string }{
		{"address", strings.TrimSpace(g.Address + " " + g.Link)}, {"default route", g.DefaultRoute},
		{"name servers", strings.Join(g.NameServers, " ")}, {"kube-proxy", g.KubeProxy},
	} {
		if part.value == "" {
			absent = append(absent, part.name)
		} else {
			had = append(had, part.name+" "+part.value)
		}
	}
	if len(absent) > 0 {
		had = append(had, "absent: "+strings.Join(absent, ", "))
	}
	return strings.Join(had, "; ")
}
