package localmesos

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/internal/cluster/mesos/mesospb"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos/schedulerpb"
)

var reservedAgent = Agent{Hostname: "localhost", Resources: "cpus:1;cpus(yarn):2;cpus(yarn/etl):3;cpus(yar):4"}

func TestRolesGetTheirAncestorsReservations(t *testing.T) {
	c := start(t, reservedAgent)
	for role, want := range map[string]string{
		"*":        "cpus:1",
		"yarn":     "cpus(yarn):2;cpus:1",
		"yarn/etl": "cpus(yarn):2;cpus(yarn/etl):3;cpus:1",
	} {
		s := c.subscribe(fmt.Sprintf("role: %q", role))
		require.Equal(t, want, amounts(t, s.offer().Resources))
		s.call("type: TEARDOWN")
	}
}

func TestFrameworkWithoutCapabilities(t *testing.T) {
	s := start(t, reservedAgent).subscribe(`role: "yarn"`)
	s.launch("t", `command {value: "sleep 60"} resources {name: "cpus" type: SCALAR scalar {value: 1.5} role: "yarn"}`)
	s.expect("t", "STARTING", "RUNNING")
	reserved := s.offer().Resources[1]
	require.Equal(t, "yarn", reserved.GetRole())
	require.Empty(t, reserved.Reservations)
	require.Equal(t, 0.5, reserved.Scalar.GetValue())
	s.call(`type: KILL kill {task_id {value: "unknown"}}`)
	s.expect("unknown", "LOST RECONCILIATION")
}

// pass declines an offer, and sets no filter.
func (s *scheduler) pass(offer *mesospb.Offer) {
	s.t.Helper()
	s.call(fmt.Sprintf(`type: DECLINE decline {offer_ids {%v} filters {refuse_seconds: 0}}`, offer.Id))
}

func TestSmallerShareIsOfferedFirst(t *testing.T) {
	c := start(t, oneAgent)
	rich := c.subscribe(`role: "a"`)
	rich.launch("t", `command {value: "sleep 60"}`)
	held := rich.offer()
	poor := []*scheduler{c.subscribe(`role: "b"`), c.subscribe(`role: "c"`)}
	rich.pass(held)
	for turn := range 4 { // equals take turns
		s := poor[turn%2]
		s.pass(s.offer())
	}
}

func TestAgentsAreOfferedInNoFixedOrder(t *testing.T) {
	other := oneAgent
	other.Hostname = "127.0.0.3"
	c := start(t, oneAgent, other)
	rich := c.subscribe(`role: "rich"`)
	both := rich.next(schedulerpb.Event_OFFERS).Offers.Offers
	poor := c.subscribe(`role: "poor"`)
	rich.pass(both[1])
	left := poor.offer()
	rich.accept(both[0], "t", `command {value: "sleep 60"}`)

	// The poor one gets the first agent of each round, and the rich one the second.
	hosts, offer := map[string]bool{}, rich.offer()
	for range 40 {
		poor.pass(left)
		rich.pass(offer)
		offer, left = rich.offer(), poor.next(schedulerpb.Event_OFFERS).Offers.Offers[0]
		hosts[offer.GetHostname()] = true
	}
	require.Len(t, hosts, 2)
}

func TestWeightDividesARolesShare(t *testing.T) {
	c := newCluster(t, oneAgent)
	c.Weights = map[string]string{"heavy": "none"}
	require.EqualError(t, Run(t.Context(), c.Options), `the weight of the role heavy must be a number above 0, not "none"`)

	c.Weights["heavy"] = "2"
	c.run()
	light := c.subscribe(`role: "light"`)
	light.launch("t", `command {value: "sleep 60"}`)
	held := light.offer()
	heavy := c.subscribe(`role: "heavy"`)
	light.pass(held)
	heavy.launch("t", `command {value: "sleep 60"}`)
	for range 3 { // With equal weights, the two would take turns.
		heavy.pass(heavy.offer())
	}
}

func TestInvalidFrameworks(t *testing.T) {
	c := start(t, oneAgent)
	for info, want := range map[string]string{
		`roles: "a"`:          "without MULTI_ROLE",
		modern + `role: "a"`:  "with MULTI_ROLE",
		`role: "a//b"`:        "invalid",
		`id {value: "../up"}`: "not a valid file name",
	} {
		require.Contains(t, c.connect(info).next(schedulerpb.Event_ERROR).Error.GetMessage(), want)
	}
}

func TestInvalidTasks(t *testing.T) {
	s := start(t, oneAgent).subscribe(modern)
	const command, cpus = `command {value: "true"} `, `resources {name: "cpus" type: SCALAR `
	for task, want := range map[string]string{
		``:             "either a command or an executor",
		command + idle: "either a command or an executor",
		`executor {executor_id {value: ".."} ` + command + `}`:                                       "not a valid file name",
		`executor {executor_id {value: "e"}}`:                                                        "have a command",
		command + `kill_policy {grace_period {nanoseconds: -1}}`:                                     "negative",
		command + cpus + `scalar {value: -1}}`:                                                       "between 0",
		command + `container {type: DOCKER}`:                                                         `needs the field "docker"`,
		command + `container {type: DOCKER docker {image: "i" parameters {key: "name" value: "n"}}}`: `parameter "name"`,
		command + `container {type: MESOS volumes {mode: RO container_path: "v"}}`:                   "host_path",
		command + cpus + `}`: "as its type says",
		command + cpus + `scalar {value: 1} allocation_info {role: "another"}}`: "offer's role",
	} {
		s.launch("t", task)
		require.Contains(t, s.expect("t", "ERROR TASK_INVALID").GetMessage(), want)
	}
}

func TestHTTPAnswers(t *testing.T) {
	c := start(t, oneAgent)
	const json = "application/json"
	for _, test := range []struct {
		path, contentType, accept, body string
		code                            int
		want                            string
	}{
		{"/api/v1", json, "", `{"type": "GET_AGENTS", "novel": 1}`, 200, `"range":[{"begin":31000,"end":31099}]`},
		{"/master/api/v1", json, "*/*", `{"type": "GET_HEALTH"}`, 200, `{"get_health":{"healthy":true},"type":"GET_HEALTH"}`},
		{"/api/v1", "", "", `{}`, 400, "Content-Type"},
		{"/api/v1", "text/plain", "", `{}`, 415, "Content-Type"},
		{"/api/v1", json, "text/html", `{"type": "GET_HEALTH"}`, 406, "Accept"},
		{"/api/v1", json, "", `{`, 400, "not a call"},
		{"/api/v1", json, "", `{"type": "NOVEL"}`, 400, "no known type"},
		{"/api/v1", json, "", `{"type": "GET_QUOTA"}`, 501, "GET_QUOTA"},
		{"/api/v1", json, "", `{"type": "TEARDOWN"}`, 400, `"teardown"`},
		{"/api/v1", json, "", `{"type": "TEARDOWN", "teardown": {"framework_id": {"value": "x"}}}`, 400, "no framework"},
		{"/api/v1/scheduler", json, "", `{"type": "REVIVE", "framework_id": {"value": "x"}}`, 400, "cannot be found"},
		{"/api/v1/scheduler", json, "", `{"type": "SUBSCRIBE", "subscribe": {}}`, 400, "framework_info"},
	} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+c.Listen+test.path, strings.NewReader(test.body))
		require.NoError(t, err)
		request.Header = http.Header{"Content-Type": {test.contentType}, "Accept": {test.accept}}
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		body, err := io.ReadAll(response.Body)
		response.Body.Close()
		require.NoError(t, err)
		require.Equal(t, test.code, response.StatusCode, test.body)
		require.Contains(t, string(body), test.want)
	}
}
