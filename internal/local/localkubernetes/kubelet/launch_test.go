package kubelet

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestMountPathIsRewrittenOnlyAtTheStartOfAWord(t *testing.T) {
	m := mounts{"/bobbin": "/tmp/a", "/bobbin/conf": "/tmp/b", "/tmp": "/tmp/c"}
	for text, want := range map[string]string{
		"/bobbin":                            "/tmp/a",
		"/bobbin/bobbin executor":            "/tmp/a/bobbin executor",
		"/bobbin/conf/x /bobbin/config":      "/tmp/b/x /tmp/a/config",
		`--to=/bobbin:/tmp >"/bobbin/out"`:   `--to=/tmp/a:/tmp/c >"/tmp/a/out"`,
		"/bobbins /bobbin.yml /opt/bobbin /": "/bobbins /bobbin.yml /opt/bobbin /",
		"http://bobbin/bobbin ${URL}/bobbin": "http://bobbin/bobbin ${URL}/bobbin",
	} {
		assert.Equal(t, want, m.rewrite(text))
	}
}

func TestExpandLeavesWhatIsNoVariable(t *testing.T) {
	assert.Equal(t, "1 $(A) $(date) $A $() $(A", expand("$(A) $$(A) $(date) $A $() $(A", map[string]string{"A": "1"}))
}
