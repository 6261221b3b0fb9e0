package engine

import (
	"strings"

	"github.com/nodediag/nodediag/internal/model"
	"github.com/nodediag/nodediag/internal/rules/catalog"
)

// redirectToEndpoint handles a node that has no API server. There, loopback port 6443
// is a balancer for the cluster's API, as on RKE2 and Kubespray.
func (e *Engine) redirectToEndpoint(n *node, problem *catalog.Problem, s *model.Symptom) *catalog.Problem {
	endpoints := e.config.Catalog.WithRule(catalog.APIEndpoint)
	if problem.SignOf != model.APIServer || !isLoopbackAddress(s.Subject) || len(endpoints) == 0 {
		return problem
	}
	// Saved files may just lack the server's part, and a balancer does not refuse.
	if !n.lacksAPIServer && (!n.seemsWorker || problem.CanMean(catalog.Stopped)) {
		return problem
	}
	s.Problem, s.OnlyBecause = endpoints[0].Name, nil
	s.Summary = strings.Replace(s.Summary, "the API server on", "this worker's balancer for the API on", 1)
	return endpoints[0]
}
