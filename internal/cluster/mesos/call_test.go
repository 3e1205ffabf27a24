package mesos

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos/mesospb"
	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

const (
	unreserved = `allocation_info {role: "yarn"}`
	static     = unreserved + `reservations {type: STATIC role: "yarn"}`
	dynamic    = unreserved + `reservations {type: DYNAMIC role: "yarn" principal: "ops" labels {labels {key: "for" value: "etl"} labels {key: "bare"}}}`
)

func parse[M proto.Message](t *testing.T, m M, text string) M {
	require.NoError(t, prototext.UnmarshalOptions{AllowPartial: true}.Unmarshal([]byte(text), m))
	return m
}

func scalar(t *testing.T, name string, value float64, rest string) *mesospb.Resource {
	r := parse(t, &mesospb.Resource{}, rest)
	r.Name, r.Type, r.Scalar = &name, mesospb.Value_SCALAR.Enum(), &mesospb.Value_Scalar{Value: &value}
	return r
}

// fromNewerMesos adds fields that our messages lack.
func fromNewerMesos(r *mesospb.Resource) *mesospb.Resource {
	field := protowire.AppendString(protowire.AppendTag(nil, 999, protowire.BytesType), "new")
	r.ProtoReflect().SetUnknown(field)
	r.GetReservations()[0].ProtoReflect().SetUnknown(field)
	return r
}

func offered(resources ...*mesospb.Resource) resource.Pool {
	return offerOf(&mesospb.Offer{Resources: resources}).Pool
}

func take(t *testing.T, pool resource.Pool, cpus float64, memMB int64) resource.Pool {
	taken, _, ok := pool.Take(resource.Stock{Firm: resource.Of(cpus, memMB)})
	require.True(t, ok)
	return taken
}

func accepting(t core.Task) core.Calls {
	return core.Calls{Accepts: []core.Accept{{Offers: []string{"offer"}, Tasks: []core.Task{t}}}}
}

// launched returns the task as the master would get it.
func launched(t *testing.T, config *conf.Config, task core.Task) *mesospb.TaskInfo {
	calls, _, err := callsOf(config.FrameworkName, accepting(task))
	require.NoError(t, err)
	require.Len(t, calls, 1)
	info := calls[0].GetAccept().GetOperations()[0].GetLaunch().GetTaskInfos()[0]
	require.NoError(t, proto.CheckInitialized(info))
	return info
}

// assertLaunches compares the encodings, which hold the unknown fields too.
func assertLaunches(t *testing.T, pool resource.Pool, want ...*mesospb.Resource) {
	t.Helper()
	got := launched(t, &conf.Config{}, core.Task{ID: "lease", Resources: pool, Node: &core.Node{ID: "nm", Launch: &core.Launch{}}}).GetResources()
	encodings := func(resources []*mesospb.Resource) (all []string) {
		for _, r := range resources {
			all = append(all, string(encode(r)))
		}
		return all
	}
	assert.ElementsMatch(t, encodings(want), encodings(got), "want %v\ngot  %v", want, got)
}

func TestTakenResourceIsACopyOfTheOfferedWithLess(t *testing.T) {
	pool := offered(fromNewerMesos(scalar(t, "cpus", 4, dynamic)), fromNewerMesos(scalar(t, "mem", 4096, dynamic)))
	assertLaunches(t, take(t, pool, 0.3, 512), fromNewerMesos(scalar(t, "cpus", 0.3, dynamic)), fromNewerMesos(scalar(t, "mem", 512, dynamic)))
}

func TestEachReservationStaysAnObjectOfItsOwn(t *testing.T) {
	pool := offered(
		scalar(t, "cpus", 4, unreserved), scalar(t, "mem", 4096, unreserved),
		scalar(t, "cpus", 1, static), scalar(t, "mem", 256, static),
		scalar(t, "cpus", 0.5, dynamic))
	assertLaunches(t, take(t, pool, 2, 1024),
		scalar(t, "cpus", 0.5, unreserved), scalar(t, "mem", 768, unreserved),
		scalar(t, "cpus", 1, static), scalar(t, "mem", 256, static),
		scalar(t, "cpus", 0.5, dynamic))
}

func TestPortKeepsItsReservation(t *testing.T) {
	ports := func(ranges, rest string) *mesospb.Resource {
		return parse(t, &mesospb.Resource{}, `name: "ports" type: RANGES ranges {`+ranges+`}`+rest)
	}
	pool := offered(ports(`range {begin: 80 end: 90}`, unreserved), ports(`range {begin: 1 end: 2} range {begin: 100 end: 110}`, static))
	port, _, ok := pool.TakePort(110)
	require.True(t, ok)
	assertLaunches(t, resource.Pool{port}, ports(`range {begin: 110 end: 110}`, static))
}

func TestOnlyCPUsAndWholeMegabytesCountEachOfItsGrade(t *testing.T) {
	pool := offered(
		scalar(t, "cpus", 1, unreserved), scalar(t, "mem", 100.9, unreserved),
		scalar(t, "cpus", 8, unreserved+`revocable {}`), scalar(t, "mem", 8192, unreserved+`revocable {}`),
		scalar(t, "disk", 500, static+`disk {persistence {id: "volume"}}`))
	assert.Equal(t, resource.Stock{Firm: resource.Of(1, 100), Revocable: resource.Of(8, 8192)}, pool.Stock())
	taken, _, _ := pool.Take(resource.Grade{RevocableCPUs: true}.Stock(resource.Of(2, 100)))
	assertLaunches(t, taken, scalar(t, "cpus", 2, unreserved+`revocable {}`), scalar(t, "mem", 100, unreserved))
}

func TestMissingResourceIsZeroAndRepeatedOnesAddUp(t *testing.T) {
	pool := offered(scalar(t, "cpus", 1, unreserved), scalar(t, "cpus", 2, static))
	assert.Equal(t, resource.Of(3, 0), pool.Total())
	assert.Zero(t, offered().Total())
}

// Mesos refuses a task whose ExecutorInfo differs from that of the running executor.
func TestLeaseNamesItsNodesExecutorAfterARestartWithAnotherConfig(t *testing.T) {
	pool := offered(fromNewerMesos(scalar(t, "cpus", 0.05, dynamic)), scalar(t, "cpus", 4, unreserved), scalar(t, "mem", 4096, unreserved))
	before := &conf.Config{FrameworkName: "before"}
	node := core.Node{ID: "nm.zero.1", State: core.Staging, Launch: &core.Launch{
		Agent: "S1", Template: template("before", conf.Executor{Binary: "http://localhost/before"}), Executor: take(t, pool, 0.1, 64),
	}}
	first := launched(t, before, core.Task{ID: node.ID, Resources: take(t, pool, 0.2, 512), Node: &node})
	assert.Equal(t, "http://localhost/before", first.GetExecutor().GetCommand().GetUris()[0].GetValue())
	assert.Len(t, first.GetExecutor().GetResources(), 3)

	stored, err := json.Marshal(node)
	require.NoError(t, err)
	var restored core.Node
	require.NoError(t, json.Unmarshal(stored, &restored))
	after := &conf.Config{FrameworkName: "after", FrameworkUser: "other"}
	lease := launched(t, after, core.Task{ID: "lease.a.1x1024.nm.zero.1", Resources: take(t, pool, 1, 1024), Node: &restored, Data: task.Data{Lease: &task.LeaseData{IdleTimeout: time.Hour}}})

	assert.Equal(t, encode(first.GetExecutor()), encode(lease.GetExecutor()))
	assert.Equal(t, "S1", lease.GetAgentId().GetValue())
	data, err := task.DecodeData(lease.GetData())
	require.NoError(t, err)
	assert.Nil(t, data.Node, "a lease must never start an NM")
	assert.Equal(t, time.Hour, data.Lease.IdleTimeout)
}

func TestTemplateHasTheExecutorsArchivesUserAndContainer(t *testing.T) {
	executor := conf.Executor{
		Binary: "http://s/bobbin", NodeManagerURI: "hdfs://n/hadoop.tgz", ConfigURI: "http://s/config.tgz", Archives: []string{"https://w/spark.zip"}, User: "yarn",
		Container: &conf.Container{
			Type: "DOCKER", Image: "site/hadoop", Parameters: []conf.Parameter{{Key: "ulimit", Value: "nofile=9"}},
			Volumes: []conf.Volume{{HostPath: "/a", ContainerPath: "/b", Writable: true}, {HostPath: "/c", ContainerPath: "/d"}},
		},
	}
	const volumes = `volumes {host_path: "/a" container_path: "/b" mode: RW} volumes {host_path: "/c" container_path: "/d" mode: RO}`
	assertHas := func(container string) {
		info := &mesospb.ExecutorInfo{}
		require.NoError(t, decode(template("bobbin", executor), info))
		assert.Equal(t, parse(t, &mesospb.ContainerInfo{}, volumes+container).String(), info.GetContainer().String())
		assert.Equal(t, parse(t, &mesospb.CommandInfo{}, `
			uris {value: "http://s/bobbin" output_file: "bobbin" executable: true extract: false cache: true}
			uris {value: "hdfs://n/hadoop.tgz" extract: true cache: true}
			uris {value: "https://w/spark.zip" extract: true cache: true}
			uris {value: "http://s/config.tgz" extract: true cache: false}
			user: "yarn" shell: true value: 'exec "$MESOS_SANDBOX/bobbin" executor'`).String(), info.GetCommand().String())
	}
	assertHas(`type: DOCKER docker {image: "site/hadoop" network: HOST privileged: false force_pull_image: false
		parameters {key: "memory-swap" value: "-1"} parameters {key: "ulimit" value: "nofile=9"}}`)
	executor.Container.Type = "MESOS"
	assertHas(`type: MESOS mesos {image {type: DOCKER docker {name: "site/hadoop"} cached: true}}`)
}

func TestDamagedLaunchStillAnswersItsOffers(t *testing.T) {
	node := core.Node{ID: "nm.zero.1", Launch: &core.Launch{Template: []byte{0xff}}}
	calls, _, err := callsOf("", accepting(core.Task{ID: node.ID, Node: &node}))
	assert.ErrorContains(t, err, node.ID)
	require.Len(t, calls, 1)
	assert.Equal(t, "offer", calls[0].GetAccept().GetOfferIds()[0].GetValue())
}

func TestAttributesBecomeTheTextsThatConstraintsMatch(t *testing.T) {
	host := offerOf(parse(t, &mesospb.Offer{}, `hostname: "host-a"
		attributes {name: "Rack" type: TEXT text {value: "A1"}}
		attributes {name: "rack" type: TEXT text {value: "a2"}}
		attributes {name: "level" type: SCALAR scalar {value: 1}}
		attributes {name: "load" type: SCALAR scalar {value: 0.25}}
		attributes {name: "disks" type: SET set {item: "ssd" item: "hdd"}}
		attributes {name: "slots" type: RANGES ranges {range {begin: 1 end: 2}}}`)).Host
	assert.Equal(t, "host-a", host.Name)
	assert.Equal(t, map[string][]string{
		"rack": {"A1", "a2"}, "level": {"1", "1.0"}, "load": {"0.25"}, "disks": {"ssd", "hdd"}, "slots": nil,
	}, host.Attributes)
}

func TestEveryTaskStateHasItsMeaning(t *testing.T) {
	want := map[string]core.TaskState{
		"TASK_STAGING": core.TaskStaging, "TASK_STARTING": core.TaskStaging, "TASK_RUNNING": core.TaskRunning, "TASK_KILLING": core.TaskKilling,
		"TASK_FINISHED": core.TaskEnded, "TASK_FAILED": core.TaskEnded, "TASK_KILLED": core.TaskEnded, "TASK_ERROR": core.TaskEnded,
		"TASK_LOST": core.TaskEnded, "TASK_DROPPED": core.TaskEnded, "TASK_UNREACHABLE": core.TaskUnreachable, "TASK_GONE": core.TaskEnded,
		"TASK_GONE_BY_OPERATOR": core.TaskEnded, "TASK_UNKNOWN": core.TaskEnded,
	}
	got := map[string]core.TaskState{}
	for name := range mesospb.TaskState_value {
		got[name] = statusOf(parse(t, &mesospb.TaskStatus{}, "state: "+name)).State
	}
	assert.Equal(t, want, got)
}

func TestStatusTellsAddressUseAndCause(t *testing.T) {
	update := func(text string) core.Status { return statusOf(parse(t, &mesospb.TaskStatus{}, text)) }
	assert.Equal(t, "host-a:31000", update(`state: TASK_RUNNING labels {labels {key: "address" value: "host-a:31000"}}`).Address)

	assert.True(t, update(`state: TASK_FINISHED source: SOURCE_EXECUTOR labels {labels {key: "container_1" value: "0"}}`).Used)
	assert.False(t, update(`state: TASK_FINISHED source: SOURCE_EXECUTOR labels {labels {key: "unused" value: "true"}}`).Used)
	assert.False(t, update(`state: TASK_ERROR source: SOURCE_MASTER`).Used)

	assert.True(t, update(`state: TASK_GONE reason: REASON_CONTAINER_PREEMPTED`).Revoked)

	assert.Equal(t, "TASK_ERROR: too large", update(`state: TASK_ERROR reason: REASON_TASK_INVALID message: "too large"`).Message)
	assert.Equal(t, "TASK_ERROR: REASON_TASK_INVALID", update(`state: TASK_ERROR reason: REASON_TASK_INVALID`).Message)
	assert.Equal(t, "TASK_FAILED: out of memory, so raise nodemanager.jvmMaxMemoryMB or find the container that outgrew its size: Memory limit exceeded",
		update(`state: TASK_FAILED reason: REASON_CONTAINER_LIMITATION_MEMORY message: "Memory limit exceeded"`).Message)
}

func TestOnlyAStatusWithAUUIDIsAcknowledged(t *testing.T) {
	const status = `task_id {value: "nm.zero.1"} agent_id {value: "S1"} state: TASK_RUNNING `
	assert.Nil(t, acknowledgement(parse(t, &mesospb.TaskStatus{}, status)))
	call := acknowledgement(parse(t, &mesospb.TaskStatus{}, status+`uuid: "u"`))
	assert.Equal(t, []byte("u"), call.GetAcknowledge().GetUuid())
	assert.NoError(t, proto.CheckInitialized(call.GetAcknowledge()))
}
