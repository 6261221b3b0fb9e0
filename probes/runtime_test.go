package probes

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

	"github.com/nodediag/nodediag/internal/model"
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

func serveCRI(n *node, socket, version string) *criServer {
	s := &criServer{t: n.t}
	allow := func(ctx context.Context, method string) error {
		if !slices.Contains([]string{"Version", "Status", "ListContainers"}, path.Base(method)) {
			n.t.Errorf("the probe called %s", method)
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
	ok(n.t, os.MkdirAll(path.Dir(n.path(socket)), 0o700))
	listener := must((&net.ListenConfig{}).Listen(n.t.Context(), "unix", n.path(socket)))
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) })
	s.stop = func() { server.Stop(); serving.Wait() }
	n.t.Cleanup(s.stop)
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
	n := newNode(t)
	n.config.speedup = 15
	runtime := serveCRI(n, containerdSocket, "v1")
	w := n.start(NewRuntime)
	w.awaitStatus(model.SourceOK, "testd 1.2 at "+containerdSocket)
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
		w.awaitSymptom(c.problem, c.words)
		c.knob.Store("")
		w.awaitWorking(model.Runtime)
	}
}

func TestRuntimeRestartIsSurvived(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.write("/var/lib/kubelet/config.yaml", "")
	runtime := serveCRI(n, crioSocket, "v1alpha2")
	w := n.start(NewRuntime)
	w.awaitWorking(model.Runtime)
	runtime.stop()
	w.awaitSymptom("RuntimeUnresponsive", "its socket is gone")
	serveCRI(n, crioSocket, "v1")
	w.awaitWorking(model.Runtime)
}

func TestRuntimeIsFound(t *testing.T) {
	t.Parallel()
	for want, arrange := range map[string]func(*node){
		"/run/k3s/containerd/containerd.sock": func(*node) {},
		"/run/cri-dockerd.sock":               func(n *node) { n.write(crioSocket, "left behind") },
		"/run/given.sock":                     func(n *node) { n.config.RuntimeEndpoint = "unix:///run/given.sock" },
		"/run/flag.sock": func(n *node) {
			n.write("/var/lib/kubelet/config.yaml", "containerRuntimeEndpoint: unix://"+containerdSocket)
			n.write("/var/lib/kubelet/kubeadm-flags.env", `KUBELET_KUBEADM_ARGS="--container-runtime-endpoint=unix:///var/run/flag.sock"`)
		},
	} {
		n := newNode(t)
		serveCRI(n, want, "v1")
		serveCRI(n, containerdSocket, "v1")
		arrange(n)
		n.start(NewRuntime).awaitStatus(model.SourceOK, "testd 1.2 at "+want)
	}
}

func TestRuntimeThatNeverAnswered(t *testing.T) {
	t.Parallel()
	installed := func(n *node) {
		n.write("/run/other", "")
		ok(t, os.MkdirAll(n.path(enabledUnits), 0o700))
		ok(t, os.Symlink("/usr/lib/systemd/system/crio.service", n.path(enabledUnits+"/crio.service")))
	}
	for _, c := range []struct {
		name    string
		arrange func(*node)
		state   model.SourceState
		summary string
	}{
		{"installed and down", installed, model.SourceOK, "is not running"},
		{"running, but not mounted", func(n *node) { installed(n); n.process(9, "crio", "S") }, model.SourceFailing, ""},
		{"Docker's containerd", func(n *node) { serveCRI(n, containerdSocket, "none") }, model.SourceAbsent, ""},
		{"CRI turned off under a kubelet", func(n *node) {
			serveCRI(n, containerdSocket, "none")
			n.write("/var/lib/kubelet/config.yaml", "")
		}, model.SourceOK, "does not serve CRI"},
		{"a kubelet and no socket", func(n *node) { n.write("/var/lib/kubelet/config.yaml", "") }, model.SourceFailing, ""},
	} {
		n := newNode(t)
		n.config.speedup = 1
		c.arrange(n)
		w := n.start(NewRuntime)
		w.awaitStatus(c.state, "")
		all := w.snapshots()
		if (len(all) > 0) != (c.summary != "") || len(all) > 0 && !strings.Contains(all[0].Symptoms[0].Summary, c.summary) {
			t.Errorf("%s: got %+v", c.name, all)
		}
	}
}

func TestOnlyTheRuntimeBehindTheSocketIsNamed(t *testing.T) {
	t.Parallel()
	const other = 1 << 30
	for name, c := range map[string]struct {
		arrange func(*node)
		want    int
	}{
		"the node's": {func(*node) {}, other},
		"kind's":     {func(n *node) { n.write(fmt.Sprintf("/proc/%d/status", other), "NSpid:\t9\t5\n") }, 0},
		"Docker's": {func(n *node) {
			n.process(other, "containerd", "T", "--config", "/var/run/docker/containerd/containerd.toml")
		}, 0},
		"k3s's":      {func(n *node) { n.process(other, "containerd", "T", "-a", "/run/k3s/containerd/containerd.sock") }, 0},
		"one of two": {func(n *node) { n.process(other+1, "containerd", "T") }, 0},
		"the holder": {func(n *node) { n.process(os.Getpid(), "containerd", "T") }, os.Getpid()},
	} {
		n := newNode(t)
		n.config.speedup = 15
		n.process(other, "containerd", "T")
		c.arrange(n)
		serveCRI(n, containerdSocket, "v1").hanging.Store("Version")
		text := textOf(n.start(NewRuntime).awaitSymptom("RuntimeUnresponsive", "does not answer"))
		if strings.Contains(text, "PID") != (c.want != 0) || c.want != 0 && !strings.Contains(text, fmt.Sprintf("-CONT %d`", c.want)) {
			t.Errorf("%s: %s", name, text)
		}
	}
}

func TestGuessedSocketIsBlamedOnlyIfItHangs(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.config.speedup = 15
	n.write("/etc/kubernetes/kubelet.conf", "")
	n.process(77, "kubelet", "S", "--config=/unmounted")
	docker := serveCRI(n, containerdSocket, "none")
	w := n.start(NewRuntime)
	w.awaitStatus(model.SourceFailing, "--runtime.endpoint")
	docker.hanging.Store("Version")
	w.awaitSymptom("RuntimeUnresponsive", "does not answer")
	serveCRI(n, crioSocket, "v1")
	w.awaitWorking(model.Runtime)
}
