package yarnproto

import (
	"context"
	"net/url"
	"strconv"
	"time"
)

// settleTime is how long after its end an application without containers may still be counted twice in part.
const settleTime = 5 * time.Second

// An EndedApp is an application that has ended. Its State is SUCCEEDED, FAILED, KILLED or ENDED.
type EndedApp struct {
	App
	Ended time.Time
	// Final is false while its use may still grow. An ApplicationMaster lives on for some seconds after it has said that it is done.
	Final bool
}

// EndedApps returns the applications that have ended since that time, as far as the ResourceManager
// remembers them. By default that is the last 1,000. For all of those, give the zero time.
func (c *Client) EndedApps(ctx context.Context, since time.Time) ([]EndedApp, error) {
	found, err := c.listApps(ctx, url.Values{
		"states": {"FINISHED,FAILED,KILLED"}, "finishedTimeBegin": {strconv.FormatInt(max(since.UnixMilli(), 0), 10)},
		"deSelects": {"timeouts,resourceInfo,resourceRequests"},
	}, 0)
	if err != nil {
		return nil, err
	}
	return convert(found.apps, func(a appJSON) EndedApp {
		app := EndedApp{App: a.export(), Ended: time.UnixMilli(max(a.FinishedTime, a.StartedTime))}
		if a.State == "FINISHED" && a.FinalStatus != "UNDEFINED" {
			app.State = a.FinalStatus
		} else if a.State == "FINISHED" {
			app.State = "ENDED"
		}
		app.Final = a.RunningContainers < 0 || a.RunningContainers == 0 && time.Since(app.Ended) > settleTime
		return app
	}), nil
}
