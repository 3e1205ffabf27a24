package api

import (
	"fmt"
	"hash/crc32"
	"net/http"
	"slices"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
)

var kinds = []core.Kind{core.ForContainers, core.ForEstimate, core.ForNode, core.ForService, core.ForRollout, core.ForTeardown}

func (a *API) waits(r *http.Request) (apiv1.Page[apiv1.Wait], error) { return a.waitsOf(r, kinds...) }

func (a *API) demand(r *http.Request) (apiv1.Page[apiv1.Wait], error) {
	return a.waitsOf(r, core.ForContainers, core.ForEstimate)
}

// waitsOf lists the stuck ones first, and those that are alike as one.
func (a *API) waitsOf(r *http.Request, wanted ...core.Kind) (apiv1.Page[apiv1.Wait], error) {
	all, err := read(r.Context(), a, (*core.Core).Waits)
	if err != nil {
		return apiv1.Page[apiv1.Wait]{}, err
	}
	var keys []string
	byKey := map[string]core.Wait{}
	for _, w := range all {
		if slices.Contains(wanted, w.Kind) {
			key := waitKey(w)
			alike, seen := byKey[key]
			if w.Count += alike.Count; !seen {
				keys = append(keys, key)
			}
			byKey[key] = w
		}
	}
	page, err := paginate(r, longestPage, keys, func(key string) string { return key })
	return refill(page, each(page.Items, func(key string) apiv1.Wait { return a.waitOf(byKey[key]) })), err
}

// waitKey leaves the message out, since its figures keep changing.
func waitKey(w core.Wait) string {
	rank := 1
	if w.Reason.Stuck() {
		rank = 0
	}
	return fmt.Sprintf("%d%d.%s.%08x", rank, slices.Index(kinds, w.Kind), w.Subject, crc32.ChecksumIEEE(fmt.Append(nil, w.Size, w.Reason)))
}

func (a *API) waitOf(w core.Wait) apiv1.Wait {
	return apiv1.Wait{
		Kind: string(w.Kind), Subject: w.Subject, Count: w.Count, Size: apiv1.SizeOf(w.Size),
		Reason: w.Reason.On(a.scheduler.Manager()), Message: w.Message, Party: w.Reason.Party().String(), Stuck: w.Reason.Stuck(),
	}
}
