package conf

import "reflect"

// Reload loads c.File again, as [LoadWith] did, and leaves c as it is. A key that only
// a restart can change keeps its present value, with a warning if the file has another.
func (c *Config) Reload() (next *Config, warnings []Fault, err error) {
	return loadAndAmend(c.File, c.Set, func(next *Config, root value, written map[string]value) {
		if next.OnKubernetes() != c.OnKubernetes() {
			written[either(next.OnKubernetes(), "kubernetes", "mesosMaster")].fault("names another cluster manager than the one in use: tear Bobbin down there, and start a new scheduler")
			return
		}
		present, fresh := c.restartKeys(), next.restartKeys()
		for _, name := range fresh.names() {
			if reflect.DeepEqual(fresh[name].field, present[name].field) {
				continue
			}
			reflect.ValueOf(fresh[name].field).Elem().Set(reflect.ValueOf(present[name].field).Elem())
			v, ok := written[name]
			if !ok {
				v = value{file: root.file, path: name, line: root.line}
			}
			v.warn("has changed, but keeps its present value: restart the scheduler to apply it")
		}
		if next.HasGPUs() && !c.HasGPUs() && !c.OnKubernetes() {
			written["profiles"].warn("now has GPUs, which the master offers only if Bobbin asks for them when it starts: restart the scheduler")
		}
	})
}

// restartKeys are all that only a restart can change, by their paths.
func (c *Config) restartKeys() section {
	keys := c.fixedKeys()
	for name, k := range c.Kubernetes.keys(c.dir()) {
		keys[join("kubernetes", name)] = k
	}
	return keys
}
