package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/internal/security/access"
	"github.com/bobbin-project/bobbin/scheduler/internal/history"
)

// longestHistory is a page that holds all samples of any period.
const longestHistory = 2000

// recall returns what f finds in the history.
func recall[T any](r *http.Request, a *API, f func(*history.View) (T, error)) (none T, err error) {
	view, err := a.recorder.View(r.Context())
	if err != nil {
		return none, unavailable(err)
	}
	found, err := f(view)
	if err != nil {
		return none, unreadableHistory(err)
	}
	return found, nil
}

func unreadableHistory(err error) error {
	return refuse(http.StatusServiceUnavailable, "", "the history cannot be read: "+err.Error(), "move the file historyFile away, and restart the scheduler")
}

// periodOf reads since and until. Without them it is so long before now.
func periodOf(r *http.Request, usual time.Duration) (since, until time.Time, err error) {
	now := time.Now().UTC()
	for name, t := range map[string]*time.Time{"since": &since, "until": &until} {
		if text := r.URL.Query().Get(name); text != "" {
			if *t, err = apiv1.ParseTime(text, now); err != nil {
				return since, until, invalid(name, name+": "+err.Error(), apiv1.TimeFix)
			}
		}
	}
	until = cmp.Or(until, now)
	if since = cmp.Or(since, until.Add(-usual)); !since.Before(until) {
		return since, until, invalid("since", "the period does not begin before it ends", "give an earlier since, or a later until")
	}
	return since, until, nil
}

func (a *API) history(r *http.Request) (none apiv1.Page[apiv1.Sample], err error) {
	since, _, err := periodOf(r, time.Hour)
	if err != nil {
		return none, err
	}
	samples, err := recall(r, a, func(v *history.View) ([]apiv1.Sample, error) { return v.Samples(since), nil })
	if err != nil {
		return none, err
	}
	return paginate(r, longestHistory, samples, func(s apiv1.Sample) int64 { return s.Time.UnixMicro() })
}

func (a *API) historyPart(r *http.Request) (none apiv1.HistoryPart, err error) {
	text := r.URL.Query().Get("after")
	after, err := strconv.ParseInt(cmp.Or(text, "0"), 10, 63)
	if err != nil || after < 0 {
		return none, noCursor(text)
	}
	part, err := a.recorder.File().Part(after)
	if err != nil {
		return none, unreadableHistory(err)
	}
	return part, nil
}

// HistoryOf returns how a standby reads the history of that leader. It sends a token of its own file, as it does when it forwards.
func (f *Front) HistoryOf(leader string) func(context.Context, int64) (apiv1.HistoryPart, error) {
	return func(ctx context.Context, after int64) (part apiv1.HistoryPart, err error) {
		ctx, cancel := context.WithTimeout(ctx, forwardPatience)
		defer cancel()
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, fmt.Sprint(leader, v1, "history/copy?after=", after), nil)
		if err != nil {
			return part, err
		}
		if f.Policy.Tokens != nil {
			if token, ok := f.Policy.Tokens.Least(access.Viewer); ok {
				request.Header.Set("Authorization", "Bearer "+token)
			}
		}
		request.Header.Set(forwardedHeader, "a standby") // One that no longer leads must not pass the request on.
		response, err := f.toLeader(request).RoundTrip(request)
		if err != nil {
			return part, unanswered(leader, err)
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return part, errors.New("the leader answers " + response.Status)
		}
		err = json.NewDecoder(response.Body).Decode(&part)
		return part, err
	}
}
