// Package framework translates between Mesos's messages and the core's events and plans.
package framework

import (
	"errors"
	"fmt"
	"os/user"
	"time"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/mesos/mesospb"
	"github.com/bobbin-project/bobbin/internal/task"
)

// Info describes the framework to the master. id is empty at the first start.
func Info(config *conf.Config, id string) (*mesospb.FrameworkInfo, error) {
	info := &mesospb.FrameworkInfo{
		Name:            &config.FrameworkName,
		User:            &config.FrameworkUser,
		Roles:           []string{config.FrameworkRole},
		Checkpoint:      &config.Checkpoint,
		FailoverTimeout: new(config.FrameworkFailoverTimeout.Seconds()),
	}
	if config.FrameworkUser == "" { // Mesos's drivers fill this in; its HTTP API does not
		me, err := user.Current()
		if err != nil {
			return nil, fmt.Errorf("cannot tell who runs the scheduler, so set frameworkUser: %w", err)
		}
		info.User = &me.Username
	}
	if id != "" {
		info.Id = &mesospb.FrameworkID{Value: &id}
	}
	for _, capability := range []mesospb.FrameworkInfo_Capability_Type{
		mesospb.FrameworkInfo_Capability_MULTI_ROLE,
		mesospb.FrameworkInfo_Capability_RESERVATION_REFINEMENT,
		mesospb.FrameworkInfo_Capability_PARTITION_AWARE,
		mesospb.FrameworkInfo_Capability_TASK_KILLING_STATE,
	} {
		info.Capabilities = append(info.Capabilities, &mesospb.FrameworkInfo_Capability{Type: &capability})
	}
	return info, nil
}

// Template is the part of ExecutorInfo that all new nodes share, for core.Config.
// The agents' cache never refreshes, so binaryURL must change with the binary.
func Template(config *conf.Config, binaryURL string) []byte {
	return encode(&mesospb.ExecutorInfo{
		Type: mesospb.ExecutorInfo_CUSTOM.Enum(),
		Name: new(config.FrameworkName + " executor"),
		Command: &mesospb.CommandInfo{
			Uris: []*mesospb.CommandInfo_URI{{
				Value: &binaryURL, OutputFile: new("bobbin"), Executable: new(true), Extract: new(false), Cache: new(true),
			}},
			Shell:     new(false),
			Value:     new("./bobbin"),
			Arguments: []string{"bobbin", "executor"},
		},
		ShutdownGracePeriod: duration(task.StopGrace + 15*time.Second),
	})
}

func taskInfo(config *conf.Config, t core.Task) (*mesospb.TaskInfo, error) {
	launch := t.Node.Launch
	info := &mesospb.TaskInfo{
		Name:     new(config.FrameworkName + "-" + t.ID),
		TaskId:   &mesospb.TaskID{Value: &t.ID},
		AgentId:  &mesospb.AgentID{Value: &launch.Agent},
		Executor: &mesospb.ExecutorInfo{},
	}
	var errTask, errExecutor error
	errTemplate := decode(launch.Template, info.Executor)
	info.Executor.ExecutorId = &mesospb.ExecutorID{Value: &t.Node.ID}
	info.Executor.Resources, errExecutor = resourcesOf(launch.Executor)
	info.Resources, errTask = resourcesOf(t.Resources)
	if err := errors.Join(errTemplate, errExecutor, errTask); err != nil {
		return nil, fmt.Errorf("the stored launch of %s is damaged, so flex that node down: %w", t.Node.ID, err)
	}

	if t.ID != t.Node.ID {
		info.Name = new("lease of " + t.Resources.Total().String())
		info.Data = task.Data{Lease: &task.LeaseData{
			IdleTimeout: config.Elastic.IdleTimeout, Linger: config.Elastic.Linger, MaxAge: config.Elastic.MaxLeaseAge,
		}}.Encode()
		return info, nil
	}
	executor := config.Executors[conf.DefaultExecutor]
	info.KillPolicy = &mesospb.KillPolicy{GracePeriod: duration(config.DrainTimeout)}
	info.Data = task.Data{Node: &task.NodeData{
		Size:       launch.Size,
		Label:      launch.Label,
		Ports:      launch.Ports,
		MemoryMB:   executor.NodeManager.JVMMaxMemoryMB,
		JVMOptions: executor.NodeManager.JVMOpts,
		Env:        executor.YarnEnvironment,
	}}.Encode()
	return info, nil
}

func duration(d time.Duration) *mesospb.DurationInfo {
	return &mesospb.DurationInfo{Nanoseconds: new(d.Nanoseconds())}
}
