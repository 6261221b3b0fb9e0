package cluster

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"github.com/nodediag/nodediag/internal/logline"
)

// object has the fields that matter of every kind that is read.
type object struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name        string            `json:"name"`
		Namespace   string            `json:"namespace"`
		UID         string            `json:"uid"`
		Created     timestamp         `json:"creationTimestamp"`
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
	} `json:"metadata"`
	Spec struct {
		NodeName string  `json:"nodeName"`
		Taints   []taint `json:"taints"`
	} `json:"spec"`
	Status struct {
		Conditions []condition `json:"conditions"`
		NodeInfo   *struct{}   `json:"nodeInfo"`
		Addresses  []address   `json:"addresses"`
		// History is a ClusterVersion's, the newest first, and Related a ClusterOperator's.
		History []struct {
			State     string    `json:"state"`
			Started   timestamp `json:"startedTime"`
			Completed timestamp `json:"completionTime"`
		} `json:"history"`
		Related    []struct{}        `json:"relatedObjects"`
		StartTime  timestamp         `json:"startTime"`
		Init       []containerStatus `json:"initContainerStatuses"`
		Containers []containerStatus `json:"containerStatuses"`
	} `json:"status"`
	event
	// Items is set only for a list on one line of YAML.
	Items []object `json:"items"`

	// mistyped is a field whose value is of the wrong type, and so was left out.
	mistyped string
}

type taint struct {
	Key   string    `json:"key"`
	Added timestamp `json:"timeAdded"`
}

type address struct {
	Address string `json:"address"`
}

type condition struct {
	Type      string    `json:"type"`
	Status    truth     `json:"status"`
	Reason    string    `json:"reason"`
	Message   string    `json:"message"`
	Changed   timestamp `json:"lastTransitionTime"`
	Heartbeat timestamp `json:"lastHeartbeatTime"`
}

// truth is a condition's status.
type truth string

// UnmarshalJSON also takes a status that a YAML tool has turned into a boolean.
func (t *truth) UnmarshalJSON(text []byte) error {
	*t = truth(bytes.Trim(text, `" `))
	for _, known := range [...]truth{"True", "False", "Unknown"} {
		if strings.EqualFold(string(*t), string(known)) {
			*t = known
		}
	}
	return nil
}

type containerStatus struct {
	Name     string         `json:"name"`
	ID       string         `json:"containerID"`
	Ready    bool           `json:"ready"`
	Restarts int            `json:"restartCount"`
	State    containerState `json:"state"`
	Before   containerState `json:"lastState"`
}

type containerState struct {
	Waiting struct {
		Reason string `json:"reason"`
	} `json:"waiting"`
	Running    containerRun `json:"running"`
	Terminated containerRun `json:"terminated"`
}

type containerRun struct {
	ExitCode int       `json:"exitCode"`
	Reason   string    `json:"reason"`
	Started  timestamp `json:"startedAt"`
	Finished timestamp `json:"finishedAt"`
}

// timestamp is zero where the text is missing, malformed or a placeholder.
type timestamp struct{ time.Time }

// UnmarshalJSON also takes the times that a YAML tool has written again, with a
// space for the T or no colon in the offset.
func (t *timestamp) UnmarshalJSON(text []byte) error {
	*t = timestamp{logline.OwnClock(bytes.Trim(text, `"`)).Time()}.unlessPlaceholder()
	return nil
}

func (t timestamp) unlessPlaceholder() timestamp {
	const placeholderUntil = 2000
	if t.Year() <= placeholderUntil {
		return timestamp{}
	}
	return t
}

func (o *object) each(visit func(*object, int), line int) {
	visit(o, line)
	for i := range o.Items {
		visit(&o.Items[i], line)
	}
}

// kind goes by the fields where it is not given, as in the items of a typed list,
// and forgives the spelling of one that was typed by hand.
func (o *object) kind() string {
	if isCustom(o.APIVersion) {
		return ""
	}
	for _, known := range [...]string{"Node", "Pod", "Event", "ClusterOperator", "ClusterVersion", "MachineConfigPool"} {
		if strings.EqualFold(strings.Trim(o.Kind, " ."), known) {
			return known
		}
	}
	switch {
	case slices.ContainsFunc(o.Status.Conditions, func(c condition) bool { return c.Type == "DiskPressure" }):
		return "Node"
	case o.Kind != "":
		return o.Kind
	case o.Involved.Name != "" || o.Regarding.Name != "" || o.Reason != "" && !o.Last.IsZero():
		return "Event"
	case o.Status.NodeInfo != nil:
		return "Node"
	case o.Spec.NodeName != "" && o.Metadata.Namespace != "":
		return "Pod"
	case len(o.Status.History) > 0 && o.Metadata.Name == "version":
		return "ClusterVersion"
	case len(o.Status.Related) > 0:
		return "ClusterOperator"
	}
	return ""
}

// isCustom recognises another project's resource, which may also be called Node.
func isCustom(apiVersion string) bool {
	group, _, hasGroup := strings.Cut(apiVersion, "/")
	return hasGroup && group != "events.k8s.io" && group != "core" && !strings.HasSuffix(group, ".openshift.io")
}

func (c condition) String() string {
	return strings.TrimSpace(c.Type + "=" + string(c.Status) + " " + strings.Trim(c.Reason+": "+c.Message, ": "))
}
