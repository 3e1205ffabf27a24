package hadoopconf

import (
	"regexp"
	"strconv"
)

// Options returns the JVM options that the env scripts give a NodeManager.
func (f *Folder) Options() string { return f.scripts.JVMOptions() }

// listeners are the options with which a JVM opens a port. Each captures its number.
var listeners = []struct {
	name   string
	option *regexp.Regexp
}{
	{"JMX", regexp.MustCompile(`-Dcom\.sun\.management\.jmxremote(?:\.rmi|\.local)?\.port=(\d+)`)},
	{"the debugger", regexp.MustCompile(`jdwp[=:]\S*address=(?:[^\s,]*:)?(\d+)(?:[\s,]|$)`)},
	// Prometheus's exporter takes [host:]port:file, and most other agents take port=N.
	{"a Java agent", regexp.MustCompile(`-javaagent:[^\s=]+=(?:[^\s,=]*:)?(\d+):`)},
	{"a Java agent", regexp.MustCompile(`-(?:javaagent|agentpath):\S*?[=,]port=(\d+)`)},
}

// FixedPorts describes the ports on which a JVM with these options listens, such as "9010 for JMX".
func FixedPorts(options string) (ports []string) {
	for _, l := range listeners {
		for _, match := range l.option.FindAllStringSubmatch(options, -1) {
			if port, _ := strconv.Atoi(match[1]); port != 0 {
				ports = append(ports, match[1]+" for "+l.name)
			}
		}
	}
	return ports
}
