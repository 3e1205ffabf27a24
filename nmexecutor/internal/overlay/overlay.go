// Package overlay prepares the start of a NodeManager or a service at a real site.
// Each gets a copy of the site's configuration with Bobbin's settings laid over
// it. An NM also gets folders that no other NM on the host shares.
package overlay

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"

	"github.com/bobbin-project/bobbin/internal/hadoop/lce"
	"github.com/bobbin-project/bobbin/internal/model/task"
	"github.com/bobbin-project/bobbin/yarnproto/site"
)

// Options describe one node or service. Node, Relay and Properties are for a node only.
type Options struct {
	// Node is a unique ID that is safe as a folder name.
	Node    string
	Sandbox string
	// Private are files that containers must not read if they run as other users.
	Private []string
	// NoCgroups, if it is not nil, is why containers cannot have cgroups of their own.
	NoCgroups error
	// Host is the agent's host name.
	Host string
	// Relay is the host:port that the NM must take for the RM's resource tracker.
	Relay string
	// Ports gives properties their ports. A name may carry Myriad's "myriad."
	// prefix. Names that end in "address" get host:port.
	Ports map[string]int
	// Properties win over the site's, and Bobbin's own settings over them.
	Properties map[string]string
	// MemoryMB is all that the JVM may use, on the heap and off it.
	MemoryMB int64
	// JVMOptions are split at spaces. They come after the site's options, but
	// cannot change the limits that follow from MemoryMB.
	JVMOptions string
	// Env is the config's yarnEnvironment. A relative path in a variable named
	// *_HOME or *_CONF_DIR is relative to the sandbox.
	Env map[string]string
}

// Overlay is a NodeManager that is ready to start.
type Overlay struct {
	// Site is the site's own configuration, with the real RM's addresses.
	Site *site.Config
	// Warnings are the faults that the NM can live with, such as one bad disk.
	Warnings []error
	// Binary is empty unless containers run as other users.
	Binary lce.Binary

	sandbox string
	env     environment
	folders []*folder
}

// Prepare writes the NM's configuration and claims its folders. On the way it
// removes the folders that dead nodes have left.
func Prepare(options Options) (*Overlay, error) {
	if err := options.checkNode(); err != nil {
		return nil, err
	}
	env, config, err := options.locate(nodeLogs)
	if err != nil {
		return nil, err
	}
	o := &Overlay{Site: config, sandbox: options.Sandbox, env: env}
	if err := o.lay(options); err != nil {
		return nil, errors.Join(err, o.Close())
	}
	return o, nil
}

// locate makes the sandbox's path absolute, and finds Hadoop and the site's configuration.
func (options *Options) locate(logDir string) (env environment, config *site.Config, err error) {
	if options.Sandbox, err = filepath.Abs(options.Sandbox); err != nil {
		return nil, nil, err
	}
	if err := options.checkText(); err != nil {
		return nil, nil, err
	}
	if env, err = newEnvironment(*options, logDir); err != nil {
		return nil, nil, err
	}
	if config, err = site.Load(env["HADOOP_CONF_DIR"]); err != nil {
		return nil, nil, fmt.Errorf("yarnEnvironment's HADOOP_CONF_DIR: %w", err)
	}
	return env, config.WithVariables(env.variables(config)), nil
}

func (options *Options) checkNode() error {
	switch {
	case !plainName.MatchString(options.Node):
		return fmt.Errorf("the node's ID %q cannot name a folder: give its profile a plain name", options.Node)
	case options.Host == "" || options.Relay == "":
		return errors.New("a NodeManager needs the agent's host name and the relay's address")
	case options.MemoryMB < task.LeastJVMMB:
		return fmt.Errorf("a NodeManager cannot run in %d MB: raise nodemanager.jvmMaxMemoryMB to %d or more", options.MemoryMB, task.LeastJVMMB)
	}
	return nil
}

// These are folders in a node's sandbox.
const (
	nodeConf = "nodemanager-conf"
	nodeLogs = "nodemanager-logs"
)

func (o *Overlay) lay(options Options) error {
	if err := o.findBinary(options); err != nil {
		return err
	}
	local, err := o.claimAll(localDirs, options.Node)
	if err != nil {
		return err
	}
	logs, err := o.claimAll(logDirs(o.Site), options.Node)
	if err != nil {
		return err
	}
	confDir, laid := filepath.Join(o.sandbox, nodeConf), settings(o.Site, options, local, logs)
	if o.Binary != "" {
		if confDir, err = o.admitJobUsers(laid, local, logs); err != nil {
			return err
		}
	}
	if err := writeConf(confDir, o.env["HADOOP_CONF_DIR"], o.sandbox, laid); err != nil {
		return fmt.Errorf("copying Hadoop's configuration: %w", err)
	}
	o.env.redirect(confDir, options.JVMOptions, options.MemoryMB)
	o.Warnings = append(o.Warnings, o.env.hideOptions(options)...)
	return nil
}

// Command returns `bin/yarn nodemanager`, which becomes the NM and logs to its
// stderr. The caller sets its output and starts it.
func (o *Overlay) Command() *exec.Cmd {
	cmd := exec.Command(o.env.yarn(), "nodemanager")
	cmd.Dir = o.sandbox
	cmd.Env = o.env.list()
	// The NM shares the locks, so its folders are safe even if it outlives us.
	for _, f := range o.folders {
		cmd.ExtraFiles = append(cmd.ExtraFiles, f.lock)
	}
	return cmd
}

// Close removes the node's folders and unlocks them. Call it once the NM and its
// containers are gone. Recent logs stay, for a later node to remove.
func (o *Overlay) Close() error {
	var errs []error
	for _, f := range o.folders {
		errs = append(errs, f.release(o.Binary))
	}
	o.folders = nil
	return errors.Join(errs...)
}
