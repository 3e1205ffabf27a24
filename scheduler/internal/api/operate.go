package api

import (
	"fmt"
	"net/http"
	"time"

	"github.com/gorilla/mux"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/core/rollout"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
)

func (a *API) pause(r *http.Request) (nothing, error) {
	return a.command(r, func(c *core.Core) error {
		c.Pause(r.Method == http.MethodPut)
		return nil
	})
}

// cordon takes a host that has no agent yet, with a warning.
func (a *API) cordon(r *http.Request) (apiv1.Change, error) {
	host := mux.Vars(r)["host"]
	if err := checkHost("host", host); err != nil {
		return apiv1.Change{}, err
	}
	return ask(r.Context(), a.scheduler.Do, func(c *core.Core) (apiv1.Change, error) {
		var change core.Change
		known, err := c.Cordon(host)
		if !known {
			change.Warnings = []string{"no machine is known as " + host + ": see whether the cluster spells it so"}
		}
		return a.changeOf(c, change), err
	})
}

func (a *API) uncordon(r *http.Request) (nothing, error) {
	host := mux.Vars(r)["host"]
	if err := checkHost("host", host); err != nil {
		return nothing{}, err
	}
	return a.command(r, func(c *core.Core) error {
		c.Uncordon(host)
		return nil
	})
}

func (a *API) rollout(r *http.Request) (apiv1.Rollout, error) {
	return ask(r.Context(), a.scheduler.Read, lastRollout)
}

func (a *API) restart(r *http.Request, body apiv1.Restart) (apiv1.Change, error) {
	if body.Batch < 0 {
		return apiv1.Change{}, invalid("batch", fmt.Sprint("batch is ", body.Batch), "write how many to replace at a time, from 1 up")
	}
	return a.carryOut(r.Context(), body.Preview, order{
		terms: fmt.Sprintf("rollout %q %q %d", body.Profile, body.Executor, max(body.Batch, 1)),
		run: func(c *core.Core, dryRun bool, _ map[int64]bool) (core.Change, error) {
			return c.Restart(time.Now(), core.Restart{Profile: body.Profile, Executor: body.Executor, All: body.All, InPlace: body.InPlace, Batch: body.Batch, DryRun: dryRun})
		},
	})
}

func (a *API) cancelRollout(r *http.Request) (apiv1.Rollout, error) {
	return ask(r.Context(), a.scheduler.Do, func(c *core.Core) (apiv1.Rollout, error) {
		c.CancelRollout()
		return lastRollout(c)
	})
}

func lastRollout(c *core.Core) (apiv1.Rollout, error) {
	if last := c.Settings().Rollout; last.State != "" {
		return rolloutOf(last), nil
	}
	return apiv1.Rollout{}, refuse(http.StatusNotFound, "", "there has been no rolling restart", "begin one with POST /api/v1/rollout")
}

func rolloutOf(r rollout.Status) apiv1.Rollout {
	return apiv1.Rollout{State: string(r.State), Started: r.Started, Total: r.Total, Replaced: r.Replaced, Message: r.Message}
}

// teardown begins one that drains. One by force is over when it answers.
func (a *API) teardown(r *http.Request, body apiv1.Teardown) (apiv1.Change, error) {
	change, err := a.carryOut(r.Context(), body.Preview, order{
		terms:     fmt.Sprintf("teardown %q %t", a.scheduler.FrameworkID(), body.Force),
		onlyLists: body.Force,
		run: func(c *core.Core, dryRun bool, _ map[int64]bool) (core.Change, error) {
			return c.Teardown(time.Now(), dryRun || body.Force), nil
		},
	})
	if err != nil || body.DryRun || !body.Force {
		return change, err
	}
	if err := a.scheduler.Teardown(r.Context()); err != nil {
		return change, unavailable(err)
	}
	return change, nil
}

func (a *API) cancelTeardown(r *http.Request) (nothing, error) {
	return a.command(r, func(c *core.Core) error { return c.CancelTeardown(time.Now()) })
}
