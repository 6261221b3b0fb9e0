package network

import (
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nodediag/nodediag/internal/host/statefile"
	"github.com/nodediag/nodediag/probes"
	"github.com/nodediag/nodediag/test/harness/hosttree"
)

// world is a node with a real name server and kube-proxy on loopback.
type world struct {
	*hosttree.Node
	kernel    kernelState
	dns       net.PacketConn
	kubeProxy *httptest.Server
	status    atomic.Int32
	stateDir  string
}

func newWorld(t *testing.T) *world {
	t.Helper()
	w := &world{Node: hosttree.New(t), stateDir: t.TempDir()}
	w.kernel = kernelState{address: "192.0.2.7", link: "eth0", defaultRoute: "via 192.0.2.1 dev eth0", isUp: true, hasCarrier: true}
	w.Write(resolvConf, "nameserver 127.0.0.1\n")
	w.Write("/proc/sys/net/ipv4/ip_forward", "1\n")
	w.Write("/proc/sys/net/bridge/bridge-nf-call-iptables", "1\n")
	w.Write("/sys/class/net/cni0/brif/veth1", "")
	var err error
	if w.dns, err = new(net.ListenConfig).ListenPacket(t.Context(), "udp", "127.0.0.1:0"); err != nil {
		t.Fatal(err)
	}
	go func() {
		for query := make([]byte, 512); ; {
			size, from, err := w.dns.ReadFrom(query)
			if err != nil {
				return
			}
			_, _ = w.dns.WriteTo(query[:size], from)
		}
	}()
	w.status.Store(http.StatusOK)
	w.kubeProxy = httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) { out.WriteHeader(int(w.status.Load())) }))
	t.Cleanup(func() { w.kubeProxy.Close(); w.dns.Close() })
	return w
}

// start stands for a start of the agent.
func (w *world) start() *check {
	_, port, _ := net.SplitHostPort(w.dns.LocalAddr().String())
	return &check{
		env: &probes.Env{Host: w.View(), StateDir: w.stateDir}, dnsPort: port, kubeProxy: w.kubeProxy.Listener.Addr().String(), sysfs: filepath.Join(w.Root, "sys"),
		kernel: func(_, _ string) (kernelState, error) { return w.kernel, nil },
	}
}

func TestWhatTheNodeHadIsMissedAndWhatItNeverHadIsNot(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*world)
		want   string
	}{
		"nothing":       {func(*world) {}, ""},
		"link off":      {func(w *world) { w.kernel = kernelState{address: "192.0.2.7", link: "eth0"} }, "eth0, which carries the node's address 192.0.2.7, is switched off"},
		"no carrier":    {func(w *world) { w.kernel.hasCarrier = false }, "has no carrier"},
		"address":       {func(w *world) { w.kernel.address, w.kernel.defaultRoute = "", "" }, "NodeAddressLost"},
		"route":         {func(w *world) { w.kernel.defaultRoute = "" }, "which was via 192.0.2.1 dev eth0"},
		"another route": {func(w *world) { w.kernel.defaultRoute = "dev ppp0" }, ""},
		"name server":   {func(w *world) { w.dns.Close() }, "No name server in /etc/resolv.conf answers: 127.0.0.1"},
		"one of two":    {func(w *world) { w.Write(resolvConf, "nameserver 127.0.0.2\nnameserver 127.0.0.1\n") }, ""},
		"resolv.conf":   {func(w *world) { w.Write(resolvConf, "") }, "names no name server; when names last resolved it had 127.0.0.1"},
		"forwarding":    {func(w *world) { w.Write("/proc/sys/net/ipv4/ip_forward", "0\n") }, "ip_forward is 0 and was 1"},
		"module":        {func(w *world) { w.Remove("/proc/sys/net/bridge") }, "br_netfilter is no longer loaded"},
		"no bridge now": {func(w *world) { w.Remove("/proc/sys/net/bridge"); w.Remove("/sys") }, ""},
		"proxy removed": {func(w *world) { w.kubeProxy.Close() }, ""},
		"proxy down": {func(w *world) {
			w.kubeProxy.Close()
			w.Write("/var/log/pods/kube-system_kube-proxy-x7k2p_0b9e/kube-proxy/0.log", "")
		}, "nothing listens"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.Expect(w.start().Check(t.Context()), "")
			c.change(w)
			w.Expect(w.start().Check(t.Context()), c.want)
			w.stateDir = t.TempDir()
			fresh := w.start()
			for range 2 {
				w.Expect(fresh.Check(t.Context()), "")
			}
		})
	}
}

func TestAStaleKubeProxyNeedsNoHistory(t *testing.T) {
	w := newWorld(t)
	w.status.Store(http.StatusServiceUnavailable)
	w.Expect(w.start().Check(t.Context()), "cannot keep the rules for Services up to date")
}

func TestALinkFlapsBetweenLooks(t *testing.T) {
	w := newWorld(t)
	check := w.start()
	for _, step := range []struct {
		losses int
		after  time.Duration
		want   string
	}{{7, 0, ""}, {9, time.Minute, ""}, {10, time.Minute, "lost its link 3 times in 2 minutes"}, {10, 2 * time.Minute, ""}} {
		w.kernel.carrierLosses, w.Now = step.losses, w.Now.Add(step.after)
		w.Expect(check.Check(t.Context()), step.want)
	}
}

func TestSavedStateOpensWholeOrIsKept(t *testing.T) {
	released, err := os.ReadFile("testdata/network-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	for content, keptAs := range map[string]string{string(released): stateFile, `{"version":2}`: stateFile + ".unreadable", "{": stateFile + ".unreadable"} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, stateFile), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		var s statefile.Store[lastGood]
		good, _ := s.Load(dir, stateFile, stateVersion)
		if err := s.Save(&good); err != nil {
			t.Fatal(err)
		}
		if kept, _ := os.ReadFile(filepath.Join(dir, keptAs)); string(kept) != content {
			t.Errorf("%s holds %s, want %s", keptAs, kept, content)
		}
	}
}

func TestTheKernelKnowsItsLoopback(t *testing.T) {
	if got, err := readKernel("127.0.0.1", ""); err != nil || got.link != "lo" || !got.isUp || got.address != "127.0.0.1" {
		t.Errorf("got %+v, %v", got, err)
	}
	if got, err := readKernel("203.0.113.77", "lo"); err != nil || got.link != "lo" || got.address != "" {
		t.Errorf("for an address that is gone, got %+v, %v", got, err)
	}
}
