package nodestatus

import (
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

var remedyTypes = map[model.Remedy]string{
	model.Restart: "NodediagNeedsRestart",
	model.Reboot:  "NodediagNeedsReboot",
	model.Replace: "NodediagNeedsReplacement",
	model.Person:  "NodediagNeedsPerson",
}
