// Package starter drafts a configuration file from a site's Hadoop configuration. It only reads
// files, and calls no server.
package starter

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/cli/doctor/hadoopconf"
	"github.com/bobbin-project/bobbin/internal/hadoop/distro"
	"github.com/bobbin-project/bobbin/internal/model/task"
)

//go:embed bobbin.yml.tmpl
var text string

var file = template.Must(template.New("").Funcs(template.FuncMap{"quote": quote}).Parse(text))

// Draft is what goes into the file.
type Draft struct {
	Kubernetes                     *Kubernetes // It is nil on Mesos.
	NamespaceGuessed, ImageGuessed bool

	Master, HadoopConfDir, JavaHome string
	Home                            distro.Home
	MasterGuessed, HomeGuessed      bool
	User, UserSource                string
	Stores                          []string          // The best is first.
	HeapMB, JVMMemoryMB             int64             // The first is 0 if the site names no heap.
	Ports                           []hadoopconf.Port // Nodes take these from the cluster.
	OtherPorts                      []hadoopconf.Port // Nodes use these too, though the cluster is unlikely to offer them.
	MaxPerNode                      conf.Size
	Labelled                        []Labelled
	// Advice has a sentence for each thing that is left to do before jobs can run.
	Advice []string
}

// Labelled is a profile for a node label that the site's jobs get without asking.
type Labelled struct{ Name, Label string }

// New drafts a file for the site in dir, on Mesos. master may be empty.
func New(dir, master string) (*Draft, error) {
	d, site, err := begin(dir)
	if err != nil {
		return nil, err
	}
	d.Master, d.MasterGuessed = cmp.Or(master, "127.0.0.1:5050"), master == ""
	d.JavaHome = cmp.Or(paths(site.Sure("JAVA_HOME"), os.Getenv("JAVA_HOME"))...)
	d.User, d.UserSource = findUser(site, d.Home)
	d.Stores = stores(site, master, hdfsUser(site, d.User))
	// No node would start with a port that an agent does not offer by default.
	d.takePorts(site, func(port hadoopconf.Port) bool { return 31000 <= port.Number && port.Number <= 32000 })
	d.say(d.MasterGuessed, "Set mesosMaster in it: without --mesos-master, it is a guess.")
	d.say(d.HomeGuessed, "Set YARN_HOME in it: neither the site's scripts nor this machine say where Hadoop is.")
	d.say(d.User == "" || d.UserSource == userGuessed, "Set frameworkUser in it: the site does not say who runs its NodeManagers.")
	d.advise(site)
	return d, nil
}

// begin takes from the site what does not depend on the cluster's manager.
func begin(dir string) (*Draft, *hadoopconf.Folder, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, nil, err
	}
	site, err := hadoopconf.Load(dir)
	if err != nil {
		return nil, nil, err
	}
	d := &Draft{HadoopConfDir: dir, HeapMB: site.HeapMB()}
	d.JVMMemoryMB = task.JVMFor(d.HeapMB)
	d.Home, d.HomeGuessed = findHome(site)
	d.takeLabels(site)
	d.takeLimits(site)
	return d, site, nil
}

// takePorts keeps the site's numbers of those ports that it is to pin.
func (d *Draft) takePorts(site *hadoopconf.Folder, pin func(hadoopconf.Port) bool) {
	seen := map[string]bool{} // Two of Spark's services share one property.
	for _, port := range site.Ports() {
		switch {
		case seen[port.Property]:
		case pin(port):
			d.Ports = append(d.Ports, port)
		case port.Fixed:
			d.OtherPorts = append(d.OtherPorts, port)
		default:
			port.Number = 0
			d.Ports = append(d.Ports, port)
		}
		seen[port.Property] = true
	}
}

func (d *Draft) takeLabels(site *hadoopconf.Folder) {
	const longestName = 64
	for i, label := range slices.Sorted(maps.Keys(hadoopconf.DefaultLabels(site.Config))) {
		name := "label-" + label
		if len(name) > longestName {
			name = "label" + strconv.Itoa(i+1)
		}
		d.Labelled = append(d.Labelled, Labelled{name, label})
	}
}

// takeLimits lets a node grow as large as the site's NodeManagers are. Hadoop's -1 sets no size.
func (d *Draft) takeLimits(site *hadoopconf.Folder) {
	limit := func(property string) int64 {
		n, err := site.Int(property, 0)
		if err != nil {
			d.Advice = append(d.Advice, fmt.Sprintf("Set elastic.maxPerNode in it, since the site's own limit cannot be read: %v.", err))
		}
		return max(n, 0)
	}
	d.MaxPerNode = conf.Size{CPU: int(limit("yarn.nodemanager.resource.cpu-vcores")), Mem: limit("yarn.nodemanager.resource.memory-mb")}
}

func (d *Draft) say(applies bool, sentence string) {
	if applies {
		d.Advice = append(d.Advice, sentence)
	}
}

func (d *Draft) advise(site *hadoopconf.Folder) {
	d.say(site.LacksShuffle(), "For MapReduce, add mapreduce_shuffle to yarn.nodemanager.aux-services. "+
		"A folder that is meant for clients, as Cloudera Manager's is, lacks that and the NodeManagers' other settings.")
	if site.EnvErr != nil {
		d.Advice = append(d.Advice, fmt.Sprintf("Check JAVA_HOME and nodemanager.jvmMaxMemoryMB in it, since the env scripts cannot be read: %v.", site.EnvErr))
	}
	if err := distro.CheckRelease(d.Home.Release()); err != nil {
		d.Advice = append(d.Advice, fmt.Sprintf("Upgrade the Hadoop in %s: %v.", d.Home.Yarn, err))
	}
}

// YAML returns the file's text.
func (d *Draft) YAML() ([]byte, error) {
	var out bytes.Buffer
	err := file.Execute(&out, d)
	return out.Bytes(), err
}

// stores prefers those that outlive the scheduler's machine.
func stores(site *hadoopconf.Folder, master, owner string) (urls []string) {
	quorum := cmp.Or(site.Get("yarn.resourcemanager.zk-address"), site.Get("hadoop.zk.address"), site.Get("ha.zookeeper.quorum"))
	if registry, ok := strings.CutPrefix(master, "zk://"); ok && quorum == "" {
		at := strings.LastIndex(registry, "@") + 1 // A password may have slashes.
		servers, _, _ := strings.Cut(registry[at:], "/")
		quorum = registry[:at] + servers
	}
	if quorum = strings.Join(strings.Fields(quorum), ""); quorum != "" && !strings.Contains(quorum, "$") {
		urls = append(urls, "zk://"+strings.TrimSuffix(quorum, "/")+"/bobbin")
	}
	if strings.HasPrefix(site.Get("fs.defaultFS"), "hdfs://") {
		urls = append(urls, "hdfs://"+path.Join("/user", owner, "bobbin"))
	}
	return append(urls, "file:///var/lib/bobbin")
}

var plain = regexp.MustCompile(`^[\w/][\w/.:,-]*[\w/]$`)

// quote leaves alone what YAML reads as it is written.
func quote(value string) string {
	if plain.MatchString(value) {
		return value
	}
	return strconv.Quote(value)
}
