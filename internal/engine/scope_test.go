package engine

import (
	"errors"
	"testing"

	"github.com/nodediag/nodediag/internal/model"
)

func TestAnIgnoreRuleCanBeForSomeNodes(t *testing.T) {
	s := saved(t)
	s.Reconfigure(s.config.Catalog, []model.Ignore{{Key: model.Key{Problem: "ClockSkew"}, Scope: model.Scope{Nodes: []string{"gpu-*", "edge"}}}})
	for _, node := range []string{"gpu-1", "edge", "edge-2"} {
		s.on(node).log(proof("ClockSkew", model.Container{}), 0)
	}
	if f := s.conclude(0, "ClockSkew").Findings[0]; f.Node != "edge-2" {
		t.Errorf("got %+v", f)
	}
}

func inPool(labels map[string]string) bool { return labels["pool"] != "cpu" }

func TestAnIgnoreRuleEndsAndNeedsTheLabelsThatItSelects(t *testing.T) {
	object := model.NodeObject{Labels: map[string]string{"pool": "gpu"}}
	for name, test := range map[string]struct {
		scope  model.Scope
		known  bool
		hidden bool
	}{
		"before its end": {model.Scope{Until: at(11)}, false, true},
		"after its end":  {model.Scope{Until: at(10)}, false, false},
		"selected":       {model.Scope{Selects: inPool}, true, true},
		"labels unknown": {model.Scope{Selects: inPool}, false, false},
		"not cordoned":   {model.Scope{Selects: inPool, Cordoned: true}, true, false},
	} {
		s := live(t)
		s.Reconfigure(s.config.Catalog, []model.Ignore{{Key: model.Key{Problem: "ClockSkew"}, Scope: test.scope}})
		if test.known {
			s.Observe(object)
		}
		s.log(proof("ClockSkew", model.Container{}), 10)
		if found := s.Report(at(12)).Findings; (len(found) == 0) != test.hidden {
			t.Errorf("%s: got %+v", name, found)
		}
	}
}

func TestMaintenanceKeepsTheFindingsAndOutlastsARestart(t *testing.T) {
	s := live(t)
	s.Reconfigure(s.config.Catalog, nil, model.Scope{Cordoned: true, Until: at(100)})
	s.log(proof("ClockSkew", model.Container{}), 0)
	if m := s.Report(at(1)).Maintenance; m != nil {
		t.Errorf("before the cordon: %+v", m)
	}
	s.Observe(model.NodeObject{Cordoned: true})
	if r := s.Report(at(2)); r.Maintenance == nil || !r.Maintenance.Until.Equal(at(100)) || len(r.Findings) != 1 {
		t.Errorf("cordoned: %+v", r)
	}
	if m := s.Report(at(100)).Maintenance; m != nil {
		t.Errorf("after its end: %+v", m)
	}

	s.Observe(model.NodeObject{Labels: map[string]string{model.MaintenanceLabel: "true"}})
	stored, err := s.Save()
	next := live(t)
	if err := errors.Join(err, next.Restore(stored)); err != nil || next.Report(at(200)).Maintenance == nil {
		t.Errorf("the label was forgotten: %v", err)
	}
}
