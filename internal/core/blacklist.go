package core

import (
	"slices"
	"time"
)

const (
	// suspectAfter is about how long YARN takes to use room. Room that stands longer may be on a blacklist.
	suspectAfter = 400 * time.Millisecond
	// blacklistInterval is how soon a change of a blacklist is noticed.
	blacklistInterval = 2 * time.Second
)

// readBlacklist asks where the application wants no containers. Each answer costs the RM a call,
// so it asks only for one that leaves room unused or is known to have a blacklist.
func (r *round) readBlacklist(rq *requester) {
	if len(rq.Requests) == 0 || len(rq.blacklist) == 0 && !rq.ceiling.idleFor(r.now, suspectAfter) {
		return
	}
	if answer := r.questions.ask(r.now, Question{Blacklist, rq.ID}, blacklistInterval); answer.Verdict == Yes || answer.Verdict == No {
		rq.blacklist = answer.Places
	}
}

func (h *history) blacklists(w *worker) bool {
	return slices.Contains(h.blacklist, w.host) || slices.Contains(h.blacklist, w.Rack)
}
