package cli_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/yarnproto/site"
)

// hadoopConf writes a site's folder, and leaves the shell with no word of Hadoop.
func hadoopConf(t *testing.T, dir string, properties map[string]string, env string) string {
	for _, name := range []string{"HADOOP_CONF_DIR", "HADOOP_HOME", "HADOOP_YARN_HOME", "YARN_HOME", "JAVA_HOME", "PATH"} {
		t.Setenv(name, "")
	}
	dir = filepath.Join(t.TempDir(), dir)
	require.NoError(t, os.MkdirAll(dir, 0o700))
	require.NoError(t, site.File{Properties: properties}.Write(filepath.Join(dir, "yarn-site.xml")))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "yarn-env.sh"), []byte(env), 0o600))
	return dir
}

func initialize(t *testing.T, args ...string) (config *conf.Config, stdout string) {
	t.Chdir(t.TempDir())
	status, stdout, stderr := bobbin(append([]string{"init"}, args...)...)
	require.Zero(t, status, stderr)
	config, warnings, err := conf.Load("bobbin.yml")
	require.NoError(t, err)
	assert.Empty(t, warnings)
	assert.Contains(t, stdout, "bobbin doctor --config bobbin.yml\n")
	return config, stdout
}

func TestInitTakesWhatTheSiteHas(t *testing.T) {
	dir := hadoopConf(t, "odd: #name", map[string]string{
		"yarn.nodemanager.aux-services": "mapreduce_shuffle, spark_shuffle,spark2_shuffle,tez_shuffle",
		"mapreduce.shuffle.port":        "13562",
		"hadoop.zk.address":             "z1:2181, z2:2181",
		"fs.defaultFS":                  "hdfs://prod",
	}, "export JAVA_HOME=/jvm/17\nHADOOP_HOME=/srv/hadoop\nYARN_NODEMANAGER_USER=yarn\nYARN_NODEMANAGER_OPTS=-Xmx4g\n")

	config, stdout := initialize(t, "--hadoop-conf", dir, "--mesos-master", "m1:5050,m2:5050")

	node := config.Executors[conf.DefaultExecutor]
	assert.Equal(t, []string{"m1:5050", "m2:5050"}, config.MesosMaster)
	assert.Equal(t, "yarn", config.FrameworkUser)
	assert.Equal(t, "zk://z1:2181,z2:2181/bobbin", config.StateStore)
	assert.Equal(t, map[string]string{"YARN_HOME": "/srv/hadoop", "JAVA_HOME": "/jvm/17", "HADOOP_CONF_DIR": dir}, node.YarnEnvironment)
	assert.EqualValues(t, 6016, node.NodeManager.JVMMaxMemoryMB)
	assert.Subset(t, node.NodeManager.Ports, map[string]int{"mapreduce.shuffle.port": 0, "tez.shuffle.port": 0})
	assert.NotContains(t, node.NodeManager.Ports, "spark.shuffle.service.port", "Mesos does not offer 7337")
	assert.True(t, config.Profiles[config.Autoscale.Profile].Elastic)
	assert.NotContains(t, stdout, "Set ")
}

func TestInitSaysWhatItGuessed(t *testing.T) {
	t.Setenv("HADOOP_CONF_DIR", hadoopConf(t, "conf", nil, "JAVA_HOME=$(dirname /x)"))
	config, stdout := initialize(t)

	assert.Equal(t, "file:///var/lib/bobbin", config.StateStore)
	assert.NotContains(t, config.Executors[conf.DefaultExecutor].YarnEnvironment, "JAVA_HOME")
	assert.Contains(t, stdout, "Set mesosMaster")
	assert.Contains(t, stdout, "Set YARN_HOME")
}

func TestInitFindsHadoopAroundItsFolderAndAStoreInHDFS(t *testing.T) {
	dir := hadoopConf(t, "etc/hadoop", map[string]string{"fs.defaultFS": "hdfs://prod"}, "YARN_NODEMANAGER_USER=yarn")
	t.Setenv("HADOOP_USER_NAME", "scheduler")
	home := filepath.Join(dir, "../..")
	require.NoError(t, os.Mkdir(filepath.Join(home, "bin"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(home, "bin/yarn"), nil, 0o700))

	config, _ := initialize(t, "--hadoop-conf", dir)

	assert.Equal(t, home, config.Executors[conf.DefaultExecutor].YarnEnvironment["YARN_HOME"])
	assert.Equal(t, "hdfs:///user/scheduler/bobbin", config.StateStore, "the scheduler writes it, not the nodes")

	secured := map[string]string{"fs.defaultFS": "hdfs://prod", "hadoop.security.authentication": "kerberos"}
	config, _ = initialize(t, "--hadoop-conf", hadoopConf(t, "conf", secured, "YARN_NODEMANAGER_USER=nm"))
	assert.Equal(t, "hdfs:///user/nm/bobbin", config.StateStore)
}

func TestInitKeepsAPasswordOfZooKeeperWholeAndPrivate(t *testing.T) {
	config, _ := initialize(t, "--hadoop-conf", hadoopConf(t, "conf", nil, ""), "--mesos-master", "zk://me:a//b@z1,z2/mesos")
	assert.Equal(t, "zk://me:a//b@z1:2181,z2:2181/bobbin", config.StateStore)
	info, err := os.Stat(config.File)
	require.NoError(t, err)
	assert.EqualValues(t, 0o600, info.Mode().Perm())
}

func TestInitOverwritesNothingAndLeavesNoBadFile(t *testing.T) {
	dir, path := hadoopConf(t, "conf", nil, ""), write(t, "mine")
	assert.Contains(t, refusal(t, "init", "--hadoop-conf", dir, "--output", path), "--output")
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "mine", string(text))

	path += ".new"
	assert.Contains(t, refusal(t, "init", "--hadoop-conf", dir, "--output", path, "--mesos-master", "a b"), "not a master's address")
	assert.Contains(t, refusal(t, "init", "--hadoop-conf", t.TempDir(), "--output", path), "yarn-site.xml")
	assert.NoFileExists(t, path)
}

func TestInitForKubernetes(t *testing.T) {
	dir := hadoopConf(t, "conf", map[string]string{
		"yarn.nodemanager.aux-services":       "mapreduce_shuffle,spark_shuffle",
		"mapreduce.shuffle.port":              "31000",
		"spark.shuffle.service.port":          "7337",
		"yarn.nodemanager.resource.memory-mb": "8192",
		"hadoop.zk.address":                   "z1:2181",
	}, "export JAVA_HOME=/jvm/17\nHADOOP_HOME=/srv/hadoop\nYARN_NODEMANAGER_USER=yarn\nYARN_NODEMANAGER_OPTS=-Xmx4g\n")

	config, stdout := initialize(t, "--hadoop-conf", dir, "--kubernetes", "--namespace", "etl", "--image", "example/hadoop@sha256:0a")
	node := config.Executors[conf.DefaultExecutor]
	assert.Equal(t, conf.Kubernetes{Namespace: "etl", HostNetwork: true, Claims: true}, config.Kubernetes)
	assert.Equal(t, "example/hadoop@sha256:0a", node.Image)
	assert.Equal(t, "kubernetes://", config.StateStore)
	assert.Empty(t, node.YarnEnvironment, "this machine's folders are not the image's")
	assert.EqualValues(t, 6016, node.NodeManager.JVMMaxMemoryMB)
	assert.EqualValues(t, 8192, config.Elastic.MaxPerNode.Mem)
	assert.Subset(t, node.NodeManager.Ports, map[string]int{"mapreduce.shuffle.port": 0, "spark.shuffle.service.port": 7337})
	assert.Contains(t, stdout, "kubectl create configmap hadoop-site -n etl --from-file "+dir)
	assert.NotContains(t, stdout, "Set ")
	text, err := os.ReadFile("bobbin.yml")
	require.NoError(t, err)
	assert.NotRegexp(t, "(?i)mesos|agent", string(text))

	_, stdout = initialize(t, "--hadoop-conf", dir, "--kubernetes")
	assert.Regexp(t, "Set kubernetes.namespace .*\nSet kubernetes.image ", stdout)

	t.Chdir(t.TempDir())
	for want, args := range map[string][]string{
		"give one of the two":          {"--kubernetes", "--mesos-master", "m"},
		"add --kubernetes":             {"--image", "hadoop"},
		"cannot be a namespace's name": {"--kubernetes", "--namespace", "My Team"},
	} {
		status, _, stderr := bobbin(append([]string{"init", "--hadoop-conf", dir}, args...)...)
		assert.NotZero(t, status)
		assert.Contains(t, stderr, want)
		assert.NoFileExists(t, "bobbin.yml")
	}
}
