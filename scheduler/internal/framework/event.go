package framework

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/mesos/mesospb"
	"github.com/bobbin-project/bobbin/internal/placement"
	"github.com/bobbin-project/bobbin/internal/task"
)

// Offer translates an offer for the core.
func Offer(offer *mesospb.Offer) core.Offer {
	host := placement.Host{Name: offer.GetHostname(), Attributes: map[string][]string{}}
	for _, attribute := range offer.GetAttributes() {
		name := strings.ToLower(attribute.GetName())
		host.Attributes[name] = append(host.Attributes[name], valuesOf(attribute)...)
	}
	return core.Offer{
		ID:    offer.GetId().GetValue(),
		Agent: offer.GetAgentId().GetValue(),
		Host:  host,
		Pool:  poolOf(offer.GetResources()),
	}
}

func valuesOf(attribute *mesospb.Attribute) []string {
	switch attribute.GetType() {
	case mesospb.Value_TEXT:
		return []string{attribute.GetText().GetValue()}
	case mesospb.Value_SCALAR:
		value := strconv.FormatFloat(attribute.GetScalar().GetValue(), 'f', -1, 64)
		if strings.Contains(value, ".") {
			return []string{value}
		}
		return []string{value, value + ".0"} // Myriad's users had to write the second
	}
	return attribute.GetSet().GetItem()
}

// Update translates a task's status for the core.
func Update(status *mesospb.TaskStatus) core.Update {
	update := core.Update{
		ID:      status.GetTaskId().GetValue(),
		State:   core.TaskEnded,
		Message: fmt.Sprintf("%v: %s", status.GetState(), cmp.Or(status.GetMessage(), status.GetReason().String())),
		Used:    status.GetSource() == mesospb.TaskStatus_SOURCE_EXECUTOR,
	}
	switch status.GetState() {
	case mesospb.TaskState_TASK_STAGING, mesospb.TaskState_TASK_STARTING:
		update.State = core.TaskStaging
	case mesospb.TaskState_TASK_RUNNING:
		update.State = core.TaskRunning
	case mesospb.TaskState_TASK_KILLING:
		update.State = core.TaskKilling
	}
	for _, label := range status.GetLabels().GetLabels() {
		switch label.GetKey() {
		case task.AddressLabel:
			update.Address = label.GetValue()
		case task.UnusedLabel:
			update.Used = false
		}
	}
	return update
}
