package doctor

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/cluster/kubernetes"
	"github.com/bobbin-project/bobbin/internal/model/reason"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/yarnproto"
)

// notOnMesos undoes the keys of healthyConfig that Kubernetes refuses.
const notOnMesos = "mesosMaster:\nframeworkRole:\nframeworkUser:\n"

// onKubernetes moves a scene there. keys are more of the kubernetes section's.
func onKubernetes(keys string, c scene) scene {
	c.config = notOnMesos + "kubernetes: {namespace: yarn, image: hadoop, " + keys + "}\n" + c.config
	change := c.change
	c.change = func(s *survey) {
		s.master.version, s.master.flags, s.master.pods = "1.34.3", nil, map[string]error{conf.DefaultExecutor: nil}
		s.master.kubernetes = &kubernetes.Inspection{Resizes: true}
		eachAgent(func(a *agent) {
			a.version, a.bars = "1.34.3", map[string]reason.Reason{conf.DefaultExecutor: reason.None}
		})(s)
		if change != nil {
			change(s)
		}
	}
	return c
}

// These are the cases that a control plane on one machine cannot show. TestOnKubernetes has the rest.
func TestKubernetesRules(t *testing.T) {
	loopback := func(s *survey) { s.api.loopback = true }
	oldKubelet := func(bar reason.Reason) func(*survey) {
		return func(s *survey) {
			first := &s.master.agents.value[0]
			first.version, first.bars[conf.DefaultExecutor] = "1.33.5+k3s1", bar
		}
	}
	nameless := eachAgent(func(a *agent) { a.Name = "nameless" })
	play(t, map[string]scene{
		"healthy":               onKubernetes("", scene{}),
		"an old server":         onKubernetes("", scene{change: func(s *survey) { s.master.version = "1.33.1-gke.100" }, want: []string{`^fault kubernetes: .*1.33.1.*upgrade to 1.34`}}),
		"no resize":             onKubernetes("", scene{change: func(s *survey) { s.master.kubernetes.Resizes = false }, want: []string{`^fault kubernetes: .*InPlacePodVerticalScaling`}}),
		"an old kubelet":        onKubernetes("", scene{change: oldKubelet(reason.None), want: []string{`^fault machines: .*1.33.5.*: h1 =>`}}),
		"one that no pod gets":  onKubernetes("", scene{change: oldKubelet(reason.Tainted)}),
		"an RM on loopback":     onKubernetes("", scene{hadoop: properties{"yarn.resourcemanager.hostname": "localhost"}, want: []string{`^warning nodemanager: .*at localhost.*h1, h2`}}),
		"the API on loopback":   onKubernetes("", scene{change: loopback, want: []string{`^fault api: pods fetch .*h1, h2.*kubernetes.bobbinImage`}, notes: []string{`needs sh and a curl`}}),
		"with Bobbin's image":   onKubernetes("bobbinImage: bobbin", scene{change: loopback}),
		"a name that fails":     onKubernetes("", scene{change: nameless, want: []string{`^fault hosts: .*machines' names.*nameless`}}),
		"on the pods' network":  onKubernetes("hostNetwork: false", scene{change: nameless, notes: []string{`reach the pods' network`}}),
		"Hadoop's own settings": onKubernetes("", scene{hadoop: properties{appsCache: "true"}, want: []string{`^warning settings: .*cache`}}),
		"the pods' user": onKubernetes("", scene{
			hadoop: properties{adminACL: "yarn"}, files: properties{"yarn-env.sh": "YARN_NODEMANAGER_USER=yarn"},
			notes: []string{`see that yarn.admin.acl has that user`, `must be the pods' user`},
		}),
		"a limit below the largest container": onKubernetes("", scene{
			hadoop: properties{maxMemory: "8192"},
			change: func(s *survey) {
				s.master.kubernetes.Caps = map[string]kubernetes.Cap{conf.DefaultExecutor: {Amount: resource.Of(9, 5120)}}
			},
			want: []string{`^warning containers: .*maximum-allocation-mb:4096`},
		}),
	})
}

func TestFindingsOnKubernetesUseItsWords(t *testing.T) {
	report := &Report{}
	onKubernetes("", scene{
		config: "profiles: {zero: {cpu: 0, mem: 0}, huge: {cpu: 99, mem: 1}, gpu: {cpu: 1, mem: 1, gpus: 1}}\nservices: {s: {command: c, ports: {a: 1}}}",
		hadoop: properties{auxServices: "spark_shuffle,tez_shuffle", "yarn.resourcemanager.placement-constraints.handler": "placement-processor"},
		change: func(s *survey) { s.rm.nodes = []yarnproto.Node{{Address: "old1:8041", State: "RUNNING"}} },
	}).survey(t).judge(report)
	assert.Greater(t, report.Faults+report.Warnings, 5)
	assert.NotRegexp(t, `(?i)mesos|framework|\brole\b| --(resources|hostname|launcher)`, strings.Join(lines(report, OK, Note, Warning, Fault), "\n"))
}
