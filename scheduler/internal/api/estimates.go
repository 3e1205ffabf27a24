package api

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/gorilla/mux"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/scheduler/internal/estimator"
)

// sourceName is the config's rule for the name of an estimator.
var sourceName = regexp.MustCompile(`^[A-Za-z0-9][\w-]{0,63}$`)

func (a *API) estimates(r *http.Request) (apiv1.Page[apiv1.Estimate], error) {
	live, err := read(r.Context(), a, posted)
	if err != nil {
		return apiv1.Page[apiv1.Estimate]{}, err
	}
	waits, err := read(r.Context(), a, (*core.Core).Waits)
	if err != nil {
		return apiv1.Page[apiv1.Estimate]{}, err
	}
	all := append(each(live, estimateOf), a.scheduler.Estimators()...)
	for _, w := range waits {
		if i := slices.IndexFunc(all, func(e apiv1.Estimate) bool {
			return w.Kind == core.ForEstimate && e.Source == w.Subject && e.State == "ok"
		}); i >= 0 {
			all[i].State, all[i].Message = "unmet", fmt.Sprintf("there is no room yet for %s (%s): each %s", resource.Plural(w.Count, "container"), w.Reason.On(a.scheduler.Manager()), w.Message)
		}
	}
	// A reload may give an estimator the name of a source that has posted.
	return paginate(r, longestPage, all, func(e apiv1.Estimate) string { return e.Source + "." + e.Kind })
}

func (a *API) putEstimate(r *http.Request, body apiv1.NewEstimate) (none apiv1.Estimate, err error) {
	estimate := core.Posted{Source: mux.Vars(r)["source"], Updated: time.Now()}
	if err := a.checkSource(estimate.Source); err != nil {
		return none, err
	}
	if estimate.Holds, estimate.Expires, err = estimator.Parse(estimate.Updated, body); err != nil {
		return none, err
	}
	return ask(r.Context(), a.scheduler.Do, func(c *core.Core) (apiv1.Estimate, error) { return estimateOf(estimate), c.Post(estimate) })
}

func (a *API) deleteEstimate(r *http.Request) (nothing, error) {
	source := mux.Vars(r)["source"]
	if err := a.checkSource(source); err != nil {
		return nothing{}, err
	}
	return a.command(r, func(c *core.Core) error {
		if !slices.ContainsFunc(posted(c), func(p core.Posted) bool { return p.Source == source }) {
			return refuse(http.StatusNotFound, "source", source+" has no estimate, or it has expired", "take a source from the list of estimates")
		}
		return c.Post(core.Posted{Source: source, Updated: time.Now()})
	})
}

func (a *API) checkSource(source string) error {
	switch _, configured := a.scheduler.Config().Estimators[source]; {
	case !sourceName.MatchString(source):
		return invalid("source", fmt.Sprintf("%.80q is not a usable name", source), `use up to 64 letters, digits, "-" and "_", and start with a letter or a digit`)
	case configured || source == estimator.YARNSource:
		return refuse(http.StatusConflict, "source", source+" is one of the scheduler's own estimators", "choose another name, or change the config")
	}
	return nil
}

// posted returns the estimates that have come through the API and still hold.
func posted(c *core.Core) []core.Posted {
	return slices.DeleteFunc(slices.Clone(c.Settings().Posted), func(p core.Posted) bool { return !time.Now().Before(p.Expires) })
}

func estimateOf(p core.Posted) apiv1.Estimate {
	return apiv1.Estimate{Source: p.Source, Kind: "api", State: "ok", Updated: p.Updated, Expires: p.Expires, Capacity: estimator.Capacity(p.Holds)}
}
