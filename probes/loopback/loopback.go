// Package loopback checks that the node can reach itself, by address and as localhost.
package loopback

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/probes"
	"github.com/nodediag/nodediag/probes/dial"
)

// Spec describes the check.
var Spec = probes.Spec{
	Name: "loopback", Area: "API server",
	Interval: 2 * time.Second, Retry: time.Second,
	TimesRequests: true, ChartsConnecting: true,
	New: func(env *probes.Env) probes.Check { return &check{env: env, resolve: resolveLocalhost} },
}

const resolveInterval = 15 * time.Second

type check struct {
	env     *probes.Env
	resolve func(context.Context) ([]netip.Addr, error)

	reach      dial.LoopbackTest
	resolvedAt time.Time
	localhost  []netip.Addr
	// answeredBy says where localhost came from.
	answeredBy string
	// unread says why the host's /etc/hosts could not be read.
	unread error
}

func (p *check) Check(ctx context.Context) probes.Outcome {
	t := p.env.Trace("loopback", host.LoopbackAddress)
	port, err := p.reach.Try(ctx, t, p.env.Host)
	var snapshot model.Snapshot
	switch {
	case err == nil:
		snapshot.Disproves = []model.Key{{Problem: loopbackBroken, Subject: "lo"}}
	case dial.KindOf(err) == dial.AgentLimit:
		return probes.Blind(t, err)
	default:
		snapshot.Symptoms = []model.Symptom{p.explain(ctx, err)}
	}

	if p.env.IsDue(p.resolvedAt, resolveInterval) {
		p.lookUpLocalhost(ctx, t)
	}
	detail := fmt.Sprintf("localhost is %v, by %s", p.localhost, p.answeredBy)
	wrong, misdirected := nonLoopbackAddress(p.localhost)
	switch {
	case len(p.localhost) == 0:
		detail = "localhost does not resolve for the agent"
	case !misdirected && p.unread != nil:
	case !misdirected:
		snapshot.Disproves = append(snapshot.Disproves, model.Key{Problem: loopbackBroken, Subject: "localhost"})
	default:
		snapshot.Symptoms = append(snapshot.Symptoms, model.Symptom{
			Problem: loopbackBroken, Subject: "localhost",
			Summary:  fmt.Sprintf("The name localhost resolves to %s, which is not a loopback address", wrong),
			Evidence: probes.Evidence(detail),
			Advice: []string{
				"Save a copy with `sudo sh -c 'f=$(mktemp hosts-XXXXXX) && cat /etc/hosts >$f && mv -nv $f $f.txt'`. " +
					"Then take the name localhost off the line for " + wrong.String() + " in /etc/hosts, if there is one, and make sure that the line `127.0.0.1 localhost` is there.",
			},
		})
	}
	if port != "" {
		detail += "; a firewall allows only some ports on lo, such as " + port
	}
	seen := probes.Saw(snapshot, detail, t.Result(err))
	seen.Blind = p.unread
	return seen
}

func (p *check) explain(ctx context.Context, err error) model.Symptom {
	symptom := model.Symptom{
		Problem: loopbackBroken, Subject: "lo",
		Summary:  "Loopback is broken: lo is up, but connections to 127.0.0.1 do not get through",
		Evidence: probes.Evidence("a connection to the agent's own listener on 127.0.0.1 failed: "+err.Error(), "the ports of the node's components and of the agent cannot be reached there either"),
		Advice:   []string{"Look for a rule that drops traffic on lo. " + dial.SaveFirewallRules + " Then change only that rule: flushing them all would cut off pods and open the node."},
	}
	lo, err := loopbackInterface()
	switch {
	case err != nil:
		symptom.Summary = "Loopback is broken: connections to 127.0.0.1 do not get through"
		symptom.Evidence = append(symptom.Evidence, probes.Evidence("the flags of lo cannot be read: "+err.Error())...)
		return symptom
	case lo.Flags&net.FlagUp == 0:
		symptom.Summary = "Loopback is broken: the interface lo is down"
		symptom.Advice = []string{"Bring it up with `sudo ip link set lo up`."}
	case !slices.Contains(host.OwnAddresses(), host.LoopbackAddress):
		symptom.Summary = "Loopback is broken: lo has lost the address 127.0.0.1"
		symptom.Advice = []string{"Put it back with `sudo ip address add 127.0.0.1/8 dev lo`."}
	}
	symptom.Evidence = append(symptom.Evidence, probes.Evidence("the flags of lo are "+lo.Flags.String())...)
	if own := host.NodeAddress(); own != "" {
		ctx, cancel := context.WithTimeout(ctx, p.env.Scaled(dial.ControlLimit))
		defer cancel()
		verdict := "works"
		if err := dial.ConnectToSelf(ctx, own); err != nil {
			verdict = "fails too"
		}
		symptom.Evidence = append(symptom.Evidence, probes.Evidence("control: a connection to the node's own address, "+own+", "+verdict)...)
	}
	return symptom
}

func loopbackInterface() (net.Interface, error) {
	interfaces, err := net.Interfaces()
	if err != nil {
		return net.Interface{}, err
	}
	for _, candidate := range interfaces {
		if candidate.Flags&net.FlagLoopback != 0 {
			return candidate, nil
		}
	}
	return net.Interface{}, errors.New("there is no loopback interface")
}
