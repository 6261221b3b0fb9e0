//go:build e2e

package e2e

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"
)

var labelValuesQuery = regexp.MustCompile(`^label_values\((.+), (\w+)\)$`)

// checkDashboard runs every query of the dashboard as Grafana would. Each must
// return data, so it is called while a root cause is active.
func (m *monitoring) checkDashboard() {
	t := m.t
	t.Helper()
	var dashboard struct {
		Templating struct {
			List []struct{ Name, Type, Query string }
		}
		Panels []struct {
			Title, Type string
			Targets     []struct{ Expr string }
		}
	}
	must(t, json.Unmarshal([]byte(readFile(t, filepath.Join(repository, "manifests/grafana/dashboard.json"))), &dashboard))

	variables := []string{"$__rate_interval", "1m"}
	query := func(where, expression string) []map[string]string {
		expression = strings.NewReplacer(variables...).Replace(expression)
		series, err := m.query(expression)
		if len(series) == 0 {
			t.Errorf("dashboard, %s: no data from %s (error: %v)", where, expression, err)
		}
		return series
	}
	for _, variable := range dashboard.Templating.List {
		if variable.Type != "query" {
			continue
		}
		parts := labelValuesQuery.FindStringSubmatch(variable.Query)
		if parts == nil {
			t.Fatalf("dashboard, %s: cannot run %s", variable.Name, variable.Query)
		}
		if series := query(variable.Name, parts[1]); len(series) > 0 {
			variables = append(variables, "$"+variable.Name, series[0][parts[2]])
		}
	}
	queries := 0
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			// A timeline has a gap for what cannot be seen just now.
			if panel.Type == "state-timeline" {
				target.Expr = "last_over_time((" + target.Expr + ")[10m:2s])"
			}
			query(panel.Title, target.Expr)
			queries++
		}
	}
	if queries == 0 {
		t.Error("the dashboard has no queries")
	}
}
