package relay

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/ledger"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/yarnproto"
	"github.com/bobbin-project/bobbin/yarnproto/yarnpb"
)

func entry(name string, value int64, units string) *yarnpb.ResourceInformationProto {
	return &yarnpb.ResourceInformationProto{Key: &name, Value: &value, Units: &units}
}

func TestOnlyTheNodeManagersOwnTypesPassByTheLedger(t *testing.T) {
	net, nm := entry("net", 5, "G"), yarnpb.NewResource(8192, 8)
	nm.ResourceValueMap = []*yarnpb.ResourceInformationProto{entry("memory-mb", 8192, "Mi"), entry("vcores", 8, ""), entry("licence", 9, ""), net}
	node := types{granted: []string{"licence"}}
	node.learn(nm)
	assert.Equal(t, resource.Of(8, 8192).With(resource.Count("licence", 9)), node.fromProto(nm))

	leased := resource.Of(1, 1024).With(resource.Count("licence", 1))
	sent := node.atRM(ledger.Step{Size: leased})
	assert.Equal(t, leased, node.fromProto(sent))
	require.Len(t, sent.GetResourceValueMap(), 2)
	assert.Nil(t, sent.GetResourceValueMap()[0].Units, "Hadoop then takes the type's unit")
	assert.Same(t, net, sent.GetResourceValueMap()[1])
	assert.Empty(t, node.atRM(ledger.Step{Bare: true}).GetResourceValueMap())

	node.learn(node.with(leased)) // So the NM registers after a restart of the RM.
	assert.Equal(t, []*yarnpb.ResourceInformationProto{net}, node.own.GetResourceValueMap())
}

func TestATypeThatTheResourceManagerDropsIsNotWaitedFor(t *testing.T) {
	profile, node := resource.Of(1, 1024).With(resource.Count(resource.GPU, 2)), types{granted: []string{resource.GPU}}
	l := ledger.New(time.Now(), profile, resource.Amount{})
	l.Enroll(time.Now(), nil, false)
	l.Next(time.Now())
	l.Registered()

	size, _ := node.measured(yarnproto.Node{Total: profile.YARN()}, l)
	assert.Equal(t, profile, size)
	answer := yarnpb.NewResource(1024, 1)
	assert.Equal(t, profile, node.answered(answer, l))
	answer.ResourceValueMap = append(answer.ResourceValueMap, entry(resource.GPU, 0, ""))
	assert.Equal(t, profile.Basic(), node.answered(answer, l), "one that it knows counts")
}
