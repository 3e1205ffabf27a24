package api

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/bobbin-project/bobbin/internal/model/apiv1"
	"github.com/bobbin-project/bobbin/scheduler/internal/history"
)

const (
	usualPeriod          = 24 * time.Hour
	usualRows, mostRows  = 1000, 10_000
	mostSteps, mostCells = 200, 100_000
)

func queryOf(r *http.Request) (q history.Query, err error) {
	q.By = cmp.Or(r.URL.Query().Get("by"), history.ByQueue)
	if !slices.Contains([]string{history.ByQueue, history.ByUser, history.ByApplication}, q.By) {
		return q, invalid("by", fmt.Sprintf("by is %.80q", q.By), "write queue, user or application")
	}
	var errPeriod, errLimit, errSteps error
	q.Since, q.Until, errPeriod = periodOf(r, usualPeriod)
	q.Limit, errLimit = numberIn(r, "limit", usualRows, mostRows)
	if q.Steps, errSteps = numberIn(r, "steps", 0, mostSteps); q.Steps > 0 {
		q.Limit = min(q.Limit, mostCells/q.Steps)
	}
	return q, cmp.Or(errPeriod, errLimit, errSteps)
}

func (a *API) usage(r *http.Request) (apiv1.Report, error) {
	q, err := queryOf(r)
	if err != nil {
		return apiv1.Report{}, err
	}
	return recall(r, a, func(v *history.View) (apiv1.Report, error) { return v.Usage(q) })
}

func (a *API) savings(r *http.Request) (apiv1.Savings, error) {
	since, until, err := periodOf(r, history.Retention)
	if err != nil {
		return apiv1.Savings{}, err
	}
	return recall(r, a, func(v *history.View) (apiv1.Savings, error) { return v.Savings(since, until), nil })
}

// usageCSV has no row for the total, so that a column's sum is that.
func (a *API) usageCSV(w http.ResponseWriter, r *http.Request) {
	q, err := queryOf(r)
	if err != nil {
		fail(w, r, err)
		return
	}
	out, begun := csv.NewWriter(w), false
	write := func(first, more []string, last ...string) {
		if q.By != history.ByApplication {
			more = nil
		}
		_ = out.Write(slices.Concat(first, more, last)) // That fails only if the client has gone.
	}
	_, err = recall(r, a, func(v *history.View) (nothing, error) {
		return nothing{}, v.EachUsage(q, func(p apiv1.Period, u apiv1.Usage) {
			if !begun {
				begun = true
				w.Header().Set("Content-Type", "text/csv; charset=utf-8")
				write([]string{q.By, "kind"}, []string{"name", "user", "queue"}, "leased GB-hours", "used GB-hours", "leased vcore-hours", "used vcore-hours", "since", "until", "gap seconds")
			}
			if u.Kind == q.By {
				u.Name = asText(u.Name)
			}
			write([]string{u.Name, u.Kind}, []string{asText(u.Title), asText(u.User), asText(u.Queue)},
				hours(u.LeasedMBSeconds/1024), hours(u.UsedMBSeconds/1024), hours(u.LeasedVcoreSeconds), hours(u.UsedVcoreSeconds),
				p.Since.UTC().Format(time.RFC3339), p.Until.UTC().Format(time.RFC3339), strconv.Itoa(int(p.GapSeconds)))
		})
	})
	switch {
	case err == nil:
		out.Flush()
	case begun:
		panic(http.ErrAbortHandler) // A part must not pass for the whole.
	default:
		fail(w, r, err)
	}
}

func hours(seconds float64) string { return strconv.FormatFloat(seconds/3600, 'f', 6, 64) }

// notText matches what a spreadsheet could take for a formula, a number, a truth value or a date.
var notText = regexp.MustCompile(`(?i)^([^\pL]|(true|false)$|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-/ ]?\d+$)`)

// asText puts an apostrophe before such a cell.
func asText(cell string) string {
	if notText.MatchString(cell) {
		return "'" + cell
	}
	return cell
}
