package overlay

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/yarnproto/site"
)

func TestPatienceWithDeadNodes(t *testing.T) {
	const recovery = "yarn.nodemanager.recovery.enabled"
	for name, test := range map[string]struct {
		site           map[string]string
		wait, interval string
	}{
		"a stock site":            {nil, "10000", "5000"},
		"static NMs that restart": {map[string]string{recovery: "true"}, "30000", "5000"},
		"the site's own interval": {map[string]string{connectInterval: "1000"}, "10000", "1000"},
		"the site's own wait":     {map[string]string{connectWait: "60000", recovery: "true"}, "60000", "10000"},
	} {
		t.Run(name, func(t *testing.T) {
			o, config := prepare(t, newSite(t, test.site))
			// A job's file has all of Hadoop's defaults, and its AM reads it last.
			job := site.File{Properties: map[string]string{connectWait: "180000", connectInterval: "10000"}}
			require.NoError(t, job.Write(o.env["HADOOP_CONF_DIR"]+"/job.xml"))
			config, err := config.WithFile("job.xml")
			require.NoError(t, err)
			assert.Equal(t, test.wait, config.Get(connectWait))
			assert.Equal(t, test.interval, config.Get(connectInterval))
		})
	}
}
