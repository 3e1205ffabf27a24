package store

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/bobbin-project/bobbin/yarnproto/site"
)

func TestNameNodesAreFoundAsHadoopFindsThem(t *testing.T) {
	hadoop := site.New(map[string]string{
		"fs.defaultFS":                    "hdfs://pair/",
		"dfs.nameservices":                "pair, lone,empty",
		"dfs.ha.namenodes.pair":           "a, b",
		"dfs.namenode.rpc-address.pair.a": "nn-a:9000",
		"dfs.namenode.rpc-address.pair.b": "nn-b",
		"dfs.namenode.rpc-address.lone":   "nn-c:9000",
	})
	for server, want := range map[string][]string{
		"": {"nn-a:9000", "nn-b:8020"}, "lone": {"nn-c:9000"}, "host": {"host:8020"}, "[::1]:1": {"[::1]:1"},
	} {
		got, err := addresses(hadoop, server)
		assert.NoError(t, err)
		assert.Equal(t, want, got)
	}

	_, err := addresses(hadoop, "empty")
	assert.ErrorContains(t, err, "set dfs.namenode.rpc-address.empty")
	_, err = addresses(site.New(map[string]string{"fs.defaultFS": "file:///"}), "")
	assert.ErrorContains(t, err, "is no HDFS")
}
