package task

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/model/resource"
)

func TestIDNamesProfileOrService(t *testing.T) {
	for _, name := range []string{"zero", "4x8.big", "a"} {
		assert.Equal(t, name, ProfileOf(NodeID(name, "u")))
		assert.Equal(t, name, ProfileOf(ServiceID(name, "u")))
	}
	assert.Empty(t, ProfileOf("stranger"))
}

func TestLeaseIDNamesNodeAndSize(t *testing.T) {
	for id, lease := range map[string]Lease{
		"lease.ab.2x1024.nm.zero.u":                    {NodeID("zero", "u"), resource.Of(2, 1024), "ab", false},
		"lease.held-ab.2x1024.nm.zero.u":               {NodeID("zero", "u"), resource.Of(2, 1024), "ab", true},
		"lease.7.0.5x64.nm.4x8.nm.big.u":               {NodeID("4x8.nm.big", "u"), resource.Of(0.5, 64), "7", false},
		"lease.7.0x0+a.nm.b=1+x.org~seat=20.nm.zero.u": {NodeID("zero", "u"), resource.Amount{Other: resource.CountsOf(map[string]int64{"a.nm.b": 1, "x.org/seat": 20})}, "7", false},
	} {
		assert.Equal(t, id, lease.ID())
		parsed, ok := ParseLease(id)
		assert.True(t, ok)
		assert.Equal(t, lease, parsed)
	}
	for _, id := range []string{"", "nm.zero.u", "lease.a.1x1", "lease.a.1.2.3x4.nm.zero.u"} {
		_, ok := ParseLease(id)
		assert.False(t, ok, id)
	}
}

func TestDataKeepsItsWireForm(t *testing.T) {
	encoded := Data{Lease: &LeaseData{IdleTimeout: time.Second, Linger: 2, MaxAge: 3}}.Encode()
	assert.JSONEq(t, `{"version":1,"lease":{"idleTimeoutNanos":1000000000,"lingerNanos":2,"maxAgeNanos":3}}`, string(encoded))

	data, err := DecodeData([]byte(`{"version":1,"later":true,"node":{"size":{"milliCPU":2000,"memMB":9},"label":"gpu","ports":{"p":1},"memoryMB":5,"jvmOptions":"-ea","env":{"A":"b"}}}`))
	require.NoError(t, err)
	assert.Equal(t, &NodeData{
		Size: resource.Of(2, 9), Label: "gpu", Ports: map[string]int{"p": 1}, MemoryMB: 5, JVMOptions: "-ea", Env: map[string]string{"A": "b"},
	}, data.Node)

	_, err = DecodeData([]byte(`{"version":3}`))
	assert.ErrorContains(t, err, "version 3")
}

// The executors of the first release read version 1 alone.
func TestOnlyANodeWithGrantedTypesNeedsANewExecutor(t *testing.T) {
	for version, granted := range map[int][]string{1: nil, 2: {"licence"}} {
		data, err := DecodeData(Data{Node: &NodeData{Granted: granted}}.Encode())
		require.NoError(t, err)
		assert.Equal(t, Data{Version: version, Node: &NodeData{Granted: granted}}, data)
	}
}

func TestJVMMemoryLeavesTheHeapAndLittleMore(t *testing.T) {
	for heap := int64(64); heap < 20_000; heap++ {
		got, _ := SplitJVM(JVMFor(heap))
		require.True(t, heap <= got && got < heap+128, "%d for %d", got, heap)
	}
}
