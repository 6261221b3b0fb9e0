// Package custom runs the checks that the user's packs declare.
package custom

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/host/cgroups"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/probes"
	"github.com/nodediag/nodediag/probes/dial"
	"github.com/nodediag/nodediag/probes/internal/oneline"
)

// Name is the source's.
const Name = "checks"

const answerLimit = 3 * time.Second

// Spec describes the one source that runs them all.
func Spec(declared []model.Check) probes.Spec {
	return probes.Spec{
		Name: Name, Interval: 10 * time.Second, TimesRequests: true,
		New: func(env *probes.Env) probes.Check { return &check{env, declared} },
	}
}

type check struct {
	env      *probes.Env
	declared []model.Check
}

func (c *check) Check(ctx context.Context) probes.Outcome {
	if len(c.declared) == 0 {
		return probes.Outcome{Absent: true, Detail: "no pack declares a check"}
	}
	faults, unseen := make([]string, len(c.declared)), make([]error, len(c.declared))
	dial.InParallel(len(c.declared), func(i int) { faults[i], unseen[i] = c.run(ctx, &c.declared[i]) })
	seen := probes.Outcome{Detail: model.Count(len(c.declared), "check"), Blind: cmp.Or(unseen...)}
	for i, declared := range c.declared {
		snapshot := model.Snapshot{Scope: declared.Name}
		if faults[i] != "" {
			snapshot.Symptoms = []model.Symptom{{Problem: declared.Problem, Subject: declared.Name, Summary: oneline.FromNode(faults[i])}}
		}
		if unseen[i] == nil {
			seen.Snapshots = append(seen.Snapshots, snapshot)
		}
	}
	return seen
}

// run says what is wrong, if anything. The error says why that cannot be known.
func (c *check) run(ctx context.Context, declared *model.Check) (fault string, unseen error) {
	ctx, cancel := context.WithTimeout(ctx, c.env.Scaled(answerLimit))
	defer cancel()
	switch {
	case declared.File != "":
		return c.file(declared.File, declared.Matches)
	case declared.Unit != "":
		return c.unit(declared.Unit)
	case declared.TCP != "":
		return connect(ctx, declared.TCP), nil
	case declared.HTTP != "":
		return get(ctx, declared.HTTP), nil
	}
	if value, want := c.env.Host.Sysctl(declared.Sysctl), strings.Join(strings.Fields(declared.Value), " "); value != want {
		return fmt.Sprintf("%s is %s, and should be %s", declared.Sysctl, cmp.Or(value, "not there"), want), nil
	}
	return "", nil
}

func (c *check) file(name, pattern string) (fault string, unseen error) {
	const largest = 1 << 20
	switch presence := c.env.Host.PresenceOf(name); {
	case presence == host.Unseen:
		return "", errors.New(name + " is not among the agent's mounts")
	case presence == host.Missing:
		return name + " does not exist", nil
	case pattern == "":
		return "", nil
	}
	content, err := c.env.Host.Root.ReadFile(name, largest)
	if matched, _ := regexp.Match("(?m)"+pattern, content); err == nil && !matched { // The pattern was checked with its pack.
		return name + " holds nothing that matches " + pattern, nil
	}
	return "", err
}

// unit goes by the unit's cgroup, since the agent has no access to systemd's bus.
func (c *check) unit(name string) (fault string, unseen error) {
	if path.Ext(name) == "" {
		name += ".service"
	}
	groups := cgroups.Open(c.env.Host).Groups()
	if len(groups) == 0 {
		return "", errors.New(cgroups.Mount + " is not in view")
	}
	if !slices.ContainsFunc(groups, func(g cgroups.Group) bool { return g.Name == name && len(g.PIDs()) > 0 }) {
		return "The unit " + name + " is not running", nil
	}
	return "", nil
}

func connect(ctx context.Context, address string) (fault string) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return address + " accepts no connection: " + dial.Describe(err)
	}
	_ = conn.Close()
	return ""
}

// get follows no redirect and uses no proxy, so that only the declared address is asked.
func get(ctx context.Context, address string) (fault string) {
	transport := &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}} //nolint:gosec // Nothing is sent, and only the status is used.
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	var response *http.Response
	if err == nil {
		response, err = transport.RoundTrip(request)
	}
	// A query may hold a token.
	shown, _, _ := strings.Cut(address, "?")
	if err != nil {
		return shown + " does not answer: " + dial.Describe(err)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		return fmt.Sprintf("%s answers with the status %d", shown, response.StatusCode)
	}
	return ""
}
