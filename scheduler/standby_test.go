package scheduler

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/yarnproto/site"
)

func TestElectionFollowsTheStoreAndNotItsSpelling(t *testing.T) {
	name := func(store, defaultFS string) string {
		p := &process{config: &conf.Config{HAEnabled: true, StateStore: store}, hadoop: site.New(map[string]string{"fs.defaultFS": defaultFS})}
		return p.election()
	}
	assert.Equal(t, "5c2630827ee699ca", name("hdfs://east/bobbin", ""), "a release may not change it")
	assert.Equal(t, name("hdfs://east/bobbin", ""), name("hdfs:///bobbin", "hdfs://east/"))
	assert.NotEqual(t, name("hdfs:///bobbin", "hdfs://east"), name("hdfs:///bobbin", "hdfs://west"))
	assert.Equal(t, name("zk://a:1/bobbin", ""), name("zk://b:1,a:1/bobbin", ""))
	assert.NotEqual(t, name("zk://a:1/bobbin", ""), name("zk://a:1/other", ""))
}
