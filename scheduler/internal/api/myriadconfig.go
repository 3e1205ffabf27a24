package api

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"strings"

	"github.com/bobbin-project/bobbin/conf"
)

// myriadConfig has the names of the getters of Myriad's configuration, which are not all those
// of its file. A key that Bobbin ignores has Myriad's default.
type myriadConfig struct {
	MesosMaster              string                   `json:"mesosMaster"`
	Checkpoint               bool                     `json:"checkpoint"`
	FrameworkFailoverTimeout json.Number              `json:"frameworkFailoverTimeout"`
	FrameworkName            string                   `json:"frameworkName"`
	FrameworkRole            string                   `json:"frameworkRole"`
	FrameworkUser            optional                 `json:"frameworkUser"`
	FrameworkSuperUser       optional                 `json:"frameworkSuperUser"`
	Profiles                 map[string]myriadProfile `json:"profiles"`
	NMInstances              map[string]int           `json:"nmInstances"`
	RebalancerEnabled        bool                     `json:"rebalancerEnabled"`
	HAEnabled                bool                     `json:"haenabled"`
	NodeManager              myriadNodeManager        `json:"nodeManagerConfiguration"`
	Executor                 myriadExecutor           `json:"myriadExecutorConfiguration"`
	Services                 map[string]myriadService `json:"serviceConfigurations"`
	ContainerInfo            optional                 `json:"containerInfo"`
	NativeLibrary            string                   `json:"nativeLibrary"`
	ZKServers                string                   `json:"zkServers"`
	ZKTimeout                int64                    `json:"zkTimeout"`
	RestAPIPort              int                      `json:"restApiPort"`
	YarnEnvironment          map[string]string        `json:"yarnEnvironment"`
	Principal                string                   `json:"mesosAuthenticationPrincipal"`
	SecretFilename           string                   `json:"mesosAuthenticationSecretFilename"`
	CgroupPath               string                   `json:"cgroupPath"`
	CgroupEnabled            bool                     `json:"cgroupEnabled"`
	ServedConfigPath         optional                 `json:"servedConfigPath"`
	ServedBinaryPath         optional                 `json:"servedBinaryPath"`
}

// optional is how Myriad shows a Java Optional: without its value.
type optional struct {
	Present bool `json:"present"`
}

type myriadProfile struct {
	CPU string `json:"cpu"`
	Mem string `json:"mem"`
}

type myriadNodeManager struct {
	JVMMaxMemoryMB int64          `json:"jvmMaxMemoryMB"`
	CPUs           float64        `json:"cpus"`
	JVMOpts        optional       `json:"jvmOpts"`
	Cgroups        bool           `json:"cgroups"`
	Ports          map[string]int `json:"ports"`
	MaxCPUs        int            `json:"maxCpus"`
}

type myriadExecutor struct {
	JVMMaxMemoryMB int64    `json:"jvmMaxMemoryMB"`
	Path           string   `json:"path"`
	NodeManagerURI optional `json:"nodeManagerUri"`
	ConfigURI      optional `json:"configUri"`
	JVMURI         optional `json:"jvmUri"`
}

type myriadService struct {
	TaskName       string         `json:"taskName"`
	JVMMaxMemoryMB int64          `json:"jvmMaxMemoryMB"`
	CPUs           float64        `json:"cpus"`
	JVMOpts        optional       `json:"jvmOpts"`
	Ports          map[string]int `json:"ports"`
	Command        optional       `json:"command"`
	MaxInstances   optional       `json:"maxInstances"`
	EnvSettings    string         `json:"envSettings"`
	ServiceOpts    optional       `json:"serviceOpts"`
	TaskFactory    optional       `json:"taskFactoryImplName"`
}

func (a *API) myriadConfig(*http.Request) (myriadConfig, error) {
	c := a.scheduler.Config().Redacted()
	e := c.Executors[conf.DefaultExecutor]
	nm := e.NodeManager
	m := myriadConfig{
		MesosMaster: strings.Join(c.MesosMaster, ","), Checkpoint: c.Checkpoint,
		Principal: c.MesosAuthenticationPrincipal, SecretFilename: c.MesosAuthenticationSecretFilename,
		FrameworkFailoverTimeout: json.Number(fmt.Sprintf("%d.0", c.FrameworkFailoverTimeout.Milliseconds())),
		FrameworkName:            c.FrameworkName, FrameworkRole: c.FrameworkRole, FrameworkUser: optional{c.FrameworkUser != ""},
		Profiles: map[string]myriadProfile{}, NMInstances: map[string]int{}, Services: map[string]myriadService{},
		HAEnabled: c.HAEnabled, ZKServers: strings.Join(c.ZKServers, ","), ZKTimeout: c.ZKTimeout.Milliseconds(),
		RestAPIPort: c.RestAPIPort, YarnEnvironment: e.YarnEnvironment, ContainerInfo: optional{e.Container != nil},
		ServedConfigPath: optional{c.ServedConfigPath != ""}, ServedBinaryPath: optional{c.ServedBinaryPath != ""},
		NativeLibrary: "/usr/local/lib/libmesos.so", CgroupPath: "/sys/fs/cgroup",
		NodeManager: myriadNodeManager{JVMMaxMemoryMB: nm.JVMMaxMemoryMB, CPUs: nm.CPUs, JVMOpts: optional{nm.JVMOpts != ""}, Ports: nm.Ports, MaxCPUs: 24},
		Executor: myriadExecutor{
			JVMMaxMemoryMB: e.JVMMaxMemoryMB,
			NodeManagerURI: optional{e.NodeManagerURI != ""}, ConfigURI: optional{e.ConfigURI != ""}, JVMURI: optional{e.JVMURI != ""},
		},
	}
	maps.Copy(m.NMInstances, c.NMInstances)
	for name, p := range c.Profiles {
		m.Profiles[name] = myriadProfile{strconv.Itoa(p.CPU), strconv.FormatInt(p.Mem, 10)}
	}
	for name, s := range c.Services {
		m.Services[name] = myriadService{
			TaskName: name, JVMMaxMemoryMB: s.JVMMaxMemoryMB, CPUs: s.CPUs, JVMOpts: optional{s.JVMOpts != ""},
			Ports: s.Ports, Command: optional{true}, MaxInstances: optional{s.MaxInstances != nil},
		}
	}
	return m, nil
}
