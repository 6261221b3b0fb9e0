package probes

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/nodediag/nodediag/internal/model"
)

const (
	loopbackAddress = "127.0.0.1"
	// selfLimit outlasts one lost SYN. The kernel alone completes the connection.
	selfLimit = 1500 * time.Millisecond
	// controlLimit is for attempts that only add evidence, and must not delay the finding.
	controlLimit    = 500 * time.Millisecond
	resolveInterval = 15 * time.Second

	saveRules = "Save the rules to a file and read them there: `sudo sh -c 'f=$(mktemp rules-XXXXXX) && nft list ruleset >$f && mv -nv $f $f.txt'`, " +
		"and the same with `iptables-save` in place of `nft list ruleset`."
)

type loopbackProbe struct {
	config  *Config
	resolve func(context.Context) ([]netip.Addr, error)

	reach      loopbackCheck
	resolvedAt time.Time
	localhost  []netip.Addr
	// answeredBy says where localhost came from.
	answeredBy string
	// unread says why the host's /etc/hosts could not be read.
	unread error
}

func (p *loopbackProbe) close() {}

func (p *loopbackProbe) check(ctx context.Context) outcome {
	t := &trace{config: p.config, probe: "loopback", target: loopbackAddress}
	port, err := p.reach.try(ctx, t)
	var snapshot model.Snapshot
	switch {
	case err == nil:
		snapshot.Disproves = []model.Key{{Problem: loopbackBroken, Subject: "lo"}}
	case kindOf(err) == ownFault:
		return t.blind(err)
	default:
		snapshot.Symptoms = []model.Symptom{p.explain(ctx, err)}
	}

	if p.config.isDue(p.resolvedAt, resolveInterval) {
		p.lookUpLocalhost(ctx, t)
	}
	detail := fmt.Sprintf("localhost is %v, by %s", p.localhost, p.answeredBy)
	wrong, misdirected := misdirection(p.localhost)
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
			Evidence: evidence(detail),
			Advice: []string{
				"Save a copy with `sudo sh -c 'f=$(mktemp hosts-XXXXXX) && cat /etc/hosts >$f && mv -nv $f $f.txt'`. " +
					"Then take the name localhost off the line for " + wrong.String() + " in /etc/hosts, if there is one, and make sure that the line `127.0.0.1 localhost` is there.",
			},
		})
	}
	if port != "" {
		detail += "; a firewall allows only some ports on lo, such as " + port
	}
	seen := saw(snapshot, detail, t.result(err))
	seen.blind = p.unread
	return seen
}

func (p *loopbackProbe) explain(ctx context.Context, err error) model.Symptom {
	symptom := model.Symptom{
		Problem: loopbackBroken, Subject: "lo",
		Summary:  "Loopback is broken: lo is up, but connections to 127.0.0.1 do not get through",
		Evidence: evidence("a connection to the agent's own listener on 127.0.0.1 failed: "+err.Error(), "the ports of the node's components and of the agent cannot be reached there either"),
		Advice:   []string{"Look for a rule that drops traffic on lo. " + saveRules + " Then change only that rule: flushing them all would cut off pods and open the node."},
	}
	lo, err := loopbackInterface()
	switch {
	case err != nil:
		symptom.Summary = "Loopback is broken: connections to 127.0.0.1 do not get through"
		symptom.Evidence = append(symptom.Evidence, evidence("the flags of lo cannot be read: "+err.Error())...)
		return symptom
	case lo.Flags&net.FlagUp == 0:
		symptom.Summary = "Loopback is broken: the interface lo is down"
		symptom.Advice = []string{"Bring it up with `sudo ip link set lo up`."}
	case !slices.Contains(ownAddresses(), loopbackAddress):
		symptom.Summary = "Loopback is broken: lo has lost the address 127.0.0.1"
		symptom.Advice = []string{"Put it back with `sudo ip address add 127.0.0.1/8 dev lo`."}
	}
	symptom.Evidence = append(symptom.Evidence, evidence("the flags of lo are "+lo.Flags.String())...)
	if own := nodeAddress(); own != "" {
		ctx, cancel := context.WithTimeout(ctx, p.config.scaled(controlLimit))
		defer cancel()
		verdict := "works"
		if err := connectToSelf(ctx, own); err != nil {
			verdict = "fails too"
		}
		symptom.Evidence = append(symptom.Evidence, evidence("control: a connection to the node's own address, "+own+", "+verdict)...)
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

func ownAddresses() []string {
	assigned, _ := net.InterfaceAddrs()
	var all []string
	for _, address := range assigned {
		if network, ok := address.(*net.IPNet); ok {
			all = append(all, network.IP.String())
		}
	}
	return all
}

// nodeAddress is the node's first ordinary address, or empty.
func nodeAddress() string {
	for _, address := range ownAddresses() {
		if net.ParseIP(address).IsGlobalUnicast() {
			return address
		}
	}
	return ""
}
