// Package layout lays Hadoop out as its distributions do, for the tests. The scripts are
// stand-ins that fail where the originals would, and then run another bin/yarn.
package layout

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// A Layout is one distribution on one machine. Its paths start at that machine's root.
type Layout struct {
	Name    string
	ConfDir string
	Yarn    string // It is the folder that holds bin/yarn.
	Common  string // It is the folder that holds libexec.
	Jar     string // It is YARN's jar, with the release in its name.
	Wrapper string // It is the yarn that users run, if that is not bin/yarn itself.
	// Properties are typical of its yarn-site.xml, and Scripts are the env scripts by name.
	Properties, Scripts map[string]string
}

// The distributions that Bobbin knows.
var (
	Tarball = Layout{
		Name: "tarball", ConfDir: "srv/hadoop-3.4.2/etc/hadoop", Yarn: "srv/hadoop-3.4.2", Common: "srv/hadoop-3.4.2",
		Jar:        "srv/hadoop-3.4.2/share/hadoop/yarn/hadoop-yarn-api-3.4.2.jar",
		Properties: map[string]string{"yarn.nodemanager.aux-services": "mapreduce_shuffle"},
		Scripts:    map[string]string{"hadoop-env.sh": "# export JAVA_HOME=\nexport HADOOP_OS_TYPE=${HADOOP_OS_TYPE:-$(uname -s)}\n"},
	}
	Bigtop = Layout{
		Name: "Bigtop", ConfDir: "etc/hadoop/conf", Yarn: "usr/lib/hadoop-yarn", Common: "usr/lib/hadoop",
		Jar: "usr/lib/hadoop-yarn/hadoop-yarn-api-3.3.6.jar", Wrapper: "usr/bin/yarn",
		Properties: map[string]string{
			"yarn.nodemanager.aux-services": "mapreduce_shuffle",
			"yarn.nodemanager.local-dirs":   "${env.YARN_STATE}/cache/${user.name}/nm-local-dir",
		},
		Scripts: map[string]string{"hadoop-env.sh": "export YARN_STATE=ROOT/var/lib/hadoop-yarn\n"},
	}
	CDH = Layout{
		Name: "CDH", ConfDir: "etc/hadoop/conf.cloudera.yarn",
		Yarn: "opt/cloudera/parcels/CDH/lib/hadoop-yarn", Common: "opt/cloudera/parcels/CDH/lib/hadoop",
		Jar: "opt/cloudera/parcels/CDH/lib/hadoop-yarn/hadoop-yarn-api-3.0.0-cdh6.3.2.jar", Wrapper: "opt/cloudera/parcels/CDH/bin/yarn",
		Scripts: map[string]string{"hadoop-env.sh": `export HADOOP_MAPRED_HOME=$( [[ -d $CDH_MR2_HOME ]] && echo "$CDH_MR2_HOME" || echo /usr/lib/hadoop-mapreduce )
export YARN_OPTS="-Xms825955249 -Xmx825955249 -Djava.net.preferIPv4Stack=true $YARN_OPTS"
`},
	}
	EMR = Layout{
		Name: "EMR", ConfDir: "etc/hadoop/conf", Yarn: "usr/lib/hadoop-yarn", Common: "usr/lib/hadoop",
		Jar: "usr/lib/hadoop-yarn/hadoop-yarn-api-3.3.6-amzn-2.jar", Wrapper: "usr/bin/yarn",
		Properties: map[string]string{
			"yarn.nodemanager.aux-services":        "mapreduce_shuffle,",
			"yarn.nodemanager.address":             "${yarn.nodemanager.hostname}:8041",
			"yarn.nodemanager.resource.memory-mb":  "12288",
			"yarn.nodemanager.resource.cpu-vcores": "4",
			"yarn.nodemanager.recovery.enabled":    "true",
			"mapreduce.shuffle.port":               "13562",
		},
		Scripts: map[string]string{
			"hadoop-env.sh": "export HADOOP_HOME=ROOT/usr/lib/hadoop\nexport HADOOP_CLASSPATH=\"$HADOOP_CLASSPATH:/usr/share/aws/emr/emrfs/conf\"\n",
			"yarn-env.sh":   "export YARN_NODEMANAGER_HEAPSIZE=768\nexport YARN_OPTS=\"$YARN_OPTS -XX:+ExitOnOutOfMemoryError\"\n",
		},
	}

	All = []Layout{Tarball, Bigtop, CDH, EMR}
)

// binYarn looks for libexec where Hadoop's own does.
const binYarn = `#!/usr/bin/env bash
libexec=${HADOOP_LIBEXEC_DIR:-${HADOOP_HOME:-${BASH_SOURCE[0]%/*}/..}/libexec}
if [[ ! -f $libexec/yarn-config.sh ]]; then
  echo "ERROR: Cannot execute $libexec/yarn-config.sh." >&2
  exit 1
fi
. "$libexec/yarn-config.sh"
`

// handOver names the other Hadoop's own folders, or a real bin/yarn would come back here for ever.
const handOver = `export HADOOP_LIBEXEC_DIR=REAL/libexec HADOOP_{COMMON,HDFS,YARN,MAPRED}_HOME=REAL CDH_MR2_HOME=REAL
exec REAL/bin/yarn "$@"
`

// Write lays all but the *-site.xml files out below root. Its bin/yarn ends by running the
// one at yarn. A Hadoop of packages finds Java at javaHome, in the way of its wrapper.
func (l Layout) Write(root, yarn, javaHome string) error {
	files := map[string]string{
		l.Jar:                                "",
		l.Yarn + "/bin/yarn":                 binYarn,
		l.Common + "/libexec/yarn-config.sh": strings.ReplaceAll(handOver, "REAL", filepath.Join(yarn, "../..")),
	}
	if l.Wrapper != "" {
		detect := filepath.Join(l.Common, "../bigtop-utils/bigtop-detect-javahome")
		files[detect] = "export JAVA_HOME=${JAVA_HOME:-" + javaHome + "}"
		files[l.Wrapper] = "#!/usr/bin/env bash\n. ROOT/" + detect + "\nHADOOP_LIBEXEC_DIR=ROOT/" + l.Common + "/libexec exec ROOT/" + l.Yarn + `/bin/yarn "$@"`
	}
	for name, text := range l.Scripts {
		files[l.ConfDir+"/"+name] = text
	}
	var errs []error
	for name, text := range files {
		path := filepath.Join(root, name)
		errs = append(errs, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(strings.ReplaceAll(text, "ROOT", root)), 0o755))
	}
	return errors.Join(errs...)
}
