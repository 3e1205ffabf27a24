package conf

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReloadKeepsWhatNeedsARestart(t *testing.T) {
	inScratch(t)
	present, want := mustLoad(t, minimal+"anchor: off"), mustLoad(t, minimal+"anchor: off")
	present.Checkpoint, want.Checkpoint = false, false
	changed := mustLoad(t, everyKey)
	t.Chdir(t.TempDir())

	next, warnings, err := present.Reload()
	require.NoError(t, err)
	assert.Equal(t, want, present)
	assert.Equal(t, []string{
		"mesosMaster", "frameworkName", "frameworkRole", "frameworkUser", "frameworkFailoverTimeout", "checkpoint", "restApiHost",
		"restApiPort", "hadoopConfDir", "restApiTokenFile", "historyFile", "stateStore", "haEnabled", "zkServers", "zkTimeout", "profiles", "anchor",
		"restApiAnonymous", "restApiCleartext", "restApiHostNames", "restApiTls",
		"mesosAuthenticationPrincipal", "mesosAuthenticationSecretFilename", "mesosTls", "zkAuthFile",
	}, subjects(warnings))
	assert.Equal(t, Fault{present.File, 2, "frameworkName has changed, but keeps its present value: restart the scheduler to apply it"}, warnings[1])

	want.Executors, want.Profiles, want.NMInstances = changed.Executors, changed.Profiles, changed.NMInstances
	want.Services, want.Estimators, want.Autoscale = changed.Services, changed.Estimators, changed.Autoscale
	want.ServedConfigPath, want.ServedBinaryPath = changed.ServedConfigPath, changed.ServedBinaryPath
	want.CPUsPerVCore, want.Elastic, want.LeasedTypes = changed.CPUsPerVCore, changed.Elastic, changed.LeasedTypes
	want.DrainTimeout, want.UnreachableTimeout = changed.DrainTimeout, changed.UnreachableTimeout
	assert.Equal(t, want, next)
}

func TestReloadNamesAKeyThatWasRemoved(t *testing.T) {
	inScratch(t)
	present := mustLoad(t, minimal+"restApiPort: 1")
	mustLoad(t, minimal)
	next, warnings, err := present.Reload()
	require.NoError(t, err)
	assert.Equal(t, present, next)
	assert.Equal(t, []string{"restApiPort"}, subjects(warnings))
}

func TestReloadOfABadFileGivesOnlyItsFaults(t *testing.T) {
	inScratch(t)
	present := mustLoad(t, minimal)
	require.NoError(t, os.WriteFile(present.File, []byte(strings.Replace(minimal, "mesosMaster", "mesosMastre", 1)), 0o600))
	next, warnings, err := present.Reload()
	assert.Nil(t, next)
	assert.Empty(t, warnings)
	assert.ErrorContains(t, err, "bobbin.yml:1: mesosMastre")
}
