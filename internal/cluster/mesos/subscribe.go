package mesos

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/bobbin-project/bobbin/internal/cluster"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos/mesosapi"
	"github.com/bobbin-project/bobbin/internal/cluster/mesos/schedulerpb"
	"github.com/bobbin-project/bobbin/internal/core"
)

// Run subscribes to the master. If that has removed the framework, it starts a new one, on
// which the nodes are launched again.
func (c *Cluster) Run(ctx context.Context, deliver func(cluster.Event)) error {
	census, stop := context.WithCancel(ctx) // The subscriptions must ask ctx itself.
	var counting sync.WaitGroup
	defer counting.Wait()
	defer stop()
	counting.Go(func() { c.countAgents(census, deliver) })

	for id, claim := c.identity.ID, c.claim; ; id, claim = "", nil {
		err := c.subscribe(ctx, id, claim, deliver)
		if !errors.Is(err, mesosapi.ErrFrameworkRemoved) {
			return err
		}
		if removed := c.removed.Swap(nil); removed != nil {
			close(*removed)
			return cluster.ErrTornDown
		}
		c.log.Warnf("starting a new framework, because %v", err)
		deliver(cluster.Event{Event: core.Removed{}, ID: new("")})
	}
}

// subscribe follows one framework, through any number of subscriptions.
func (c *Cluster) subscribe(ctx context.Context, id string, claim *Claim, deliver func(cluster.Event)) (err error) {
	if claim == nil {
		if claim, err = c.awaitClaim(ctx, id); err != nil {
			return err
		}
	}
	admitted, err := c.follow(ctx, cmp.Or(claim.ID, id), deliver)
	if err == nil || !admitted || errors.Is(err, mesosapi.ErrFrameworkRemoved) {
		return err
	}

	// Another SUBSCRIBE has ousted this one. It may be that of the store's last holder, which
	// was long on its way. Or the scheduler of the original store is back, and then that stays.
	id = *c.frameworkID.Load()
	if claim.Inherited {
		if _, err := c.awaitClaim(ctx, id); err != nil {
			return err
		}
	}
	c.log.Warnf("subscribing once more, because this scheduler holds the store though %v", err)
	_, err = c.follow(ctx, id, deliver)
	return err
}

// follow delivers the master's events until ctx ends, or until the master refuses or ousts
// the scheduler. It reports whether the master has admitted it at all.
func (c *Cluster) follow(ctx context.Context, id string, deliver func(cluster.Event)) (admitted bool, err error) {
	info, err := frameworkInfo(c.config, id, c.identity.URL, c.identity.StoreID)
	if err != nil {
		return false, err
	}
	master := c.site.NewScheduler(c.site.Masters, info, c.log)
	c.master.Store(master)
	defer c.reach.Store(nil)
	err = master.Run(ctx, func(event *schedulerpb.Event) {
		admitted = admitted || event.GetSubscribed() != nil
		c.translate(event, deliver)
	}, func() {
		c.reach.Store(nil)
		deliver(cluster.Event{Event: core.Disconnected{}})
	})
	return admitted, err
}

func (c *Cluster) translate(event *schedulerpb.Event, deliver func(cluster.Event)) {
	switch event.GetType() {
	case schedulerpb.Event_SUBSCRIBED:
		id := new(event.GetSubscribed().GetFrameworkId().GetValue())
		c.frameworkID.Store(id)
		deliver(cluster.Event{Event: core.Connected{}, ID: id})
		c.reach.Store(&reach{role: c.config.FrameworkRole, region: regionOf(event.GetSubscribed().GetMasterInfo().GetDomain()), gpus: c.config.HasGPUs()})
	case schedulerpb.Event_OFFERS:
		for _, offer := range event.GetOffers().GetOffers() {
			if r := c.reach.Load(); r != nil && !r.gpus && hasGPUs(offer.GetResources()) {
				c.reach.Store(&reach{role: r.role, region: r.region, gpus: true})
			}
			deliver(cluster.Event{Event: offerOf(offer)})
		}
	case schedulerpb.Event_INVERSE_OFFERS:
		for _, notice := range event.GetInverseOffers().GetInverseOffers() {
			deliver(cluster.Event{Event: maintenanceOf(notice)})
		}
	case schedulerpb.Event_RESCIND:
		deliver(cluster.Event{Event: core.Rescind{ID: event.GetRescind().GetOfferId().GetValue()}})
	case schedulerpb.Event_RESCIND_INVERSE_OFFER:
		deliver(cluster.Event{Event: core.Rescind{ID: event.GetRescindInverseOffer().GetInverseOfferId().GetValue()}})
	case schedulerpb.Event_UPDATE:
		if status := event.GetUpdate().GetStatus(); status != nil {
			translated := cluster.Event{Event: statusOf(status)}
			if ack := acknowledgement(status); ack != nil {
				translated.Receipt = func(ctx context.Context) error { return c.call(ctx, ack) }
			}
			deliver(translated)
		}
	}
}
