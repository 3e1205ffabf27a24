package core

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

// digests stand for the parts that a launch is made of. They are stored, and a node is
// outdated if its own differ. So the texts that they are taken of are part of the store's
// format: each is spelt out here, and a later release must not change it.
func (s spec) digests(addresses map[string]string) map[string]string {
	e := s.executor
	executor := s.Executor + e.Digest + amountText(e.Own)
	if s.service != nil {
		return map[string]string{
			binaryPart: digest(e.Binary),
			"service":  digest(fmt.Sprintf("%s %d%s", amountText(s.task), s.Priority, digest(s.service.Data))),
			"executor": digest(executor + " " + mapText(e.Data.Env)),
		}
	}
	return map[string]string{
		binaryPart: digest(e.Binary),
		"profile": digest(fmt.Sprintf("%s %t%s{%t %t} %d %d",
			amountText(s.Size), s.Elastic, s.Label, s.Grade.RevocableCPUs, s.Grade.RevocableMem, s.Priority, s.terms.MilliCPUPerVCore)),
		"executor":  digest(executor + " " + amountText(e.NodeManager) + digest(e.Data)),
		"addresses": digest(mapText(addresses)),
	}
}

func amountText(a resource.Amount) string {
	text := fmt.Appendf(nil, "cpus=%g mem=%d", a.CPUs(), a.MemMB)
	for name, n := range a.Other.All() {
		text = fmt.Appendf(text, " %s=%d", name, n)
	}
	return string(text)
}

func mapText(m map[string]string) string {
	var entries []string
	for _, key := range slices.Sorted(maps.Keys(m)) {
		entries = append(entries, key+":"+m[key])
	}
	return "map[" + strings.Join(entries, " ") + "]"
}

// digest hashes the part's JSON. A task's data has that form on its way to the executor
// too, where a new field must be left out while it is empty.
func digest[T string | task.NodeData | task.ServiceData](part T) string {
	encoded, _ := json.Marshal(part) // Numbers and strings always encode.
	return fmt.Sprintf("%.6x", sha256.Sum256(encoded))
}

// outdated names the parts in which a new launch with that intent would differ from the one given, which may be nil.
func (c *Config) outdated(i Intent, launch *Launch, addresses map[string]string) (parts []string) {
	if launch == nil {
		return nil
	}
	s, _ := c.spec(i)
	for part, digest := range s.digests(addresses) {
		if launch.Digests[part] != digest {
			parts = append(parts, part)
		}
	}
	slices.Sort(parts)
	return parts
}
