package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

func source(t *testing.T, path string) string {
	text, err := os.ReadFile("../../../" + path)
	require.NoError(t, err)
	return string(text)
}

// found returns the first group of each match.
func found(pattern, text string) []string {
	return each(regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1), func(m []string) string { return m[1] })
}

func TestAlertsAndGrafanaNameSeriesThatExist(t *testing.T) {
	var file struct {
		Groups []struct {
			Rules []struct{ Alert, Expr string }
		}
	}
	require.NoError(t, yaml.Unmarshal([]byte(source(t, "deploy/alerts.yml")), &file))
	require.NotEmpty(t, file.Groups[0].Rules)

	r := newRig(t, "", busy()...)
	r.demand("", core.Request{Size: resource.Of(1, 512), Count: 1})
	send[apiv1.Change](r, http.MethodPost, "rollout", "")
	r.command(http.MethodPut, "pause") // which has the rollout stuck
	text := r.scrape()
	rules := file.Groups[0].Rules
	var dashboard struct {
		Panels []struct {
			Targets []struct{ Alert, Expr string }
		}
	}
	require.NoError(t, json.Unmarshal([]byte(source(t, "deploy/grafana.json")), &dashboard))
	for _, panel := range dashboard.Panels {
		rules = append(rules, panel.Targets...)
	}
	for _, rule := range rules {
		selectors := found(`(bobbin_\w+(?:{.*?})?)`, rule.Expr)
		assert.NotEmpty(t, selectors, rule.Alert)
		for _, selector := range selectors {
			name, labels, _ := strings.Cut(selector, "{")
			assert.Regexp(t, "\n"+name+"[{ ]", text, rule.Alert)
			for _, label := range found(`(\w+="\w+")`, strings.ReplaceAll(labels, "history", "store")) {
				assert.Regexp(t, "\n"+name+"{.*"+label, text, rule.Alert)
			}
		}
	}
}

func TestManualHasEachMetric(t *testing.T) {
	r := newRig(t, "", busy()...)
	r.demand("")
	assert.ElementsMatch(t, found(`# TYPE (bobbin_\w+)`, r.scrape()), found("`(bobbin_\\w+)", source(t, "docs/api.md")))
}

func TestManualHasEachRoute(t *testing.T) {
	manual := source(t, "docs/api.md")
	for _, op := range operations() {
		assert.Regexp(t, "`[A-Z, ]*"+op.method+"[A-Z, ]* "+regexp.QuoteMeta(strings.TrimPrefix(op.path, v1))+"`", manual, op.path)
	}
}

func TestManualHasTheTableOfReasons(t *testing.T) {
	sentence := func(text string) string { return strings.ToUpper(text[:min(1, len(text))]) + text[min(1, len(text)):] }
	var rows []string
	for _, r := range reason.All() {
		stuck := map[bool]string{true: "yes", false: "no"}[r.Stuck()]
		rows = append(rows, fmt.Sprintf("| `%s` | %s | %s | %s | %s |", r, stuck, r.Party(), sentence(r.Meaning()), sentence(r.Remedy())))
	}
	manual := found("(?m)^(\\| `[\\w-]+` \\| (?:yes|no) \\|.*)$", source(t, "docs/api.md"))
	assert.Equal(t, strings.Join(rows, "\n"), strings.Join(manual, "\n"))
}
