package api

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/internal/model/reason"
)

func TestEachManagerHasItsOwnNames(t *testing.T) {
	for _, want := range []struct{ manager, namespace, full, role, agent, pod string }{
		{manager: "mesos", full: "mesos-full", role: "yarn", agent: "a1"},
		{manager: "kubernetes", namespace: "yarn", full: "cluster-full", pod: "yarn/pod-of-nm.small.up"},
	} {
		t.Run(want.manager, func(t *testing.T) {
			r := newRig(t, "", busy()...)
			r.manager, r.config.Kubernetes.Namespace = want.manager, want.namespace
			r.core.Handle(time.Now().Add(-time.Minute), core.Connected{})
			r.core.Handle(time.Now(), core.Census{Asked: time.Now()})
			r.core.Plan(time.Now())

			assert.Equal(t, want.role, get[apiv1.Status](r, "status").Framework.Role)
			running, pending := get[apiv1.Node](r, "nodes/nm.small.up"), get[apiv1.Node](r, "nodes/nm.zero.waits")
			assert.Equal(t, []string{want.agent, want.pod, ""}, []string{running.Agent, running.Pod, pending.Pod})
			assert.Equal(t, want.full, pending.Wait.Reason)
			assert.Contains(t, r.call(http.MethodGet, "/api/v1/waits", "").Body.String(), want.full)
			assert.Contains(t, r.scrape(), `bobbin_waiting{kind="node",reason="`+want.full+`",stuck="false"} 1`)
		})
	}
}

func TestNoReasonSpeaksOfMesosOnKubernetes(t *testing.T) {
	for _, r := range reason.All() {
		assert.NotRegexp(t, `(?i)mesos|agent|offer|role|sandbox`, r.On("kubernetes")+" "+r.Message("", ""))
	}
}
