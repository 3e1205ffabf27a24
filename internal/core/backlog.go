package core

import (
	"cmp"
	"slices"

	"github.com/bobbin-project/bobbin/internal/model/reason"
)

// serveBacklog leases for the containers that wait on the node itself: opportunistic ones, and
// those that the RM has put where opportunistic ones run. They can go nowhere else.
func (r *round) serveBacklog(w *worker) {
	if w.agent == nil {
		return
	}
	load, why := w.withoutEnded(w.Backlog.Running), reason.OnItsWay
	for _, arrival := range w.Backlog.Waiting {
		load = load.Add(arrival.Size)
		if need := w.withLeastCPUs(load.Beyond(w.node.size()).Min(arrival.Size)); why == reason.OnItsWay && !need.IsZero() {
			why = cmp.Or(r.whyClosed(w.node), r.limit(w, need), reason.OnItsWay)
			if why == reason.OnItsWay && !r.lease(w, r.withShare(w, need), r.config.Lease) {
				why = w.whyShort(need)
			}
		}
		if why.OfferHelps() {
			r.backlog = append(r.backlog, unmetRequest{arrival.App, arrival.Size})
		}
		if i := slices.IndexFunc(r.apps, func(rq *requester) bool { return rq.ID == arrival.App }); i >= 0 {
			r.apps[i].wait(&Request{Size: arrival.Size}, 1, why, w)
		}
	}
}
