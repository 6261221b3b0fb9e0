package nodestatus

import (
	"slices"
	"strings"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

// area is a part of the catalogue that has a condition. People select on the
// types, so they never change.
type area struct {
	name, conditionType string
}

var areas = []area{
	{"Static pods", "NodediagStaticPodProblem"},
	{"Exec and runtime", "NodediagRuntimeProblem"},
	{"Kubelet", "NodediagKubeletProblem"},
	{"API server", "NodediagAPIServerProblem"},
	{"etcd", "NodediagEtcdProblem"},
	{"Certificates and time", "NodediagCertificateProblem"},
	{"OpenShift", "NodediagMachineConfigProblem"},
	{"Kernel and resources", "NodediagKernelProblem"},
	{"Host network", "NodediagNetworkProblem"},
}

// otherType is for every other problem, such as a user's own. The condition is
// on the node only while it is true.
const otherType = "NodediagOtherProblem"

func conditionTypeOf(problems *catalog.Catalog, name model.ProblemName) string {
	if problem, known := problems.Lookup(name); known {
		for _, a := range areas {
			if a.name == problem.Area {
				return a.conditionType
			}
		}
	}
	return otherType
}

// failing names the area's sources that cannot see.
func (a *area) failing(sources []model.SourceStatus, sourceAreas map[string][]string) string {
	var names []string
	for _, source := range sources {
		if source.State == model.SourceFailing && slices.Contains(sourceAreas[source.Name], a.name) {
			names = append(names, source.Name)
		}
	}
	return strings.Join(names, ", ")
}
