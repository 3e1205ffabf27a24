package testhadoop

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/bobbin-project/bobbin/internal/local/localhadoop"
	"github.com/bobbin-project/bobbin/internal/platform/child"
)

const nmStopGrace = 20 * time.Second

// StartNM starts a static NodeManager on a loopback host, such as "127.0.0.4", and
// returns once it has registered with the ResourceManager. Close ends it. Each of the
// properties is a NAME=VALUE for this NodeManager alone.
func StartNM(ctx context.Context, c *localhadoop.Cluster, host string, memoryMB, vcores int, properties ...string) (*child.Process, error) {
	dir, err := os.MkdirTemp(c.Path(), "nm-"+host+"-")
	if err != nil {
		return nil, err
	}
	cmd := c.Command("nodemanager")
	cmd.Env = append(cmd.Env, "HADOOP_PID_DIR="+dir)
	for name, value := range map[string]string{
		"hostname":            host,
		"bind-host":           host,
		"address":             host + ":0",
		"localizer.address":   host + ":0",
		"webapp.address":      host + ":0",
		"local-dirs":          filepath.Join(dir, "local"),
		"log-dirs":            filepath.Join(dir, "containers"),
		"resource.memory-mb":  strconv.Itoa(memoryMB),
		"resource.cpu-vcores": strconv.Itoa(vcores),
	} {
		cmd.Args = append(cmd.Args, "-Dyarn.nodemanager."+name+"="+value)
	}
	for _, property := range properties {
		cmd.Args = append(cmd.Args, "-D"+property)
	}
	log := filepath.Join(dir, "nodemanager.log")
	nm, err := child.Start(cmd, log)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, localhadoop.StartTimeout)
	defer cancel()
	if err := nm.Await(ctx, "the NodeManager to register", func() error {
		if text, _ := os.ReadFile(log); !bytes.Contains(text, []byte("Registered with ResourceManager as")) {
			return errors.New("its log tells of no registration")
		}
		return nil
	}); err != nil {
		nm.Kill()
		return nil, err
	}
	c.AtClose(func() { nm.Stop(nmStopGrace) }) // Containers outlive an NM that is killed.
	return nm, nil
}
