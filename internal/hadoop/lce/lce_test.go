package lce

import (
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/yarnproto/site"
)

func put(t *testing.T, path, content string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o755))
}

func read(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

// limiting returns a site whose containers get cgroups for those resources.
func limiting(resources ...string) *site.Config {
	properties := map[string]string{"yarn.nodemanager.container-executor.class": "a.LinuxContainerExecutor"}
	for _, name := range resources {
		properties["yarn.nodemanager.resource."+name+".enabled"] = "true"
	}
	properties[V2] = strconv.FormatBool(slices.Contains(resources, "v2"))
	return site.New(properties)
}

func TestBinaryGetsTheArgumentsThatANodeManagerWouldGive(t *testing.T) {
	home := t.TempDir()
	put(t, home+"/bin/container-executor", "#!/bin/sh\nprintf '[%s]' \"$@\"; exit 9\n")
	binary, err := Find(limiting(), home)
	require.NoError(t, err)
	me, err := user.Current()
	require.NoError(t, err)
	users := `exit status 9: "[` + me.Username + "][" + me.Username + "]"

	assert.ErrorContains(t, binary.Kill(os.Getuid(), 77), users+`[2][77][9]"`)
	assert.ErrorContains(t, binary.Remove(os.Getuid(), "/a b;$(c)"), users+`[3][][/a b;$(c)]"`)
	assert.EqualError(t, binary.Kill(os.Getuid(), 1), "1 names no process group")
}

// procOf returns a /proc whose process has those cgroups and mounts. A mount is its root, its place, its type and its options.
func procOf(t *testing.T, cgroups string, mounts ...[4]string) string {
	proc, info := t.TempDir(), ""
	for _, m := range mounts {
		info += fmt.Sprintf("1 1 0:1 %s %s rw - %s none %s\n", m[0], m[1], m[2], m[3])
	}
	put(t, proc+"/7/cgroup", cgroups)
	put(t, proc+"/7/mountinfo", info)
	require.NoError(t, os.Symlink("7", proc+"/self"))
	return proc
}

func TestNestOnV1(t *testing.T) {
	sys := t.TempDir()
	proc := procOf(t, "5:blkio:/\n4:memory:/mesos/c1\n3:cpu,cpuacct:/mesos/c1\n0::/agent\n",
		[4]string{"/", sys + "/blkio", "cgroup", "rw,blkio"}, [4]string{"/", sys + "/memory", "cgroup", "rw,memory"}, [4]string{"/", sys + "/cpu", "cgroup", "rw,cpu,cpuacct"})

	hierarchy, err := Nest(limiting(), proc)
	require.NoError(t, err)
	assert.Empty(t, hierarchy)

	hierarchy, err = Nest(limiting("cpu", "memory"), proc)
	require.NoError(t, err)
	assert.Equal(t, "/mesos/c1/hadoop-yarn", hierarchy)
	assert.DirExists(t, sys+"/memory"+hierarchy)

	_, err = Nest(limiting("cpu", "disk"), proc)
	assert.ErrorContains(t, err, "both cgroups/cpu and cgroups/blkio")
	_, err = Nest(limiting("network"), proc)
	assert.ErrorContains(t, err, "net_cls, which is not mounted")
}

func TestYARNsQuotasAreRefusedInsideTheClustersOnV1(t *testing.T) {
	sys := t.TempDir()
	proc := procOf(t, "3:cpu:/c1\n", [4]string{"/", sys, "cgroup", "rw,cpu"})
	for name, value := range map[string]string{Prefix + "cgroups.strict-resource-usage": "true", "yarn.nodemanager.resource.percentage-physical-cpu-limit": "80"} {
		config := site.New(map[string]string{
			"yarn.nodemanager.container-executor.class": "a.LinuxContainerExecutor", "yarn.nodemanager.resource.cpu.enabled": "true", name: value,
		})
		put(t, sys+"/c1/cpu.cfs_quota_us", "-1\n")
		_, err := Nest(config, proc)
		require.NoError(t, err)

		put(t, sys+"/c1/cpu.cfs_quota_us", "30000\n")
		_, err = Nest(config, proc)
		assert.ErrorContains(t, err, "remove "+name+";")
	}
	_, err := Nest(limiting("cpu"), proc)
	assert.NoError(t, err, "weights need no quota")
}

func TestMountKeepsTheSitesOwn(t *testing.T) {
	const docker, runc = "yarn.nodemanager.runtime.linux.docker.default-ro-mounts", "yarn.nodemanager.runtime.linux.runc.default-ro-mounts"
	assert.Equal(t, map[string]string{docker: "/a:/a,/b:/c,/conf:/conf", runc: "/conf:/conf"}, Mount(site.New(map[string]string{docker: "/a:/a, /b:/c"}), "/conf"))
}

func TestNestGoesByWhatAContainerHasMounted(t *testing.T) {
	sys := t.TempDir()
	hierarchy, err := Nest(limiting("cpu"), procOf(t, "3:cpu:/kubepods/pod1/c1\n", [4]string{"/kubepods/pod1/c1", sys, "cgroup", "rw,cpu"}))
	require.NoError(t, err)
	assert.Equal(t, "/hadoop-yarn", hierarchy)
	assert.DirExists(t, sys+hierarchy)
}

func TestNestOnV2LeavesTheCgroupToItsChildren(t *testing.T) {
	mount := t.TempDir()
	proc := procOf(t, "0::/mesos/c1/leaf\n", [4]string{"/", "/proc", "proc", "rw"}, [4]string{"/", mount, "cgroup2", "rw"})
	_, err := Nest(limiting("cpu"), proc)
	assert.ErrorContains(t, err, "set "+V2)

	config := limiting("cpu", "v2")
	_, err = Nest(config, proc)
	assert.ErrorContains(t, err, "turn YARN's cgroups off")

	own := mount + "/mesos/c1/leaf"
	put(t, own+"/cgroup.controllers", "cpu memory pids\n")
	hierarchy, err := Nest(config, proc)
	require.NoError(t, err)
	assert.Equal(t, "/mesos/c1/leaf/hadoop-yarn", hierarchy)
	assert.DirExists(t, mount+hierarchy)
	assert.Equal(t, strconv.Itoa(os.Getpid()), read(t, own+"/executor/cgroup.procs"))
	assert.Equal(t, "+cpu +memory +pids", read(t, own+"/cgroup.subtree_control"))
}
