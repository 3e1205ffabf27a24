//go:build e2e

package e2e

import (
	"slices"
	"testing"

	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/local/localcluster"
	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
)

func TestWordCountOnEachVersionAndScheduler(t *testing.T) {
	const async = "yarn.scheduler.capacity.schedule-asynchronously.enable"
	schedulers := []struct {
		name    string
		options localhadoop.Options
	}{
		{"synchronous", localhadoop.Options{Capacity: map[string]string{async: "false"}}},
		{"asynchronous", localhadoop.Options{Capacity: map[string]string{async: "true"}}},
		{"default-calculator", localhadoop.Options{Capacity: map[string]string{"yarn.scheduler.capacity.resource-calculator": ""}}},
		{"fair", localhadoop.Options{Fair: true}},
	}
	always := []string{"3.3.6/default-calculator", "3.5.0/fair"}

	for _, version := range []string{"3.3.6", "3.4.2", "3.5.0"} {
		for _, scheduler := range schedulers {
			name := version + "/" + scheduler.name
			t.Run(name, func(t *testing.T) {
				if !slices.Contains(always, name) {
					long(t)
				}
				home, err := localhadoop.InstallVersion(t.Context(), logrus.StandardLogger(), version)
				require.NoError(t, err)
				r := newRig(t, localcluster.Options{Home: home, Hadoop: scheduler.options, Agents: fourGB, Config: "nmInstances: {zero: 1}"}).metered().up(1)

				r.wordCount(3, 1)

				r.awaitOverheadOnly(1)
				r.requireContainersSeen(1 + 3 + 1)

				// Were these to fail, the scheduler would only fall back on the REST API.
				loads, err := r.rm.Loads(r.ctx, true)
				require.NoError(t, err)
				require.EqualValues(t, 1, loads["root.default"].AppsSubmitted, "%v", loads)
				reports, err := r.rm.NodeReports(r.ctx, "RUNNING")
				require.NoError(t, err)
				require.NotEmpty(t, reports)
			})
		}
	}
}
