package mesos

import (
	"context"
	"fmt"
	"os"
	"os/user"

	"github.com/bobbin-project/bobbin/conf"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos/masterpb"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos/mesospb"
)

// A scheduler labels its framework with the store that it holds. The master keeps the
// labels when the scheduler has gone, so they outlive the store itself.
const (
	placeLabel  = "bobbin.store"
	serialLabel = "bobbin.store.serial"
)

// Framework is one in the master's list.
type Framework struct {
	ID, Name, User string
	Checkpoint     bool
	// Connected is true while it has a scheduler, whose API is at URL.
	Connected bool
	URL       string
	// Occupied is true if it has tasks.
	Occupied bool
	// Store and Serial say which store its last scheduler held, if that was a Bobbin.
	Store, Serial string
}

// Frameworks lists those that one master knows.
func (s Site) Frameworks(ctx context.Context, master string) ([]Framework, error) {
	response, err := s.Operate(ctx, master, &masterpb.Call{Type: masterpb.Call_GET_FRAMEWORKS.Enum()})
	return frameworksOf(response), err
}

func frameworksOf(response *masterpb.Response) (frameworks []Framework) {
	for _, f := range response.GetGetFrameworks().GetFrameworks() {
		info := f.GetFrameworkInfo()
		labels := labelsOf(info.GetLabels())
		frameworks = append(frameworks, Framework{
			ID: info.GetId().GetValue(), Name: info.GetName(), User: info.GetUser(), Checkpoint: info.GetCheckpoint(),
			Connected: f.GetConnected(), URL: info.GetWebuiUrl(), Occupied: len(f.GetAllocatedResources()) > 0,
			Store: labels[placeLabel], Serial: labels[serialLabel],
		})
	}
	return frameworks
}

// placeOf returns the store's URL without credentials. That of a file names this machine too.
func placeOf(config *conf.Config) string {
	place := config.Store()
	if place.Scheme == "file" {
		host, _ := os.Hostname() // That cannot fail on Linux.
		place.Servers = []string{host}
	}
	return place.String()
}

// User returns whom the config asks for as the framework's user.
func User(config *conf.Config) (string, error) {
	if config.FrameworkUser != "" {
		return config.FrameworkUser, nil
	}
	me, err := user.Current() // Mesos's drivers fill this in, but its HTTP API does not.
	if err != nil {
		return "", fmt.Errorf("cannot tell who runs the scheduler, so set frameworkUser: %w", err)
	}
	return me.Username, nil
}

// frameworkInfo describes the framework to the master. id is empty at the first start, and serial is the store's.
func frameworkInfo(config *conf.Config, id, webURL, serial string) (*mesospb.FrameworkInfo, error) {
	name, err := User(config)
	if err != nil {
		return nil, err
	}
	info := &mesospb.FrameworkInfo{
		Name:            &config.FrameworkName,
		User:            &name,
		Roles:           []string{config.FrameworkRole},
		Checkpoint:      &config.Checkpoint,
		FailoverTimeout: new(config.FrameworkFailoverTimeout.Seconds()),
		WebuiUrl:        &webURL,
		Labels:          &mesospb.Labels{Labels: []*mesospb.Label{label(placeLabel, placeOf(config)), label(serialLabel, serial)}},
	}
	if config.MesosAuthenticationPrincipal != "" {
		info.Principal = &config.MesosAuthenticationPrincipal
	}
	if id != "" {
		info.Id = &mesospb.FrameworkID{Value: &id}
	}
	capabilities := []mesospb.FrameworkInfo_Capability_Type{
		mesospb.FrameworkInfo_Capability_MULTI_ROLE,
		mesospb.FrameworkInfo_Capability_RESERVATION_REFINEMENT,
		mesospb.FrameworkInfo_Capability_PARTITION_AWARE,
		mesospb.FrameworkInfo_Capability_TASK_KILLING_STATE,
		mesospb.FrameworkInfo_Capability_REVOCABLE_RESOURCES, // A reload may bring a profile that wants them.
	}
	if config.HasGPUs() { // Otherwise the agents that have GPUs are left to those who need them.
		capabilities = append(capabilities, mesospb.FrameworkInfo_Capability_GPU_RESOURCES)
	}
	for _, capability := range capabilities {
		info.Capabilities = append(info.Capabilities, &mesospb.FrameworkInfo_Capability{Type: &capability})
	}
	return info, nil
}
