package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/cli/doctor/hadoopconf"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos"
	"github.com/bobbin-project/bobbin/internal/core/placement"
	"github.com/bobbin-project/bobbin/internal/hadoop/anchorsite"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/yarnproto"
	"github.com/bobbin-project/bobbin/yarnproto/site"
)

type properties = map[string]string

// A scene is how a site differs from a healthy one with two agents, h1 and h2.
type scene struct {
	config string     // top-level keys
	hadoop properties // in the files and at the RM
	files  properties // more of the folder's, by name
	change func(*survey)
	want   []string // a regexp for each fault and warning, in order
	notes  []string // regexps for some of the notes
}

const (
	healthyConfig = `{mesosMaster: "m:5050", frameworkRole: yarn, frameworkUser: yarn, yarnEnvironment: {YARN_HOME: /h},
nodemanager: {cpus: 0.9, jvmMaxMemoryMB: 896}, executor: {cpus: 0.1, jvmMaxMemoryMB: 128},
profiles: {zero: {cpu: 0, mem: 0}}, nmInstances: {zero: 1}}`
	fair = "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler"
)

// writeConfig lays the top-level keys of more over a healthy file.
func writeConfig(t *testing.T, hadoopConfDir, more string) string {
	keys := map[string]any{"hadoopConfDir": hadoopConfDir}
	require.NoError(t, yaml.Unmarshal([]byte(healthyConfig), &keys))
	require.NoError(t, yaml.Unmarshal([]byte(more), &keys))
	text, err := yaml.Marshal(keys)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "bobbin.yml")
	require.NoError(t, os.WriteFile(path, text, 0o600))
	return path
}

func newAgent(name string) agent {
	return agent{
		Host:    placement.Host{Name: name, Attributes: map[string][]string{"rack": {"r" + name}}},
		version: "1.11.0", remote: true, firm: resource.Of(9, 17408), ports: []resource.PortRange{{First: 31000, Last: 32000}},
	}
}

// resolve knows h1, h2 and so on, and old1 as another name of h1.
func resolve(_ context.Context, _, name string) ([]netip.Addr, error) {
	if name == "localhost" {
		return []netip.Addr{netip.IPv6Loopback()}, nil
	}
	address, err := netip.ParseAddr("192.0.2." + strings.TrimSuffix(strings.TrimLeft(name, "hold"), ".example"))
	if err != nil {
		return nil, err
	}
	return []netip.Addr{address}, nil
}

func (c scene) survey(t *testing.T) *survey {
	dir := t.TempDir()
	hadoop := properties{"yarn.resourcemanager.hostname": "rm", capacity + "root.queues": "default", calculator: "DominantResourceCalculator"}
	maps.Copy(hadoop, c.hadoop)
	require.NoError(t, site.File{Properties: hadoop}.Write(filepath.Join(dir, "yarn-site.xml")))
	for name, text := range c.files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	config, _, err := conf.Load(writeConfig(t, dir, c.config))
	require.NoError(t, err)
	files, err := hadoopconf.Load(dir)
	require.NoError(t, err)

	s := &survey{config: config, files: ask(files, nil), api: api{address: "s:8192"}, addresses: addresses{resolve: resolve}}
	s.master = master{leader: "m:5050", version: "1.11.0", flags: properties{}, agents: ask([]agent{newAgent("h1"), newAgent("h2")}, nil)}
	s.rm = resourceManager{
		user: "yarn", version: "3.4.2", admins: map[string]*answer[bool]{"yarn": {value: true}}, viewsAll: ask(true, nil),
		settings: ask(map[string]yarnproto.Setting{}, nil),
		queues:   ask(settings{Config: files.Config}.queuesBelow("root", []string{"*"}), nil),
	}
	for name, value := range hadoop {
		if !strings.HasPrefix(name, capacity) {
			s.rm.settings.value[name] = yarnproto.Setting{Value: value}
		}
	}
	if c.change != nil {
		c.change(s)
	}
	s.addresses.look(t.Context(), append(hostsOf(s.master.agents.value), s.rm.hosts()...))
	return s
}

// lines returns the findings of some levels, each with its fix.
func lines(r *Report, levels ...Level) (found []string) {
	for _, f := range r.Findings {
		if slices.Contains(levels, f.Level) {
			found = append(found, fmt.Sprintf("%s %s: %s => %s %v", f.Level, f.Check, f.Message, f.Fix, f.Set))
		}
	}
	return found
}

func assertLines(t *testing.T, want, got []string) {
	t.Helper()
	require.Len(t, got, len(want))
	for i := range want {
		assert.Regexp(t, want[i], got[i])
	}
}

func play(t *testing.T, scenes map[string]scene) {
	for name, c := range scenes {
		t.Run(name, func(t *testing.T) {
			report := &Report{}
			c.survey(t).judge(report)
			assertLines(t, c.want, lines(report, Fault, Warning))
			for _, note := range c.notes {
				assert.Regexp(t, note, strings.Join(lines(report, Note), "\n"))
			}
		})
	}
}

func eachAgent(change func(*agent)) func(*survey) {
	return func(s *survey) {
		for i := range s.master.agents.value {
			change(&s.master.agents.value[i])
		}
	}
}

func namesake(connected bool, stored store) func(*survey) {
	return func(s *survey) {
		s.master.frameworks.value = []mesos.Framework{{ID: "f1", Name: "bobbin", User: "yarn", Checkpoint: true, Connected: connected}}
		s.store.value = stored
	}
}

func static(size yarnproto.Resource, addresses ...string) func(*survey) {
	return func(s *survey) {
		for _, address := range addresses {
			s.rm.nodes = append(s.rm.nodes, yarnproto.Node{Address: address, State: "RUNNING", Total: size})
		}
	}
}

func TestMesosRules(t *testing.T) {
	play(t, map[string]scene{
		"healthy":     {},
		"old master":  {change: func(s *survey) { s.master.version = "1.8.1" }, want: []string{`^fault mesos: .*1\.8\.1.*1\.9`}},
		"old agents":  {change: eachAgent(func(a *agent) { a.version = "0.28.2-rc1" }), want: []string{`^fault agents: .*h1, h2`}},
		"no agents":   {change: func(s *survey) { s.master.agents.value = nil }, want: []string{`^fault agents`}},
		"listed role": {change: func(s *survey) { s.master.flags["roles"] = "a,yarn" }},
		"other roles": {change: func(s *survey) { s.master.flags["roles"] = "a,b" }, want: []string{`^fault role: .*--roles=a,b,yarn`}},
		"root": {
			config: "frameworkUser: root", change: func(s *survey) { s.master.flags["root_submissions"] = "false" },
			want: []string{`^fault role: .*frameworkUser`},
		},
		"acls":           {change: func(s *survey) { s.master.flags["acls"] = "permissive: false" }, notes: []string{`--acls`}},
		"own framework":  {change: namesake(true, store{frameworkID: "f1"})},
		"own scheduler":  {change: namesake(true, store{locked: true})},
		"live namesake":  {change: namesake(true, store{}), want: []string{`^fault framework: .*is taken.*drives the framework f1`}},
		"ended namesake": {change: namesake(false, store{frameworkID: "f2"}), want: []string{`^fault framework: .*bobbin state adopt.*bobbin teardown --config \S+ --framework-id f1`}},
		"another checkpoint": {
			change: func(s *survey) {
				namesake(true, store{frameworkID: "f1"})(s)
				s.master.frameworks.value[0].Checkpoint = false
			},
			want: []string{`^fault framework: checkpoint has changed`},
		},
		"loopback API": {change: func(s *survey) { s.api.loopback = true }, want: []string{`^fault api: .*h1, h2.*restApiHost`}},
		"loopback API for agents here": {change: func(s *survey) {
			s.api.loopback = true
			eachAgent(func(a *agent) { a.remote = false })(s)
		}},
		"bad file":      {change: func(s *survey) { s.api.files = os.ErrInvalid }, want: []string{`^fault api: the scheduler would not start`}},
		"public tokens": {change: func(s *survey) { s.api.public = true }, want: []string{`^warning api: every user .*chmod`}},
		"no token":      {change: func(s *survey) { s.api.token = os.ErrPermission }, want: []string{`^fault api: .*restApiTokenFile`}},
	})
}

func TestFitRules(t *testing.T) {
	const big = "profiles: {zero: {cpu: 0, mem: 0}, big: {cpu: 9, mem: 1024}}\n"
	play(t, map[string]scene{
		"exact fit":              {config: "profiles: {zero: {cpu: 8, mem: 16384}}"},
		"a megabyte over":        {config: "profiles: {zero: {cpu: 8, mem: 16385}}", want: []string{`^fault fit: profile zero.*at most cpus=8 mem=16384`}},
		"too large but not used": {config: big, want: []string{`^warning fit: profile big`}},
		"half a cpu a vcore":     {config: big + "cpusPerVcore: 0.5"},
		"overhead":               {config: "nodemanager: {cpus: 10}", want: []string{`^fault fit: .*under nodemanager`}},
		"fixed port": {
			config: "nodemanager: {ports: {mapreduce.shuffle.port: 13562}}", want: []string{`^fault fit: .*ports:\[13562-13562,`},
		},
		"few ports": {change: eachAgent(func(a *agent) { a.ports[0].Last = 31002 }), want: []string{`^fault fit: .*4 ports`}},
		"gpus":      {change: eachAgent(func(a *agent) { a.gpus = true }), want: []string{`^fault fit: .*--filter_gpu_resources=false`}},
		"constraint": {
			config: `autoscale: {profile: zero, max: 2, constraints: ["rack LIKE x"]}`, want: []string{`^fault fit: autoscale's profile zero.*rack LIKE x`},
		},
		"only the small agent meets the constraint": {
			config: `autoscale: {profile: zero, max: 2, constraints: ["rack LIKE rh1"]}`,
			change: func(s *survey) { s.master.agents.value[0].firm.MemMB = 512 },
			want:   []string{`^fault fit: .*of the 1 .*h1, has cpus=9 mem=512`},
		},
		"nothing revocable": {config: "profiles: {zero: {cpu: 0, mem: 0, revocable: true}}", want: []string{`^warning fit: .*--resource_estimator`}},
		"much patience with revoked nodes": {
			config: "profiles: {zero: {cpu: 0, mem: 0, revocable: cpus}}", change: eachAgent(func(a *agent) { a.revocable = resource.Of(8, 0) }),
			hadoop: properties{"yarn.client.nodemanager-connect.max-wait-ms": "60000"}, want: []string{`^warning nodemanager: .*max-wait-ms is 60000`},
		},
		"MapReduce from an archive": {
			hadoop: properties{"mapreduce.application.framework.path": "/mr.tgz#mr", "mapreduce.application.classpath": "$PWD/mr/*"},
			notes:  []string{`nodemanager: .*lacks \$HADOOP_CONF_DIR.*max-wait-ms:10000`},
		},
		"service":           {config: "services: {history: {command: x, cpus: 12}}", want: []string{`^fault fit: service history`}},
		"more than hosts":   {config: "nmInstances: {zero: 3}", want: []string{`^warning fit: .*3 nodes.*take 2`}},
		"static NMs on all": {change: static(yarnproto.Resource{}, "h1.example:8041", "h2:8041"), want: []string{`^fault fit: .*NodeManager already`}},
		"largest container": {
			hadoop: properties{maxMemory: "32768"}, want: []string{`^warning containers: .*allocation-mb:16384 .*allocation-vcores:4`},
		},
		"largest container on a static NM": {hadoop: properties{maxMemory: "32768"}, change: static(yarnproto.Resource{MemoryMB: 32768, VCores: 4}, "h3:8041")},
		"Hadoop's default maximum":         {config: "elastic: {maxPerNode: {mem: 4096}}", notes: []string{`containers: .*allocation-mb:4096`}},
		"smallest container":               {change: eachAgent(func(a *agent) { a.firm.MemMB = 1500 }), want: []string{`^fault containers`}},
	})
}

func TestHostRules(t *testing.T) {
	anchor := anchorsite.Host("bobbin")
	play(t, map[string]scene{
		"unknown name": {change: func(s *survey) { s.master.agents.value[0].Name = "x" }, want: []string{`^fault hosts: .*resolve here: x =>`}},
		"localhost":    {change: func(s *survey) { s.master.agents.value[0].Name = "localhost" }, want: []string{`^fault hosts: .*loopback`}},
		"two names":    {change: static(yarnproto.Resource{}, "old1:8041"), want: []string{`^warning hosts: .*h1 is YARN's old1`}},
		"one NM name":  {hadoop: properties{"yarn.nodemanager.hostname": "h1"}, want: []string{`^warning nodemanager: .*yarn-site.xml:\d+`}},
		"local RM":     {hadoop: properties{"yarn.resourcemanager.hostname": "localhost"}, want: []string{`^warning nodemanager: .*own machines`}},

		"full include file":  {hadoop: properties{includePath: "in"}, files: properties{"in": "h1 192.0.2.2\n" + anchor}},
		"empty include file": {hadoop: properties{includePath: "in"}, files: properties{"in": "# none\n"}},
		"short include file": {
			hadoop: properties{includePath: "in"}, files: properties{"in": "h1 # h2"},
			want: []string{`^fault admission: .*add ` + regexp.QuoteMeta(anchor), `^warning admission: .*add h2 to`},
		},
		"include file elsewhere": {hadoop: properties{includePath: "in"}, want: []string{`^warning admission: .*` + regexp.QuoteMeta(anchor)}},
		"exclude file": {
			hadoop: properties{excludePath: "out.xml"}, files: properties{"out.xml": "<hosts><host><name>h1, h2</name></host></hosts>"},
			want: []string{`^fault admission: .*take h1, h2 out`},
		},
	})
}

func TestSettingRules(t *testing.T) {
	const handler = "yarn.resourcemanager.placement-constraints.handler"
	manyAgents := func(s *survey) {
		for i := 3; i <= 250; i++ {
			s.master.agents.value = append(s.master.agents.value, newAgent(fmt.Sprint("h", i)))
		}
	}
	play(t, map[string]scene{
		"calculator":             {hadoop: properties{calculator: "DefaultResourceCalculator"}},
		"no calculator for Fair": {hadoop: properties{calculator: "", schedulerClass: fair}},
		"no file of queues":      {hadoop: properties{calculator: "", capacity + "root.queues": ""}, notes: []string{`no capacity-scheduler.xml`}},
		"minimum of zero":        {hadoop: properties{minMemory: "0"}, want: []string{`^fault settings: .*minimum-allocation-mb`}},
		"opportunistic":          {hadoop: properties{opportunistic: "true"}},
		"opportunistic by size": {
			hadoop: properties{opportunistic: "true", loadComparator: "QUEUE_LENGTH_THEN_RESOURCES"}, want: []string{`^warning settings: .*comparator:QUEUE_LENGTH\]`},
		},
		"request log": {files: properties{"log4j.properties": "#log4j.logger.http.requests=WARN"}, notes: []string{`http.requests:WARN`, `recovery.enabled:true`}},

		"default delay":        {change: manyAgents},
		"long delay":           {change: manyAgents, hadoop: properties{localityDelay: "1000"}, want: []string{`^warning settings: .*for 2.5s.*idleTimeout to 6s.*delay:249`}},
		"mended delay":         {change: manyAgents, hadoop: properties{localityDelay: "249"}},
		"mended idle timeout":  {change: manyAgents, hadoop: properties{localityDelay: "1000"}, config: "elastic: {idleTimeout: 7s}"},
		"asynchronous default": {change: func(s *survey) { manyAgents(s); s.rm.version = "3.5.0" }, hadoop: properties{localityDelay: "1000"}},
		"Fair's delay": {
			change: manyAgents, hadoop: properties{schedulerClass: fair, "yarn.scheduler.fair.locality.threshold.node": "1.0"},
			want: []string{`^warning settings: .*threshold.node:-1`},
		},
		"dynamic resources": {
			files: properties{"dynamic-resources.xml": "<configuration><property name='" + dynamic + "nodes' value='h1:1,h9:1'/></configuration>"},
			want:  []string{`^warning settings: .*: h1:1 =>.*nodes:h9:1\]`},
		},

		"continuous scheduling": {
			hadoop: properties{schedulerClass: fair, "yarn.scheduler.fair.continuous-scheduling-enabled": "true"},
			want:   []string{`^fault anchor: .*scheduling-enabled:false`},
		},
		"hazard in the files only": {
			hadoop: properties{handler: "placement-processor"},
			change: func(s *survey) { s.rm.settings.value[handler] = yarnproto.Setting{Value: "disabled", Default: true} },
			want:   []string{`^warning files: .*handler:disabled`, `^fault anchor: .*refuse to start.*handler:scheduler`},
		},
		"files judged with the RM away": {
			hadoop: properties{appsCache: "true"},
			change: func(s *survey) { s.rm.settings.value = nil; s.rm.away(errors.New("gone")) },
			want:   []string{`^fault yarn: .*web port.*gone`, `^warning settings: .*cache.enable:false`},
			notes:  []string{`judge the files`},
		},
	})
}

func TestRulesWithoutTheAnchor(t *testing.T) {
	const off, fixed = "anchor: off\n", "profiles: {zero: {cpu: 4, mem: %d}}"
	lifted := properties{capacity + masterShare: "1", capacity + "root.default." + userFactor: "-1", schedulingWait: "999999999999"}
	play(t, map[string]scene{
		"defaults": {
			config: off, hadoop: properties{capacity + "root.default." + maxCapacity: "50"},
			want: []string{`^fault anchor: .*cpu: 4, mem: 8192`, `^warning queues: .*percent:1 .*maximum-capacity:100 .*factor:-1`},
		},
		"lifted":           {config: off, hadoop: lifted},
		"large fixed node": {config: off + fmt.Sprintf(fixed, 8192)},
		"small fixed node": {config: off + fmt.Sprintf(fixed, 4096), want: []string{`^warning anchor: .*4096 MB`}},
		"a wait with recovery": {
			hadoop: properties{schedulingWait: "999999999999", recovery: "true"}, want: []string{`^fault anchor: .*wait-ms:10000`},
		},
		"Fair": {
			config: off, hadoop: properties{schedulerClass: fair, schedulingWait: "999999999999"}, want: []string{`^warning queues: .*queueMaxAMShareDefault:-1`},
		},
		"Fair lifted": {
			config: off, hadoop: properties{schedulerClass: fair, schedulingWait: "999999999999"},
			files: properties{"fair-scheduler.xml": "<allocations><queueMaxAMShareDefault>-1.0</queueMaxAMShareDefault></allocations>"},
		},
		"a label": {
			config: "profiles: {zero: {cpu: 0, mem: 0, label: gpu}}", hadoop: properties{labelsEnabled: "true", labelsSource: "delegated-centralized"},
			want: []string{`^fault labels: .*type:centralized`, `^fault labels: .*-addToClusterNodeLabels gpu`},
		},
	})
}

func TestNodeManagerRules(t *testing.T) {
	spark := properties{auxServices: "mapreduce_shuffle,spark_shuffle", "spark.shuffle.service.port": "31337"}
	play(t, map[string]scene{
		"user":           {files: properties{"yarn-env.sh": "export YARN_NODEMANAGER_USER=nm"}, want: []string{`^fault nodemanager: .*frameworkUser:nm`}},
		"heap":           {files: properties{"yarn-env.sh": "YARN_NODEMANAGER_HEAPSIZE=1g"}, want: []string{`^warning nodemanager: .*jvmMaxMemoryMB:1664`}},
		"Spark":          {hadoop: spark, want: []string{`^warning nodemanager: .*service.port:31337`}},
		"Spark at any":   {hadoop: spark, config: "nodemanager: {ports: {spark.shuffle.service.port: 0}}", want: []string{`expect it on port 31337`}},
		"Spark in Mesos": {hadoop: spark, config: "nodemanager: {ports: {spark.shuffle.service.port: 31337}}"},
		"vmem check":     {hadoop: properties{"yarn.nodemanager.vmem-check-enabled": "true"}, notes: []string{`vmem-check`}},
		"Myriad": {
			hadoop: properties{
				auxServices:                                 "mapreduce_shuffle,myriad_executor",
				auxServices + ".myriad_executor.class":      "org.apache.myriad.executor.MyriadExecutorAuxService",
				"yarn.nodemanager.address":                  "${myriad.yarn.nodemanager.address}",
				"yarn.nodemanager.container-executor.class": "${yarn.nodemanager.container-executor.class}",
				"yarn.nodemanager.resource.memory-mb":       "${nodemanager.resource.memory-mb}",
				"yarn.nodemanager.log-dirs":                 "/srv/.myriad.logs/${user.name}",
				schedulerClass:                              "org.apache.myriad.scheduler.yarn.MyriadFairScheduler",
				"yarn.resourcemanager.store.class":          "org.apache.hadoop.yarn.server.resourcemanager.recovery.MyriadFileSystemRMStateStore",
			},
			files: properties{"mapred-site.xml": "<configuration>\n<property name='mapreduce.jobhistory.address' value='${myriad.mapreduce.jobhistory.address}'/></configuration>"},
			want: []string{
				`^fault myriad: .*aux-services:mapreduce_shuffle\]`,
				`^fault myriad: mapreduce.jobhistory.address .*mapred-site.xml:2`,
				`^warning myriad: yarn.nodemanager.address`,
				`^fault myriad: .*MyriadExecutorAuxService.*remove it`,
				`^fault myriad: yarn.nodemanager.container-executor.class`,
				`^fault myriad: yarn.nodemanager.resource.memory-mb`,
				`^fault myriad: .*class:` + fair,
				`^fault myriad: .*recovery.FileSystemRMStateStore\]`,
			},
		},
	})
}

func TestUsersJoinAnACLBeforeItsGroups(t *testing.T) {
	for acl, want := range map[string]string{"": "x", " ": "x", "a,b": "a,b,x", "x": "x", " admins": "x admins", "a admins": "a,x admins"} {
		assert.Equal(t, want, withUsers(acl, []string{"x"}))
	}
}

func TestWhatHadoopPassesOverIsNamed(t *testing.T) {
	play(t, map[string]scene{
		"misspelt": {
			hadoop: properties{"yarn.resourcemanger.hostname": "rm", "yarn.acl.enabled": "true", "yarn.Admin.ACL": "a", "yarn.scheduler.minimun-allocation-mb": "1"},
			want: []string{
				`^warning files: yarn.Admin.ACL .*"yarn.admin.acl".*yarn-site.xml:\d+`, `"yarn.acl.enable"`,
				`"yarn.resourcemanager.hostname"`, `"yarn.scheduler.minimum-allocation-mb"`,
			},
		},
		"alike but right": {hadoop: properties{"yarn.resourcemanager.hostname.a": "rm", "yarn.am.liveness-monitor.expiry-interval-ms": "1"}},
		"switches": {
			hadoop: properties{"yarn.log-aggregation-enable": "yes", "a.enabled": " TRUE ", "b.enabled": "${env.B}"},
			want:   []string{`^warning files: yarn.log-aggregation-enable is "yes".*true or false in .*yarn-site.xml:\d+`},
		},
		"no value": {
			files: properties{"mapred-site.xml": "<configuration>\n<property><name>a</name><Value>1</Value></property></configuration>"},
			want:  []string{`^warning files: .*mapred-site.xml:2: a has <Value> and no <value>, so Hadoop ignores it`},
		},
	})
}
