package anchorsite

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/hadoop/rmsite"
	"github.com/bobbin-project/bobbin/yarnproto/site"
)

func TestCheck(t *testing.T) {
	const (
		fair    = "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler"
		monitor = "yarn.resourcemanager.scheduler.monitor.enable"
	)
	for _, safe := range []map[string]string{
		nil,
		{placementHandler: "scheduler"},
		{continuous: "true"},
		{rmsite.SchedulerClass: fair, multiNode: "true"},
		{monitor: "true", queuePriority + "enabled": "true"},
		{monitor: "true", moveReservation: "true"},
	} {
		assert.NoError(t, Check(site.New(safe), "3.3.6"), safe)
	}
	for key, unsafe := range map[string]map[string]string{
		placementHandler: {placementHandler: "placement-processor"},
		continuous:       {rmsite.SchedulerClass: fair, continuous: "TRUE"},
		multiNode:        {multiNode: "true"},
		moveReservation:  {monitor: "true", queuePriority + "enabled": "true", moveReservation: "true"},
	} {
		err := Check(site.New(unsafe), "3.3.6")
		assert.ErrorContains(t, err, key+" is "+unsafe[key])
		assert.ErrorContains(t, err, "`anchor: off`")
	}
}

func TestCheckReadsTheCapacitySchedulersFile(t *testing.T) {
	dir := t.TempDir()
	write := func(name, text string) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	write("yarn-site.xml", "<configuration/>")
	hadoop, err := site.Load(dir)
	require.NoError(t, err)
	assert.NoError(t, Check(hadoop, "3.3.6"))

	write("capacity-scheduler.xml", "<configuration><property><name>"+multiNode+"</name><value>true</value></property></configuration>")
	assert.ErrorContains(t, Check(hadoop, "3.3.6"), multiNode)
	assert.NoError(t, Check(hadoop, "3.4.2"))
	assert.Empty(t, hadoop.Get(multiNode))

	write("capacity-scheduler.xml", "<configuration><property>")
	assert.ErrorContains(t, Check(hadoop, "3.3.6"), "capacity-scheduler.xml")
}
