package envscript

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

var (
	maxHeap  = regexp.MustCompile(`-Xmx(\w+)`)
	heapSize = regexp.MustCompile(`^(\d{1,12})([kmg]?)$`)
)

// JVMOptions returns those that the variables give a NodeManager.
func (v Variables) JVMOptions() string {
	return v.first("YARN_OPTS", "HADOOP_OPTS") + " " + v.first("HADOOP_NODEMANAGER_OPTS", "YARN_NODEMANAGER_OPTS")
}

// HeapMB returns the heap of a NodeManager that has those options after the variables' own, or 0 if nothing sets one.
func (v Variables) HeapMB(moreOptions string) int64 {
	if all := maxHeap.FindAllStringSubmatch(v.JVMOptions()+" "+moreOptions, -1); all != nil {
		return bytesOf(all[len(all)-1][1], "") >> 20
	}
	return bytesOf(v.first("YARN_NODEMANAGER_HEAPSIZE", "YARN_HEAPSIZE", "HADOOP_HEAPSIZE_MAX", "HADOOP_HEAPSIZE"), "m") >> 20
}

// first returns the first of their values that is not empty.
func (v Variables) first(names ...string) (value string) {
	for _, name := range names {
		value = cmp.Or(value, v[name].Value)
	}
	return value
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
