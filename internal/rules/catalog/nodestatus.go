package catalog

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// NodeStatus is how a problem shows on the Node, for what acts on another detector's names.
type NodeStatus struct {
	// Reason is that of its Events, and of its condition while that is true.
	Reason string `yaml:"reason,omitempty"`
	// Condition is a type that is true while the problem has a finding. Problems may share one.
	Condition string `yaml:"condition,omitempty"`
	// HealthyReason and HealthyMessage are the condition's while it is false.
	HealthyReason  string `yaml:"healthy_reason,omitempty"`
	HealthyMessage string `yaml:"healthy_message,omitempty"`
}

var (
	statusName = regexp.MustCompile(`^(?:[A-Za-z][\w./:-]{0,127})?$`)
	// The kubelet writes these, and pods are evicted for them.
	kubeletConditions = []string{"Ready", "MemoryPressure", "DiskPressure", "PIDPressure"}
)

// Check returns an error if the names cannot go on a Node.
func (s *NodeStatus) Check() error {
	for _, name := range []string{s.Reason, s.Condition, s.HealthyReason} {
		if !statusName.MatchString(name) {
			return fmt.Errorf("%q is not one word of up to 128 characters", name)
		}
	}
	switch {
	case slices.Contains(kubeletConditions, s.Condition):
		return fmt.Errorf("the condition %s is the kubelet's", s.Condition)
	case strings.HasPrefix(s.Condition, "Nodediag"):
		return errors.New("conditions that begin with Nodediag are the agent's own")
	case s.Condition == "" && s.HealthyReason+s.HealthyMessage != "":
		return errors.New("healthy_reason and healthy_message go with a condition")
	}
	return nil
}
