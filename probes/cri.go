package probes

import (
	"context"
	"errors"
	"time"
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
	criVersion = criMethod{"Version", "version", criLimit}
	criStatus  = criMethod{"Status", "status", criLimit}
	criList    = criMethod{"ListContainers", "list", criListLimit}
)

// criClient speaks CRI v1, or v1alpha2, which has the same messages.
type criClient struct {
	link  link
	alpha bool
}

func (c *criClient) call(ctx context.Context, t *trace, method criMethod, argument []byte) (message, error) {
	send := func() (message, error) {
		service := "/runtime.v1.RuntimeService/"
		if c.alpha {
			service = "/runtime.v1alpha2.RuntimeService/"
		}
		return c.link.call(ctx, t, method.stage, service+method.name, argument, method.limit)
	}
	reply, err := send()
	if isUnimplemented(err) {
		c.alpha = !c.alpha
		t.stages = t.stages[:len(t.stages)-1]
		if reply, err = send(); isUnimplemented(err) {
			c.alpha = false
		}
	}
	return reply, err
}

func isUnimplemented(err error) bool {
	refusal, ok := errors.AsType[*callError](err)
	return ok && refusal.code == grpcUnimplemented
}

// version returns the runtime's name and version.
func (c *criClient) version(ctx context.Context, t *trace) (string, error) {
	const name, version = 2, 3
	reply, err := c.call(ctx, t, criVersion, nil)
	if err != nil {
		return "", err
	}
	return brief(string(reply.one(name)) + " " + string(reply.one(version))), nil
}

// unmetConditions returns the reason for each condition that is false, by type.
func (c *criClient) unmetConditions(ctx context.Context, t *trace) (map[string]string, error) {
	const status, conditions = 1, 1
	const kind, met, reason, text = 1, 2, 3, 4
	reply, err := c.call(ctx, t, criStatus, nil)
	unmet := map[string]string{}
	for _, condition := range reply.one(status).all(conditions) {
		if condition.uint(met) == 0 {
			unmet[string(condition.one(kind))] = string(condition.one(reason)) + ": " + string(condition.one(text))
		}
	}
	return unmet, err
}

// listNothing walks the runtime's containers as the kubelet does, but with a
// filter that none passes, so that the reply is empty however many there are.
func (c *criClient) listNothing(ctx context.Context, t *trace) error {
	const filter, labelSelector, key, value = 1, 4, 1, 2
	label := append(encodeField(key, []byte("nodediag-probe")), encodeField(value, []byte("matches-nothing"))...)
	_, err := c.call(ctx, t, criList, encodeField(filter, encodeField(labelSelector, label)))
	return err
}
