package hadoopconf

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// HeapMB returns the heap that the env scripts give a NodeManager, or 0.
func (f *Folder) HeapMB() int64 { return f.scripts.HeapMB("") }

// A Port is where an auxiliary service of the NodeManagers listens.
type Port struct {
	Service  string
	Property string
	Number   int // 0 means any.
	// Fixed means that its clients take the number from their own configuration. The
	// others learn it from the NodeManager.
	Fixed bool
}

// Ports returns those of the auxiliary services that the site has.
func (f *Folder) Ports() (ports []Port) {
	for _, service := range f.List("yarn.nodemanager.aux-services") {
		port, ok := portOf(service + " " + f.Get("yarn.nodemanager.aux-services."+service+".class"))
		if !ok {
			continue
		}
		if n, err := strconv.ParseUint(f.Get(port.Property), 10, 16); err == nil {
			port.Number = int(n)
		}
		port.Service = service
		ports = append(ports, port)
	}
	return ports
}

func portOf(service string) (Port, bool) {
	switch {
	case strings.Contains(service, "spark"):
		return Port{Property: "spark.shuffle.service.port", Number: 7337, Fixed: true}, true
	case strings.Contains(service, "tez"):
		return Port{Property: "tez.shuffle.port"}, true
	case strings.Contains(service, "mapreduce_shuffle"), strings.Contains(service, "mapred.ShuffleHandler"):
		return Port{Property: "mapreduce.shuffle.port"}, true
	}
	return Port{}, false
}

// LacksShuffle reports whether the NodeManagers would not serve the output of maps. A
// manifest, which Bobbin does not read, may list the services instead.
func (f *Folder) LacksShuffle() bool {
	return !slices.Contains(f.List("yarn.nodemanager.aux-services"), "mapreduce_shuffle") && !f.Bool("yarn.nodemanager.aux-services.manifest.enabled", false)
}

// JobsReadNodesFiles reports whether MapReduce's containers have their NodeManager's
// configuration folder in their class path. Of the defaults only YARN's names it, and
// MapReduce leaves YARN's out if it comes from an archive.
func (f *Folder) JobsReadNodesFiles() bool {
	path := f.Get("mapreduce.application.classpath")
	if f.Get("mapreduce.application.framework.path") == "" {
		path += cmp.Or(f.Get("yarn.application.classpath"), "$HADOOP_CONF_DIR")
	}
	return strings.Contains(path, "HADOOP_CONF_DIR")
}

var userName = regexp.MustCompile(`^[\w.-]+$`)

// NodeManagerUser returns the only user whom the env scripts let run a NodeManager, if
// they name one.
func (f *Folder) NodeManagerUser() string { return userName.FindString(f.Env["YARN_NODEMANAGER_USER"]) }
