package localhadoop

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/bobbin-project/bobbin/yarnproto/site"
)

// jvmOptions suit short runs on few cores. Perf data would go to /tmp, and
// Hadoop 3.3's AM needs java.lang opened.
const jvmOptions = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData -Djava.net.preferIPv4Stack=true" +
	" --add-opens=java.base/java.lang=ALL-UNNAMED"

const log4j = `hadoop.root.logger=INFO,console
log4j.rootLogger=${hadoop.root.logger}
log4j.logger.http.requests=WARN
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.target=System.err
log4j.appender.console.layout=org.apache.log4j.PatternLayout
log4j.appender.console.layout.ConversionPattern=%d{ISO8601} %p %c{2}: %m%n
`

const rmWebAddress = "yarn.resourcemanager.webapp.address"

var rmAddresses = []string{
	"yarn.resourcemanager.address",
	"yarn.resourcemanager.admin.address",
	"yarn.resourcemanager.resource-tracker.address",
	"yarn.resourcemanager.scheduler.address",
	rmWebAddress,
}

// capacityScheduler is one queue with a distribution's limits. Only the
// calculator differs: the default one ignores vcores.
var capacityScheduler = map[string]string{
	"yarn.scheduler.capacity.resource-calculator":            "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator",
	"yarn.scheduler.capacity.maximum-am-resource-percent":    "0.1",
	"yarn.scheduler.capacity.node-locality-delay":            "40",
	"yarn.scheduler.capacity.root.queues":                    "default",
	"yarn.scheduler.capacity.root.default.capacity":          "100",
	"yarn.scheduler.capacity.root.default.maximum-capacity":  "100",
	"yarn.scheduler.capacity.root.default.user-limit-factor": "1",
}

const fairScheduler = `<allocations>
  <defaultQueueSchedulingPolicy>drf</defaultQueueSchedulingPolicy>
</allocations>
`

func (c *Cluster) configure(options Options) error {
	for _, dir := range []string{c.ConfDir, c.Path("logs"), c.Path("tmp"), c.Path("jobs")} {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
	}
	core, yarn := map[string]string{}, map[string]string{}
	if c.Security != nil {
		var err error
		if core, yarn, err = c.secure(); err != nil {
			return err
		}
	}
	core["fs.defaultFS"], core["hadoop.tmp.dir"] = "file:///", c.Path("tmp")
	maps.Copy(yarn, c.yarnSite(options))
	return errors.Join(
		c.Write("core-site.xml", core),
		c.Write("yarn-site.xml", yarn),
		c.Write("mapred-site.xml", c.mapredSite(options)),
		c.writeCapacity(options.Capacity),
		c.writeHosts(Hosts{}),
		os.WriteFile(filepath.Join(c.ConfDir, "fair-scheduler.xml"), []byte(fairScheduler), 0o644),
		os.WriteFile(filepath.Join(c.ConfDir, "log4j.properties"), []byte(log4j), 0o644),
	)
}

func (c *Cluster) Write(name string, properties map[string]string) error {
	return site.File{Properties: properties}.Write(filepath.Join(c.ConfDir, name))
}

func (c *Cluster) writeCapacity(changes map[string]string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.Copy(c.capacity, changes)
	maps.DeleteFunc(c.capacity, func(_, value string) bool { return value == "" })
	return c.Write("capacity-scheduler.xml", c.capacity)
}

// addresses returns the value of each of rmAddresses, for the first ResourceManager or the second.
func (c *Cluster) addresses(rm int) map[string]string {
	addresses := map[string]string{}
	for i, name := range rmAddresses {
		addresses[name] = fmt.Sprintf("%s:%d", c.Host, c.ports.First+rm*len(rmAddresses)+i)
	}
	return addresses
}

func (c *Cluster) yarnSite(options Options) map[string]string {
	properties := map[string]string{
		"yarn.application.classpath":                     c.Classpath(),
		"yarn.resourcemanager.hostname":                  c.Host,
		"yarn.resourcemanager.connect.retry-interval.ms": "1000",
		"yarn.resourcemanager.nodes.include-path":        c.Path(includeList),
		"yarn.resourcemanager.nodes.exclude-path":        c.Path(excludeList),
		"yarn.node-attribute.fs-store.root-dir":          "file://" + c.Path("tmp", "node-attributes"),
		"yarn.node-labels.fs-store.root-dir":             "file://" + c.Path("tmp", "node-labels"),

		"yarn.nodemanager.aux-services":       "mapreduce_shuffle",
		"yarn.nodemanager.local-dirs":         c.Path("local"),
		"yarn.nodemanager.log-dirs":           c.Path("logs", "containers"),
		"yarn.nodemanager.remote-app-log-dir": c.Path("logs", "aggregated"),
		// A developer's disk is often fuller than the 90% at which a node turns unhealthy.
		"yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage": "100",

		// For a NodeManager that is started without Bobbin.
		"yarn.nodemanager.address":            "127.0.0.1:0",
		"yarn.nodemanager.localizer.address":  "127.0.0.1:0",
		"yarn.nodemanager.webapp.address":     "127.0.0.1:0",
		"yarn.nodemanager.vmem-check-enabled": "false",
	}
	maps.Copy(properties, c.addresses(0))
	if options.Fair {
		properties["yarn.resourcemanager.scheduler.class"] = "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler"
		properties["yarn.scheduler.fair.user-as-default-queue"] = "false" // Otherwise the user root would get the queue root.
	}
	if options.Recovery {
		maps.Copy(properties, map[string]string{
			"yarn.resourcemanager.recovery.enabled":                 "true",
			"yarn.resourcemanager.work-preserving-recovery.enabled": "true",
			"yarn.resourcemanager.store.class":                      "org.apache.hadoop.yarn.server.resourcemanager.recovery.FileSystemRMStateStore",
			"yarn.resourcemanager.fs.state-store.uri":               "file://" + c.Path("rm-state"),
		})
	}
	if options.ZooKeeper != "" {
		maps.Copy(properties, c.pairSite(options.ZooKeeper))
	}
	maps.Copy(properties, options.Properties)
	return properties
}

func (c *Cluster) mapredSite(options Options) map[string]string {
	properties := map[string]string{
		"mapreduce.framework.name":                      "yarn",
		"mapreduce.application.classpath":               c.Classpath(),
		"mapreduce.shuffle.port":                        "0",
		"mapreduce.map.speculative":                     "false",
		"mapreduce.reduce.speculative":                  "false",
		"mapreduce.admin.map.child.java.opts":           jvmOptions + c.krb5Option(),
		"mapreduce.admin.reduce.child.java.opts":        jvmOptions + c.krb5Option(),
		"mapreduce.client.progressmonitor.pollinterval": "250",
		"yarn.app.mapreduce.am.admin-command-opts":      jvmOptions + c.krb5Option(),
		"yarn.app.mapreduce.am.staging-dir":             c.Path("staging"),

		// Where a Report finds the counters. A JobHistory server moves them from the first to the second.
		"mapreduce.jobhistory.intermediate-done-dir": "file://" + c.Path("history"),
		"mapreduce.jobhistory.done-dir":              "file://" + c.Path("history-done"),
		"mapreduce.jobhistory.jhist.format":          "json",
	}
	maps.Copy(properties, options.Mapred)
	return properties
}

// Classpath covers a distribution's layout, of which ours is a part.
func (c *Cluster) Classpath() string {
	entries := []string{"$HADOOP_CONF_DIR"}
	for _, project := range []string{"common", "hdfs", "yarn", "mapreduce"} {
		dir := filepath.Join(c.home.Dir, "share", "hadoop", project)
		entries = append(entries, dir+"/*", dir+"/lib/*")
	}
	return strings.Join(entries, ",")
}
