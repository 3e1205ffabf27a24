package conf

import (
	"bytes"
	"errors"
	"time"

	"go.yaml.in/yaml/v3"
)

// These are the public types again, in the file's spelling. Tags on the public
// ones would invite a plain Unmarshal, which checks nothing.
type (
	document struct {
		MesosMaster              []string           `yaml:"mesosMaster,flow"`
		FrameworkName            string             `yaml:"frameworkName"`
		FrameworkRole            string             `yaml:"frameworkRole"`
		FrameworkUser            string             `yaml:"frameworkUser"`
		FrameworkFailoverTimeout time.Duration      `yaml:"frameworkFailoverTimeout"`
		Checkpoint               bool               `yaml:"checkpoint"`
		RestAPIHost              string             `yaml:"restApiHost"`
		RestAPIPort              int                `yaml:"restApiPort"`
		RestAPITokenFile         string             `yaml:"restApiTokenFile,omitempty"`
		HadoopConfDir            string             `yaml:"hadoopConfDir"`
		StateStore               string             `yaml:"stateStore"`
		HAEnabled                bool               `yaml:"haEnabled"`
		ZKServers                []string           `yaml:"zkServers,flow,omitempty"`
		ZKTimeout                time.Duration      `yaml:"zkTimeout"`
		YarnEnvironment          map[string]string  `yaml:"yarnEnvironment"`
		NodeManager              nodeManager        `yaml:"nodemanager"`
		Executor                 executor           `yaml:"executor"`
		Profiles                 map[string]profile `yaml:"profiles"`
		NMInstances              map[string]int     `yaml:"nmInstances"`
		CPUsPerVCore             float64            `yaml:"cpusPerVcore"`
		Anchor                   string             `yaml:"anchor"`
		Elastic                  elastic            `yaml:"elastic"`
		DrainTimeout             time.Duration      `yaml:"drainTimeout"`
		UnreachableTimeout       time.Duration      `yaml:"unreachableTimeout"`
	}
	nodeManager struct {
		CPUs           float64        `yaml:"cpus"`
		JVMMaxMemoryMB int64          `yaml:"jvmMaxMemoryMB"`
		JVMOpts        string         `yaml:"jvmOpts"`
		Ports          map[string]int `yaml:"ports"`
	}
	executor struct {
		CPUs           float64 `yaml:"cpus"`
		JVMMaxMemoryMB int64   `yaml:"jvmMaxMemoryMB"`
	}
	profile struct {
		CPU     int    `yaml:"cpu"`
		Mem     int64  `yaml:"mem"`
		Elastic bool   `yaml:"elastic"`
		Label   string `yaml:"label,omitempty"`
	}
	elastic struct {
		Max         size          `yaml:"max,flow"`
		MaxPerNode  size          `yaml:"maxPerNode,flow"`
		IdleTimeout time.Duration `yaml:"idleTimeout"`
		Linger      time.Duration `yaml:"linger"`
		MaxLeaseAge time.Duration `yaml:"maxLeaseAge"`
	}
	size struct {
		CPU int   `yaml:"cpu,omitempty"`
		Mem int64 `yaml:"mem,omitempty"`
	}
)

// YAML returns the configuration with every default spelt out. [Load] reads it
// back to the same value.
func (c *Config) YAML() ([]byte, error) {
	doc := document{
		MesosMaster:              c.MesosMaster,
		FrameworkName:            c.FrameworkName,
		FrameworkRole:            c.FrameworkRole,
		FrameworkUser:            c.FrameworkUser,
		FrameworkFailoverTimeout: c.FrameworkFailoverTimeout,
		Checkpoint:               c.Checkpoint,
		RestAPIHost:              c.RestAPIHost,
		RestAPIPort:              c.RestAPIPort,
		RestAPITokenFile:         c.RestAPITokenFile,
		HadoopConfDir:            c.HadoopConfDir,
		StateStore:               c.StateStore,
		HAEnabled:                c.HAEnabled,
		ZKServers:                c.ZKServers,
		ZKTimeout:                c.ZKTimeout,
		YarnEnvironment:          c.YarnEnvironment,
		NodeManager:              nodeManager(c.NodeManager),
		Executor:                 executor{c.Executor.CPUs, c.Executor.JVMMaxMemoryMB},
		Profiles:                 map[string]profile{},
		NMInstances:              c.NMInstances,
		CPUsPerVCore:             c.CPUsPerVCore,
		Anchor:                   "off",
		Elastic:                  elastic{size(c.Elastic.Max), size(c.Elastic.MaxPerNode), c.Elastic.IdleTimeout, c.Elastic.Linger, c.Elastic.MaxLeaseAge},
		DrainTimeout:             c.DrainTimeout,
		UnreachableTimeout:       c.UnreachableTimeout,
	}
	if c.Anchor {
		doc.Anchor = "auto"
	}
	for name, p := range c.Profiles {
		doc.Profiles[name] = profile{p.CPU, p.Mem, p.Elastic, p.Label}
	}

	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(doc), encoder.Close()); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}
