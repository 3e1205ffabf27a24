package overlay

import (
	"strconv"
	"time"

	"github.com/bobbin-project/bobbin/yarnproto/site"
)

const (
	connectWait     = "yarn.client.nodemanager-connect.max-wait-ms"
	connectInterval = "yarn.client.nodemanager-connect.retry-interval-ms"

	// deadWait outlasts the way of a node's death through the RM to an AM. A launch that the AM
	// gave up before it had that news would count as the task's failure.
	deadWait = 10 * time.Second
	// restartWait is for a site whose static NMs come back with their containers. It is as
	// long as Hadoop's reducers wait for such an NM.
	restartWait = 30 * time.Second
	// callInterval is long because Hadoop turns the wait into a number of calls, each of
	// which takes 20 s more if the machine does not answer at all.
	callInterval = 5 * time.Second
)

// patience returns the settings that tell an AM on this node how long to call an NM that is gone.
//
// MapReduce's AM runs a dead node's tasks again only once it has stopped their containers, or
// has tried to for three minutes. A job's own file repeats that default of Hadoop's, so only a
// final property in the node's copy of the site's files can replace it. A site that has chosen
// a wait keeps it, and its jobs can then choose their own.
func patience(config *site.Config) map[string]string {
	if config.Get(connectWait) != "" {
		return nil
	}
	wait := deadWait
	if config.Bool("yarn.nodemanager.recovery.enabled", false) {
		wait = restartWait
	}
	s := map[string]string{connectWait: strconv.FormatInt(wait.Milliseconds(), 10)}
	if config.Get(connectInterval) == "" {
		s[connectInterval] = strconv.FormatInt(callInterval.Milliseconds(), 10)
	}
	return s
}
