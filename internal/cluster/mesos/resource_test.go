package mesos

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos/mesospb"
	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// Whatever is offered makes a pool that the core can take from, and launch on.
func FuzzOfferedResources(f *testing.F) {
	for _, amount := range []float64{1.5, 0, -1, math.NaN(), math.Inf(1)} {
		for _, ports := range [][2]uint64{{31000, 31009}, {5, 4}, {0, math.MaxUint64}} {
			f.Add(encode(&mesospb.Offer{Resources: []*mesospb.Resource{
				{Name: new("cpus"), Scalar: &mesospb.Value_Scalar{Value: &amount}, Revocable: &mesospb.Resource_RevocableInfo{}},
				{Name: new("mem"), Scalar: &mesospb.Value_Scalar{Value: &amount}, Reservations: []*mesospb.Resource_ReservationInfo{{Role: new("yarn")}}},
				{Name: new("licence"), Scalar: &mesospb.Value_Scalar{Value: &amount}},
				{Name: new("ports"), Ranges: &mesospb.Value_Ranges{Range: []*mesospb.Value_Range{{Begin: &ports[0], End: &ports[1]}}}},
			}}))
		}
	}
	f.Fuzz(func(t *testing.T, encoded []byte) {
		offer := new(mesospb.Offer)
		if decode(encoded, offer) != nil {
			return
		}
		pool := offerOf(offer).Pool
		require.True(t, pool.Stock().Covers(resource.Stock{}))
		taken, left, ok := pool.Take(pool.Stock())
		require.True(t, ok)
		require.Zero(t, left.Total())
		if port, ok := pool.PickPort(math.MaxUint32); ok {
			require.Equal(t, min(max(port, 1), math.MaxUint16), port)
			_, _, ok = pool.TakePort(port)
			require.True(t, ok)
		}
		_, err := resourcesOf(taken)
		require.NoError(t, err)
	})
}

func TestScalarsHaveYARNsNamesInAPool(t *testing.T) {
	var offered []*mesospb.Resource
	for name, value := range map[string]float64{"cpus": 1, "gpus": 2, "licence": 3.5, "disk": 100} {
		offered = append(offered, &mesospb.Resource{Name: &name, Scalar: &mesospb.Value_Scalar{Value: &value}})
	}
	pool := poolOf(append(offered, &mesospb.Resource{Name: new("colours"), Set: &mesospb.Value_Set{Item: []string{"red"}}}))
	require.Equal(t, "cpus=1 mem=0 licence=3 yarn.io/gpu=2", pool.Total().String())

	launched, err := resourcesOf(pool)
	require.NoError(t, err)
	amounts := map[string]float64{}
	for _, r := range launched {
		amounts[r.GetName()] = r.GetScalar().GetValue()
	}
	require.Equal(t, map[string]float64{"cpus": 1, "gpus": 2, "licence": 3}, amounts)
}

func TestOnlyAProfileWithGPUsAsksForTheirAgents(t *testing.T) {
	for gpus, want := range []bool{false, true} {
		info, err := frameworkInfo(&conf.Config{FrameworkUser: "yarn", StateStore: "file:///s", Profiles: map[string]conf.Profile{"p": {GPUs: gpus}}}, "", "", "")
		require.NoError(t, err)
		require.Equal(t, want, slices.ContainsFunc(info.GetCapabilities(), func(c *mesospb.FrameworkInfo_Capability) bool {
			return c.GetType() == mesospb.FrameworkInfo_Capability_GPU_RESOURCES
		}))
	}
}
