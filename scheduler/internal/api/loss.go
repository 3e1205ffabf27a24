package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/yarnproto"
)

const (
	// lossPatience is how long a dry run waits for all its NodeManagers together.
	lossPatience = 5 * time.Second
	askedAtOnce  = 64
	namedApps    = 5
)

// A stake ranks what the removal of nodes could lose. It is coarse on purpose: a plan must
// not go stale whenever a container comes or goes on a node that was shown as busy.
type stake byte

const (
	nothingRunning stake = iota
	someOutput
	someContainers
	// anything is the stake of an ApplicationMaster, and of a node whose load is unknown.
	anything
)

var stakeWords = map[stake]string{
	someOutput:     "a node that was idle now has the output of a running application",
	someContainers: "a node that had no containers now has some",
	anything:       "a node now has an ApplicationMaster, or its load is no longer known",
}

// stakeOf goes by the node's loss if that is filled in, and else by what the RM has said.
func stakeOf(n apiv1.Node) stake {
	switch loss := n.Loss; {
	case n.Masters > 0, loss != nil && loss.Unknown != "":
		return anything
	case n.Used != apiv1.Size{}, loss != nil && *loss.Containers > 0:
		return someContainers
	case loss != nil && loss.Running.Count > 0:
		return someOutput
	}
	return nothingRunning
}

// stakesOf returns the highest stake of the nodes that an order removes, or that of each
// in the order of their IDs.
func stakesOf(o order, removed []apiv1.Node) []stake {
	stakes := each(slices.SortedFunc(slices.Values(removed), func(a, b apiv1.Node) int { return cmp.Compare(a.ID, b.ID) }), stakeOf)
	if o.stopsEach && len(removed) <= maxInstances {
		return stakes
	}
	return []stake{slices.Max(append(stakes, nothingRunning))}
}

// findLosses fills in the loss of each launched node. It returns each node's applications.
func (a *API) findLosses(ctx context.Context, nodes []apiv1.Node, listed map[string]bool) [][]yarnproto.NodeApp {
	apps := make([][]yarnproto.NodeApp, len(nodes))
	ctx, cancel := context.WithTimeoutCause(ctx, lossPatience, fmt.Errorf("no answer within %v", lossPatience))
	defer cancel()
	var asking errgroup.Group
	asking.SetLimit(askedAtOnce)
	for i, n := range nodes {
		if n.Service == "" && n.State != string(core.Pending) {
			asking.Go(func() error {
				nodes[i].Loss, apps[i] = a.lossOf(ctx, n, listed[n.ID])
				return nil
			})
		}
	}
	_ = asking.Wait() // A failure is part of its node's loss.
	return apps
}

// lossOf asks a node's NodeManager. Only the RM knows which containers are
// ApplicationMasters, so their number is known only if it lists the node.
func (a *API) lossOf(ctx context.Context, n apiv1.Node, listed bool) (*apiv1.Loss, []yarnproto.NodeApp) {
	var apps []yarnproto.NodeApp
	var err error
	switch {
	case n.State == string(core.Staging) && !listed: // It has yet to register, so it has had no container.
	case n.URL == "":
		err = errors.New("its address is not known")
	default:
		apps, err = a.NodeManagers.Apps(ctx, webAddress(n))
	}

	loss := new(apiv1.Loss)
	if listed {
		loss.Masters = &n.Masters
	}
	if err != nil {
		loss.Unknown = fmt.Sprintf("its load is unknown, since its NodeManager does not say (%v)", err)
		return loss, nil
	}
	var running, ended []string
	loss.Containers = new(0)
	for _, app := range apps {
		if *loss.Containers += app.Containers; app.Ended() {
			ended = append(ended, app.ID)
		} else {
			running = append(running, app.ID)
		}
	}
	loss.Running, loss.Ended = applicationsOf(running), applicationsOf(ended)
	switch {
	case listed:
	case *loss.Containers == 0:
		loss.Masters = new(0)
	default:
		loss.Unknown = "its ApplicationMasters are unknown, since the ResourceManager is away or does not list it"
	}
	return loss, apps
}

// hitsOf sums up by application what the nodes have of those that run.
func hitsOf(nodes []apiv1.Node, apps [][]yarnproto.NodeApp, amNodes map[string]string) []apiv1.Hit {
	hits := map[string]apiv1.Hit{}
	for i, n := range nodes {
		for _, app := range slices.DeleteFunc(apps[i], yarnproto.NodeApp.Ended) {
			hit := hits[app.ID]
			hits[app.ID] = apiv1.Hit{
				Application: app.ID, User: app.User, Containers: hit.Containers + app.Containers, Nodes: hit.Nodes + 1,
				Master: hit.Master || app.Containers > 0 && n.Address != "" && amNodes[app.ID] == n.Address,
			}
		}
	}
	return slices.SortedFunc(maps.Values(hits), func(a, b apiv1.Hit) int {
		switch {
		case a.Master == b.Master:
			return cmp.Or(cmp.Compare(b.Containers, a.Containers), cmp.Compare(a.Application, b.Application))
		case a.Master:
			return -1
		}
		return 1
	})
}

func applicationsOf(ids []string) apiv1.Applications {
	slices.Sort(ids)
	return apiv1.Applications{Count: len(ids), IDs: listed(ids[:min(len(ids), namedApps)])}
}
