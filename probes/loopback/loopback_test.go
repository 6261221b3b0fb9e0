package loopback

import (
	"context"
	"errors"
	"net/netip"
	"os"
	"slices"
	"testing"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/nodetest"
)

func TestLocalhostMustBeLoopback(t *testing.T) {
	for _, c := range []struct {
		hosts, resolved string
		broken          bool
	}{
		{"127.0.0.1 localhost.localdomain localhost\n", "192.0.2.9", false},
		{"::1\tLOCALHOST # six\n", "192.0.2.9", false},
		{"192.0.2.7 node localhost\n", "127.0.0.1", true},
		{"#127.0.0.1 localhost\n127.0.0.1 localhost4\n", "192.0.2.9", true},
		{"192.0.2.7 localhost\n::1 localhost\n", "127.0.0.1", true},
		{"::1 localhost\n192.0.2.7 localhost\n127.0.0.1 localhost\n", "127.0.0.1", true},
		{"127.0.0.1 localhost\n192.0.2.7 node localhost\n", "192.0.2.9", false},
		{"", "127.0.0.1", false},
		{"", "", false},
	} {
		n := nodetest.NewNode(t)
		n.Write("/etc/hosts", c.hosts)
		p := &check{env: n.Env(), resolve: func(context.Context) ([]netip.Addr, error) {
			address, err := netip.ParseAddr(c.resolved)
			if err != nil {
				return nil, err
			}
			return []netip.Addr{address}, nil
		}}
		got := p.Check(t.Context()).Snapshots[0].Symptoms
		if slices.ContainsFunc(got, func(s model.Symptom) bool { return s.Problem == "LoopbackBroken" && s.Subject == "localhost" }) != c.broken {
			t.Errorf("hosts %q, resolver %q: got %+v", c.hosts, c.resolved, got)
		}
	}
}

func TestUnreadableHostsFileFailsTheSource(t *testing.T) {
	t.Parallel()
	n := nodetest.NewNode(t)
	nodetest.OK(t, errors.Join(os.Remove(n.Path("/etc/hosts")), os.Mkdir(n.Path("/etc/hosts"), 0o700)))
	n.Start(Spec).AwaitStatus(model.SourceFailing, "/etc/hosts")
}

func FuzzHostsFile(f *testing.F) {
	f.Add("127.0.0.1 localhost\nfe80::1%a localhost. # six")
	f.Fuzz(func(t *testing.T, text string) {
		for _, address := range localhostIn(text) {
			if !address.IsValid() || address.Zone() != "" {
				t.Errorf("got %q", address)
			}
		}
	})
}
