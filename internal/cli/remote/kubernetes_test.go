package remote

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/bobbin-project/bobbin/internal/cli/client"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
)

func TestKubernetesHasPodsAndNoRoles(t *testing.T) {
	var out strings.Builder
	c := &call{api: &client.Client{}, out: &out}
	c.printStatus(apiv1.Status{Framework: apiv1.Framework{Name: "bobbin"}, Health: []apiv1.Health{{Name: "kubernetes", OK: true}}}, nil)
	nodeFacts(apiv1.Node{Host: "machine-1", Pod: "yarn/bobbin-zero-1", Cost: apiv1.Cost{CPUs: 0.3, Mem: 576}}).print(&out)

	assert.Regexp(t, `(?ms)^Kubernetes +ok$.*^Pod +yarn/bobbin-zero-1$.*^Pod requests +0.3`, out.String())
	assert.NotRegexp(t, `(?i)mesos|agent|role`, out.String())
}
