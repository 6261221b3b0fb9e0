package runtime

import (
	"context"
	"fmt"
	"net"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/nodediag/nodediag/internal/host"
	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/test/harness/nodetest"
)

const containerdSocket, crioSocket = "/run/containerd/containerd.sock", "/run/crio/crio.sock"

// criServer is the real gRPC service. It fails the test on any call that is not
// one of the three that only read.
type criServer struct {
	cri.UnimplementedRuntimeServiceServer
	t testing.TB
	// hanging names the method that never answers, and unmet the false condition.
	hanging, unmet atomic.Value
	stop           func()
}

func serveCRI(n *nodetest.Node, socket, version string) *criServer {
	s := &criServer{t: n.T}
	allow := func(ctx context.Context, method string) error {
		if !slices.Contains([]string{"Version", "Status", "ListContainers"}, path.Base(method)) {
			n.T.Errorf("the probe called %s", method)
		}
		if s.hanging.Load() == path.Base(method) {
			<-ctx.Done()
		}
		return ctx.Err()
	}
	server := grpc.NewServer(
		grpc.UnaryInterceptor(func(ctx context.Context, argument any, info *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
			if err := allow(ctx, info.FullMethod); err != nil {
				return nil, err
			}
			return next(ctx, argument)
		}),
		grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
			method, _ := grpc.MethodFromServerStream(stream)
			_ = allow(stream.Context(), method)
			return status.Error(codes.Unimplemented, "unknown service")
		}))
	service := cri.RuntimeService_ServiceDesc
	service.ServiceName, service.Streams = "runtime."+version+".RuntimeService", nil
	server.RegisterService(&service, s)
	nodetest.OK(n.T, os.MkdirAll(path.Dir(n.Path(socket)), 0o700))
	listener := nodetest.Must((&net.ListenConfig{}).Listen(n.T.Context(), "unix", n.Path(socket)))
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) })
	s.stop = func() { server.Stop(); serving.Wait() }
	n.T.Cleanup(s.stop)
	return s
}

func (s *criServer) Version(context.Context, *cri.VersionRequest) (*cri.VersionResponse, error) {
	return &cri.VersionResponse{Version: "0.1.0", RuntimeName: "testd", RuntimeVersion: "1.2"}, nil
}

func (s *criServer) Status(context.Context, *cri.StatusRequest) (*cri.StatusResponse, error) {
	reply := &cri.RuntimeStatus{Conditions: []*cri.RuntimeCondition{{Type: "ContainerdHasNoDeprecationWarnings"}}}
	for _, kind := range []string{cri.RuntimeReady, cri.NetworkReady} {
		reply.Conditions = append(reply.Conditions, &cri.RuntimeCondition{Type: kind, Status: s.unmet.Load() != kind, Reason: "Why", Message: "no plugin"})
	}
	return &cri.StatusResponse{Status: reply}, nil
}

func (s *criServer) ListContainers(_ context.Context, r *cri.ListContainersRequest) (*cri.ListContainersResponse, error) {
	if r.GetFilter().GetLabelSelector()["nodediag-probe"] == "" {
		s.t.Errorf("the listing has no filter: %v", r)
	}
	return &cri.ListContainersResponse{}, nil
}

func TestRuntimeFaultsAreSeenWithReadOnlyCalls(t *testing.T) {
	t.Parallel()
	n := nodetest.NewNode(t)
	n.Speedup = 15
	runtime := serveCRI(n, containerdSocket, "v1")
	w := n.Start(Spec)
	w.AwaitStatus(model.SourceOK, "testd 1.2 at "+containerdSocket)
	for _, c := range []struct {
		knob    *atomic.Value
		setting string
		problem model.ProblemName
		words   string
	}{
		{&runtime.hanging, "Status", "RuntimeUnresponsive", "does not answer"},
		{&runtime.hanging, "ListContainers", "RuntimeUnresponsive", "does not list its containers"},
		{&runtime.unmet, cri.RuntimeReady, "RuntimeUnresponsive", "RuntimeReady=false Why: no plugin"},
		{&runtime.unmet, cri.NetworkReady, "PodNetworkFailing", "NetworkReady=false Why: no plugin"},
	} {
		c.knob.Store(c.setting)
		w.AwaitSymptom(c.problem, c.words)
		c.knob.Store("")
		w.AwaitWorking(model.Runtime)
	}
}

func TestRuntimeRestartIsSurvived(t *testing.T) {
	t.Parallel()
	n := nodetest.NewNode(t)
	n.Write("/var/lib/kubelet/config.yaml", "")
	runtime := serveCRI(n, crioSocket, "v1alpha2")
	w := n.Start(Spec)
	w.AwaitWorking(model.Runtime)
	runtime.stop()
	w.AwaitSymptom("RuntimeUnresponsive", "its socket is gone")
	serveCRI(n, crioSocket, "v1")
	w.AwaitWorking(model.Runtime)
}

func TestRuntimeIsFound(t *testing.T) {
	t.Parallel()
	for want, arrange := range map[string]func(*nodetest.Node){
		"/run/k3s/containerd/containerd.sock": func(*nodetest.Node) {},
		"/run/cri-dockerd.sock":               func(n *nodetest.Node) { n.Write(crioSocket, "left behind") },
		"/run/given.sock":                     func(n *nodetest.Node) { n.Config.RuntimeEndpoint = "unix:///run/given.sock" },
		"/run/flag.sock": func(n *nodetest.Node) {
			n.Write("/var/lib/kubelet/config.yaml", "containerRuntimeEndpoint: unix://"+containerdSocket)
			n.Write("/var/lib/kubelet/kubeadm-flags.env", `KUBELET_KUBEADM_ARGS="--container-runtime-endpoint=unix:///var/run/flag.sock"`)
		},
	} {
		n := nodetest.NewNode(t)
		serveCRI(n, want, "v1")
		serveCRI(n, containerdSocket, "v1")
		arrange(n)
		n.Start(Spec).AwaitStatus(model.SourceOK, "testd 1.2 at "+want)
	}
}

func TestRuntimeThatNeverAnswered(t *testing.T) {
	t.Parallel()
	installed := func(n *nodetest.Node) {
		n.Write("/run/other", "")
		nodetest.OK(t, os.MkdirAll(n.Path(host.EnabledUnits), 0o700))
		nodetest.OK(t, os.Symlink("/usr/lib/systemd/system/crio.service", n.Path(host.EnabledUnits+"/crio.service")))
	}
	for _, c := range []struct {
		name    string
		arrange func(*nodetest.Node)
		state   model.SourceState
		summary string
	}{
		{"installed and down", installed, model.SourceOK, "is not running"},
		{"running, but not mounted", func(n *nodetest.Node) { installed(n); n.AddProcess(9, "crio", "S") }, model.SourceFailing, ""},
		{"Docker's containerd", func(n *nodetest.Node) { serveCRI(n, containerdSocket, "none") }, model.SourceAbsent, ""},
		{"CRI turned off under a kubelet", func(n *nodetest.Node) {
			serveCRI(n, containerdSocket, "none")
			n.Write("/var/lib/kubelet/config.yaml", "")
		}, model.SourceOK, "does not serve CRI"},
		{"a kubelet and no socket", func(n *nodetest.Node) { n.Write("/var/lib/kubelet/config.yaml", "") }, model.SourceFailing, ""},
	} {
		n := nodetest.NewNode(t)
		n.Speedup = 1
		c.arrange(n)
		w := n.Start(Spec)
		w.AwaitStatus(c.state, "")
		all := w.Snapshots()
		if (len(all) > 0) != (c.summary != "") || len(all) > 0 && !strings.Contains(all[0].Symptoms[0].Summary, c.summary) {
			t.Errorf("%s: got %+v", c.name, all)
		}
	}
}

func TestOnlyTheRuntimeBehindTheSocketIsNamed(t *testing.T) {
	t.Parallel()
	const other = 1 << 30
	for name, c := range map[string]struct {
		arrange func(*nodetest.Node)
		want    int
	}{
		"the node's": {func(*nodetest.Node) {}, other},
		"kind's":     {func(n *nodetest.Node) { n.Write(fmt.Sprintf("/proc/%d/status", other), "NSpid:\t9\t5\n") }, 0},
		"Docker's": {func(n *nodetest.Node) {
			n.AddProcess(other, "containerd", "T", "--config", "/var/run/docker/containerd/containerd.toml")
		}, 0},
		"k3s's": {func(n *nodetest.Node) {
			n.AddProcess(other, "containerd", "T", "-a", "/run/k3s/containerd/containerd.sock")
		}, 0},
		"one of two": {func(n *nodetest.Node) { n.AddProcess(other+1, "containerd", "T") }, 0},
		"the holder": {func(n *nodetest.Node) { n.AddProcess(os.Getpid(), "containerd", "T") }, os.Getpid()},
	} {
		n := nodetest.NewNode(t)
		n.Speedup = 15
		n.AddProcess(other, "containerd", "T")
		c.arrange(n)
		serveCRI(n, containerdSocket, "v1").hanging.Store("Version")
		text := nodetest.TextOf(n.Start(Spec).AwaitSymptom("RuntimeUnresponsive", "does not answer"))
		if strings.Contains(text, "PID") != (c.want != 0) || c.want != 0 && !strings.Contains(text, fmt.Sprintf("-CONT %d`", c.want)) {
			t.Errorf("%s: %s", name, text)
		}
	}
}

func TestGuessedSocketIsBlamedOnlyIfItHangs(t *testing.T) {
	t.Parallel()
	n := nodetest.NewNode(t)
	n.Speedup = 15
	n.Write("/etc/kubernetes/kubelet.conf", "")
	n.AddProcess(77, "kubelet", "S", "--config=/unmounted")
	docker := serveCRI(n, containerdSocket, "none")
	w := n.Start(Spec)
	w.AwaitStatus(model.SourceFailing, "--runtime.endpoint")
	docker.hanging.Store("Version")
	w.AwaitSymptom("RuntimeUnresponsive", "does not answer")
	serveCRI(n, crioSocket, "v1")
	w.AwaitWorking(model.Runtime)
}
