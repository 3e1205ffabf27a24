package api

import "github.com/bobbin-project/bobbin/internal/core"

type demandList struct {
	Items []wait `json:"items"`
}

// wait is containers of one application and size that wait for one reason.
type wait struct {
	Application string      `json:"application"`
	Containers  int         `json:"containers"`
	CPU         int32       `json:"cpu"` // of each, in the units of a profile
	Mem         int64       `json:"mem"`
	Reason      core.Reason `json:"reason"`
	Message     string      `json:"message"`
}

func demand(c *core.Core) demandList {
	list := demandList{Items: []wait{}}
	for _, w := range c.Waits() {
		if w.Kind == core.ForContainers {
			list.Items = append(list.Items, wait{w.Subject, w.Count, w.Size.YARN().VCores, w.Size.MemMB, w.Reason, w.Message})
		}
	}
	return list
}
