package engine

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

// portPrefix and a number make the subject of a hint for the SeveralPorts rule.
const portPrefix = "port "

// portTimeouts is a run of timed-out connects to one loopback port. One port can
// be firewalled or swamped; two at once point to loopback itself.
type portTimeouts struct {
	port        string
	first, last time.Time
	count       int
	evidence    []model.Evidence
}

func isPortTimeout(problem *catalog.Problem, s *model.Symptom) bool {
	return problem.Has(catalog.SeveralPorts) && s.Weight == model.Hint && strings.HasPrefix(s.Subject, portPrefix)
}

func (e *Engine) portTimedOut(n *node, source string, s model.Symptom) {
	const together, enoughTimeouts, enoughPorts = 90 * time.Second, 2, 2
	at := wall(s.Time)
	run, known := n.ports.get(s.Subject)
	if !known || at.Sub(run.last) > together {
		run = &portTimeouts{port: s.Subject, first: model.Earlier(at, wall(s.Since))}
	}
	run.last, run.count, run.evidence = at, run.count+1+s.Repeats, s.Evidence
	n.ports.put(s.Subject, run)

	failing := slices.DeleteFunc(n.ports.values(), func(r *portTimeouts) bool {
		return r.count < enoughTimeouts || at.Sub(r.last) > together
	})
	if len(failing) < enoughPorts {
		return
	}
	slices.SortFunc(failing, func(a, b *portTimeouts) int { return cmp.Compare(a.port, b.port) })
	broken := model.Symptom{Stamp: s.Stamp, Problem: s.Problem, Subject: "lo", Weight: model.Proof}
	ports := make([]string, len(failing))
	for i, r := range failing {
		ports[i] = strings.TrimPrefix(r.port, portPrefix)
		broken.Since = model.Earlier(broken.Since, r.first)
		broken.Evidence = append(broken.Evidence, r.evidence...)
	}
	broken.Summary = fmt.Sprintf("Connections to several loopback ports time out (%s), so loopback itself is broken", strings.Join(ports, ", "))
	e.logged(n, source, broken)
}

func isLoopbackAddress(hostPort string) bool {
	address, err := netip.ParseAddrPort(hostPort)
	return err == nil && address.Addr().IsLoopback() || strings.HasPrefix(hostPort, "localhost:")
}
