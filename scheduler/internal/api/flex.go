package api

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"time"

	"github.com/gorilla/mux"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/core/placement"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
)

// These bound one request. Each of its nodes is stored with both lists.
const (
	maxInstances   = 10_000
	maxConstraints = 20
	maxPreferred   = 100
)

// What a flex request is about.
const ofProfile, ofService = false, true

var hostName = regexp.MustCompile(`^[\w.:-]{1,253}$`)

type flexHandler = func(*http.Request, apiv1.Flex) (apiv1.Change, error)

func (a *API) setCount(service bool) flexHandler {
	return func(r *http.Request, body apiv1.Flex) (none apiv1.Change, err error) {
		fix := fmt.Sprint("write how many there are to be, from 0 to ", maxInstances)
		switch {
		case body.By != 0:
			return none, invalid("by", "this route takes count, not by", "to add or remove, POST to flex")
		case body.Count == nil:
			return none, invalid("count", "count is missing", fix)
		case *body.Count < 0 || *body.Count > maxInstances:
			return none, invalid("count", fmt.Sprint("count is ", *body.Count), fix)
		}
		return a.flex(r, mux.Vars(r)["name"], service, body)
	}
}

func (a *API) flexBy(service bool) flexHandler {
	return func(r *http.Request, body apiv1.Flex) (none apiv1.Change, err error) {
		switch {
		case body.Count != nil:
			return none, invalid("count", "this route takes by, not count", "to set the number, PUT to count")
		case body.By == 0 || body.By < -maxInstances || body.By > maxInstances:
			return none, invalid("by", fmt.Sprint("by is ", body.By), fmt.Sprintf("write how many to add, up to %d, or with a minus how many to remove", maxInstances))
		}
		change, err := a.flex(r, mux.Vars(r)["name"], service, body)
		if refusal, ok := errors.AsType[*core.Refusal](err); ok && refusal.Field == "count" {
			refusal.Field = "by"
		}
		return change, err
	}
}

func (a *API) flex(r *http.Request, name string, service bool, body apiv1.Flex) (none apiv1.Change, err error) {
	switch {
	case len(body.Constraints) > maxConstraints:
		return none, invalid("constraints", fmt.Sprintf("there are %d constraints", len(body.Constraints)), fmt.Sprint("write at most ", maxConstraints))
	case len(body.PreferredHosts) > maxPreferred:
		return none, invalid("preferredHosts", fmt.Sprintf("there are %d preferredHosts", len(body.PreferredHosts)), fmt.Sprint("write at most ", maxPreferred))
	}
	for _, host := range body.PreferredHosts {
		if err := checkHost("preferredHosts", host); err != nil {
			return none, err
		}
	}
	constraints, err := placement.ParseConstraints(body.Constraints)
	if fault, ok := errors.AsType[*placement.Fault](err); ok {
		err = invalid("constraints", fault.Cause, fault.Fix)
	}
	if err != nil {
		return none, err
	}
	flex := core.Flex{
		Profile: name, Service: service, By: body.By, To: body.Count,
		Constraints: constraints, Prefer: body.PreferredHosts, Executor: body.Executor, Force: body.Force,
	}
	return a.carryOut(r.Context(), body.Preview, order{
		terms:     fmt.Sprintf("flex %q %t %q %q %q %t", name, service, body.Constraints, body.PreferredHosts, body.Executor, body.Force),
		chooses:   true,
		stopsEach: body.Force,
		run: func(c *core.Core, dryRun bool, first map[int64]bool) (core.Change, error) {
			flex.DryRun, flex.First = dryRun, first
			return c.Flex(time.Now(), flex)
		},
	})
}

func checkHost(field, name string) error {
	if !hostName.MatchString(name) {
		return invalid(field, fmt.Sprintf("%.80q is not the name of a host", name), "write one name, as the cluster shows it for the machine")
	}
	return nil
}

func (a *API) drain(r *http.Request, body apiv1.Drain) (apiv1.Change, error) {
	id := mux.Vars(r)["id"]
	return a.carryOut(r.Context(), body.Preview, order{
		terms: fmt.Sprint("drain ", body.Force),
		run: func(c *core.Core, dryRun bool, _ map[int64]bool) (core.Change, error) {
			return c.Drain(time.Now(), core.Drain{ID: id, Force: body.Force, Replace: body.Replace, DryRun: dryRun})
		},
	})
}
