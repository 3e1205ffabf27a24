package conf

import "reflect"

// Reload loads c.File again, as [LoadWith] did, and leaves c as it is. A key that only
// a restart can change keeps its present value, with a warning if the file has another.
func (c *Config) Reload() (next *Config, warnings []Fault, err error) {
	return loadAndAmend(c.File, c.Set, func(next *Config, root value, written map[string]value) {
		present, fresh := c.fixedKeys(), next.fixedKeys()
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
		if next.HasGPUs() && !c.HasGPUs() {
			written["profiles"].warn("now has GPUs, which the master offers only if Bobbin asks for them when it starts: restart the scheduler")
		}
	})
}
