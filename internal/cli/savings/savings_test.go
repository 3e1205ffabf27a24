package savings

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/yarnproto"
)

var start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func at(seconds int64) time.Time { return start.Add(time.Duration(seconds) * time.Second) }

// ran returns an application that has had so many containers of 1,000 MB throughout.
func ran(from, to, containers int64) yarnproto.EndedApp {
	return yarnproto.EndedApp{App: yarnproto.App{Started: at(from), MBSeconds: 1000 * containers * (to - from), VCoreSeconds: containers * (to - from)}, Ended: at(to)}
}

func TestThePeakIsWhereApplicationsOverlap(t *testing.T) {
	running := ran(900, 1000, 1)
	running.Ended = time.Time{}
	site := Site{at(1000), []yarnproto.EndedApp{ran(0, 100, 4), ran(50, 150, 2), ran(150, 200, 5), running}, []yarnproto.Node{{Total: yarnproto.Resource{MemoryMB: 16000, VCores: 16}}}}
	e, err := site.Estimate(time.Time{}, at(5000), resource.Of(1, 500))
	require.NoError(t, err)
	assert.Equal(t, apiv1.Period{Since: at(0), Until: at(1000)}, e.Period)
	assert.Equal(t, apiv1.Size{CPU: 7, Mem: 6500}, e.Peak)
	assert.Equal(t, apiv1.Held{MBSeconds: 950_000*1.1 + 500_000, VcoreSeconds: 2045}, e.Held)
	assert.Equal(t, apiv1.Held{MBSeconds: 6_500_000, VcoreSeconds: 7000}, e.Static)
	assert.Equal(t, apiv1.Held{MBSeconds: 16_500_000, VcoreSeconds: 17_000}, e.Today)

	e, err = site.Estimate(at(100), at(175), resource.Amount{})
	require.NoError(t, err)
	assert.Equal(t, []any{2, int64(5000), 225_000 * 1.1}, []any{e.Applications, e.Peak.Mem, e.Held.MBSeconds})
}

func TestAFullListCountsFromItsFirstEnd(t *testing.T) {
	site := Site{Now: at(9000), Apps: []yarnproto.EndedApp{ran(0, 5000, 1)}}
	for i := range int64(usualMemory) {
		site.Apps = append(site.Apps, ran(5000+i, 5001+i, 1))
	}
	e, err := site.Estimate(time.Time{}, site.Now, resource.Amount{})
	require.NoError(t, err)
	assert.Equal(t, at(5000), e.Since)
}

func TestNothingToGoByIsAnError(t *testing.T) {
	_, err := Site{Now: at(9)}.Estimate(time.Time{}, at(9), resource.Amount{})
	assert.ErrorContains(t, err, "remembers no application")
	_, err = Site{Now: at(9), Apps: []yarnproto.EndedApp{ran(0, 5, 0)}}.Estimate(time.Time{}, at(9), resource.Amount{})
	assert.ErrorContains(t, err, "yarn.admin.acl")
}
