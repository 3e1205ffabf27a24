package yarnpb_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/yarnproto/yarnpb"
)

func TestNames(t *testing.T) {
	app := &yarnpb.ApplicationIdProto{ClusterTimestamp: new(int64(1700000000000)), Id: new(int32(7))}
	assert.Equal(t, "application_1700000000000_0007", app.Name())

	attempt := &yarnpb.ApplicationAttemptIdProto{ApplicationId: app, AttemptId: new(int32(1))}
	for id, want := range map[int64]string{
		2:           "container_1700000000000_0007_01_000002",
		1234567:     "container_1700000000000_0007_01_1234567",
		3<<40 | 2:   "container_e03_1700000000000_0007_01_000002",
		117<<40 | 2: "container_e117_1700000000000_0007_01_000002",
	} {
		assert.Equal(t, want, (&yarnpb.ContainerIdProto{AppAttemptId: attempt, Id: &id}).Name())
	}
}

func TestParseNodeID(t *testing.T) {
	for _, address := range []string{"worker-1.example:8041", "127.0.0.1:0", "[::1]:65535"} {
		id, err := yarnpb.ParseNodeID(address)
		require.NoError(t, err)
		assert.Equal(t, address, id.Address())
	}
	for _, address := range []string{"", "worker", ":8041", "worker:", "worker:http", "worker:-1", "worker:65536"} {
		_, err := yarnpb.ParseNodeID(address)
		assert.ErrorContains(t, err, `"`+address+`"`)
	}
}
