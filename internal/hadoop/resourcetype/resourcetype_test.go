package resourcetype

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/yarnproto/site"
)

func TestANodeManagersAmountsAreInTheUnitsOfTheirTypes(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, site.File{Properties: map[string]string{
		Property: "licence,net,scratch,unset,vast,odd", Property + ".net.units": "M", Property + ".scratch.units": "Gi", Property + ".vast.units": "p",
		NodePrefix + "licence": "1", NodePrefix + "undeclared": "1", NodePrefix + "scratch": "3000Mi",
	}}.Write(filepath.Join(dir, "yarn-site.xml")))
	require.NoError(t, site.File{Properties: map[string]string{
		NodePrefix + "licence": "010", NodePrefix + "net": "5G", NodePrefix + "vast": "1P", NodePrefix + "odd": "1.5",
	}}.Write(filepath.Join(dir, "node-resources.xml")))
	config, err := site.Load(dir)
	require.NoError(t, err)

	counts, err := OfNodeManager(config)
	assert.Equal(t, "licence=10 net=5000 scratch=2", counts.String())
	assert.ErrorContains(t, err, `resource-type.odd is "1.5"`)
	assert.ErrorContains(t, err, "does not list undeclared")
	assert.ErrorContains(t, err, `resource-type.vast is "1P"`)

	assert.NoError(t, Require(config, []string{"net", "unset"}))
	assert.ErrorContains(t, Require(config, []string{"net", "undeclared"}), "undeclared, which yarn.resource-types in "+dir+string(os.PathSeparator))
}
