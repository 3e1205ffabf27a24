package hadoopconf

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	maxHeap  = regexp.MustCompile(`-Xmx(\w+)`)
	heapSize = regexp.MustCompile(`^(\d{1,12})([kmg]?)$`)
)

// HeapMB returns the heap that the env scripts give a NodeManager, or 0.
func (f *Folder) HeapMB() int64 {
	if all := maxHeap.FindAllStringSubmatch(f.Options(), -1); all != nil {
		return bytesOf(all[len(all)-1][1], "") >> 20
	}
	size := cmp.Or(f.Env["YARN_NODEMANAGER_HEAPSIZE"], f.Env["YARN_HEAPSIZE"], f.Env["HADOOP_HEAPSIZE_MAX"], f.Env["HADOOP_HEAPSIZE"])
	return bytesOf(size, "m") >> 20
}

// bytesOf reads a size such as 2g, in which a bare number has the given unit.
func bytesOf(size, unit string) int64 {
	match := heapSize.FindStringSubmatch(strings.ToLower(size))
	if match == nil {
		return 0
	}
	n, _ := strconv.ParseInt(match[1], 10, 64)
	return n << map[string]int{"k": 10, "m": 20, "g": 30}[cmp.Or(match[2], unit)]
}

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
