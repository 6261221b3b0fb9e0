package cluster

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/redact"
	"github.com/nodediag/nodediag/internal/redact/safetext"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

// The most that is kept of what a peer says. Lengths are in bytes.
const (
	maxEvidence                      = 8
	maxSubject, maxSummary, maxQuote = 256, 1000, 4000
	maxEtcdMembers                   = 32
)

var (
	nodeName    = regexp.MustCompile(`^[A-Za-z0-9][-A-Za-z0-9_.]{0,252}$`)
	problemName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]{0,99}$`)
)

func isName(text string) bool { return nodeName.MatchString(text) }

// adopt turns a peer's answer into a report about that peer and no other node, on this
// node's clock, with this agent's advice.
func adopt(said *model.PeerReport, peer *model.Peer, problems *catalog.Catalog, now time.Time) model.Report {
	// An answer is up to askLimit old, so only a greater difference is the clocks'.
	shift := now.Sub(said.Time)
	if shift.Abs() <= askLimit+time.Second {
		shift = 0
	}
	ourTime := func(t time.Time) time.Time {
		if t.IsZero() {
			return t
		}
		return model.Earlier(model.Later(t.Add(shift), time.Unix(0, 0)), now).UTC()
	}
	peer.Detailed, peer.Omitted, peer.OutOfService, peer.Maintenance = said.Detailed, max(said.Omitted, 0), said.OutOfService, said.Maintenance
	if said.Etcd != nil {
		peer.Etcd = &model.EtcdMember{Healthy: said.Etcd.Healthy, ExpectedMembers: min(max(said.Etcd.ExpectedMembers, 0), maxEtcdMembers)}
		peer.ControlPlane = true
	}
	r := model.Report{Node: peer.Node, Time: now}
	for i := range said.Findings {
		told := &said.Findings[i]
		problem, known := problems.Lookup(told.Problem)
		if !known {
			problem = &catalog.Problem{Title: "A problem that only that node's agent knows"}
		}
		f := model.Finding{
			ID: strconv.Itoa(i + 1), Problem: told.Problem, Severity: told.Severity, Node: peer.Node, Subject: line(told.Subject, maxSubject),
			Since: cmp.Or(ourTime(told.Since), now), LastSeen: now, Count: 1,
		}
		if isName(string(told.Component)) {
			f.Component = told.Component
		}
		if told.Cause > 0 && told.Cause <= i {
			f.CausedBy = new(strconv.Itoa(told.Cause))
		}
		f.Advice = append([]string{"Go to " + peer.Node + ", whose own report has all the evidence and the exact steps: `" + ownReport + "`."}, problem.Advice...)
		f.Public = model.Wording{Summary: cmp.Or(line(told.PublicSummary, maxSummary), problem.Title), Advice: f.Advice}
		f.Summary = cmp.Or(line(told.Summary, maxSummary), f.Public.Summary)
		for _, e := range told.Evidence {
			kept := model.Evidence{
				Time: ourTime(e.Time), Source: line(e.Source, maxSubject), Line: max(e.Line, 0), Text: redact.Text(safetext.Truncate(e.Text, maxQuote)),
			}
			if e.Kind == model.DiffEvidence {
				kept.Kind = e.Kind
			}
			f.Evidence = append(f.Evidence, kept)
		}
		r.Findings = append(r.Findings, f)
	}
	return r
}

const ownReport = "sudo curl --unix-socket /run/nodediag/debug.sock http://localhost/debug/findings"

func line(text string, limit int) string {
	return safetext.Truncate(safetext.Line(strings.TrimSpace(safetext.Truncate(text, limit))), limit)
}
