//go:build e2e

package deploy_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func promtool(t *testing.T, args ...string) {
	out, err := exec.CommandContext(t.Context(), "promtool", args...).CombinedOutput()
	require.NoError(t, err, "%s", out)
}

func TestAlertsFireOnFaultsAndNotOnAFullCluster(t *testing.T) {
	promtool(t, "test", "rules", "testdata/alerts_test.yml")
}

// The API's tests check that the series exist.
func TestGrafanasQueriesAreValid(t *testing.T) {
	text, err := os.ReadFile("grafana.json")
	require.NoError(t, err)
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	require.NoError(t, json.Unmarshal(text, &dashboard))
	require.NotEmpty(t, dashboard.Panels)
	rules := []byte("groups:\n- name: panels\n  rules:\n")
	for i, panel := range dashboard.Panels {
		for j, target := range panel.Targets {
			rules = fmt.Appendf(rules, "  - {record: panel_%d_%d, expr: %q}\n", i, j, strings.ReplaceAll(target.Expr, "$__rate_interval", "5m"))
		}
	}
	path := filepath.Join(t.TempDir(), "rules.yml")
	require.NoError(t, os.WriteFile(path, rules, 0o600))
	promtool(t, "check", "rules", path)
}
