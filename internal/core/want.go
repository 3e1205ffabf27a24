package core

import (
	"slices"

	"github.com/bobbin-project/bobbin/internal/model/reason"
)

// machineHelps has the reasons for which a pending node could start on a machine that is yet to be
// added. The last three mean that no present one admits it, as when its pool of machines is empty.
var machineHelps = []reason.Reason{reason.ClusterFull, reason.TooLarge, reason.HostTaken, reason.Selector, reason.Tainted, reason.Unschedulable}

func (o *orders) mayWant() bool { return !o.Paused && !o.closing() }

// wantFor asks the cluster for a machine, if the node is the first that has waited long enough for
// one. That would be of no use to a node that is meant for a certain host.
func (l *launcher) wantFor(n *node, sp spec) {
	s := &n.search
	if l.out.Want != nil || !l.orders.mayWant() || n.Host != "" || l.now.Sub(s.since) < starveTime || !slices.Contains(machineHelps, s.reason) {
		return
	}
	if need := sp.need(s.room); l.agents.quota.allows(need) {
		apart := !n.Service && (sp.MaxPerHost == 1 || s.reason == reason.HostTaken)
		l.out.Want = &Want{Size: need.For(sp.Grade), Template: sp.terms.Template, Apart: apart}
	}
}

// wantBeside asks for room beside a node, for the oldest application that starves, unless a pending
// node has asked already. Others would lose that room, so it leaves out those for which a node is starting.
func (r *round) wantBeside() {
	if r.out.Want != nil || !r.orders.mayWant() {
		return
	}
	for _, rq := range r.apps {
		if rq.stopped != reason.ClusterFull || !r.starves(rq) || slices.ContainsFunc(rq.waits, func(w Wait) bool { return w.Reason == reason.NodeStarting }) {
			continue
		}
		launch := rq.nearest.node.Launch
		if need := launch.cost(rq.nearest.lacks(rq.next().Size)); r.agents.quota.allows(need) {
			r.out.Want = &Want{Size: need.For(launch.Grade), Template: launch.Template, Beside: true}
			return
		}
	}
}
