package runtime

import (
	"context"
	"errors"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/nodediag/nodediag/probes/dial"
	"github.com/nodediag/nodediag/probes/internal/oneline"
)

const (
	criLimit = 3 * time.Second
	// criListLimit is longer because a listing takes the runtime's locks.
	criListLimit = 8 * time.Second
	// A runtime that restarts closes the connection, so it need not be renewed often.
	criConnectionAge = 5 * time.Minute
)

// criMethod is a call of the runtime service. The socket gives root on the
// node, so these are all the calls there are, and none changes anything.
type criMethod struct {
	name, stage string
	limit       time.Duration
}

var (
	criVersion = criMethod{cri.RuntimeService_Version_FullMethodName, "version", criLimit}
	criStatus  = criMethod{cri.RuntimeService_Status_FullMethodName, "status", criLimit}
	criList    = criMethod{cri.RuntimeService_ListContainers_FullMethodName, "list", criListLimit}
)

// criClient speaks CRI v1, or v1alpha2, which has the same messages.
type criClient struct {
	conn  dial.Conn
	alpha bool
}

func (c *criClient) call(ctx context.Context, t *dial.Trace, method criMethod, request, reply proto.Message) error {
	send := func() error {
		name := method.name
		if c.alpha {
			name = strings.Replace(name, ".v1.", ".v1alpha2.", 1)
		}
		return c.conn.Call(ctx, t, method.stage, name, method.limit, request, reply)
	}
	err := send()
	if isUnimplemented(err) {
		c.alpha = !c.alpha
		t.DropLastStage()
		if err = send(); isUnimplemented(err) {
			c.alpha = false
		}
	}
	return err
}

func isUnimplemented(err error) bool {
	refusal, ok := errors.AsType[*dial.CallError](err)
	return ok && refusal.Code == codes.Unimplemented
}

// version returns the runtime's name and version.
func (c *criClient) version(ctx context.Context, t *dial.Trace) (string, error) {
	var reply cri.VersionResponse
	if err := c.call(ctx, t, criVersion, &cri.VersionRequest{}, &reply); err != nil {
		return "", err
	}
	return oneline.FromNode(reply.GetRuntimeName() + " " + reply.GetRuntimeVersion()), nil
}

// unmetConditions returns the reason for each condition that is false, by type.
func (c *criClient) unmetConditions(ctx context.Context, t *dial.Trace) (map[string]string, error) {
	var reply cri.StatusResponse
	err := c.call(ctx, t, criStatus, &cri.StatusRequest{}, &reply)
	unmet := map[string]string{}
	for _, condition := range reply.GetStatus().GetConditions() {
		if !condition.GetStatus() {
			unmet[condition.GetType()] = condition.GetReason() + ": " + condition.GetMessage()
		}
	}
	return unmet, err
}

// listNothing walks the runtime's containers as the kubelet does, but with a
// filter that none passes, so that the reply is empty however many there are.
func (c *criClient) listNothing(ctx context.Context, t *dial.Trace) error {
	filter := &cri.ContainerFilter{LabelSelector: map[string]string{"nodediag-probe": "matches-nothing"}}
	return c.call(ctx, t, criList, &cri.ListContainersRequest{Filter: filter}, &cri.ListContainersResponse{})
}

// runningPods names the pod of each container that runs in the namespace.
func (c *criClient) runningPods(ctx context.Context, t *dial.Trace, namespace string) (pods []string, err error) {
	filter := &cri.ContainerFilter{
		State:         &cri.ContainerStateValue{State: cri.ContainerState_CONTAINER_RUNNING},
		LabelSelector: map[string]string{"io.kubernetes.pod.namespace": namespace},
	}
	var list cri.ListContainersResponse
	err = c.call(ctx, t, criList, &cri.ListContainersRequest{Filter: filter}, &list)
	for _, container := range list.GetContainers() {
		pods = append(pods, container.GetLabels()["io.kubernetes.pod.name"])
	}
	return pods, err
}
