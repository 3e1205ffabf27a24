package yarnproto

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// ErrUnknownLimit means that an application does not say how many attempts it may have.
var ErrUnknownLimit = errors.New("YARN does not show how many attempts the application may have")

// An Attempt is an application's present ApplicationMaster.
type Attempt struct {
	Container string // It is the container's ID.
	// Last means that the application fails if this container is aborted.
	Last bool
}

// Attempt returns the present attempt of an application, or [ErrUnknownLimit].
//
// An aborted attempt does not count against an application's limit, unless that is 1. The
// ResourceManager never shows the limit, so a first attempt is asked for its own settings,
// which works for MapReduce and Spark. Spark is always asked, because it counts every attempt itself.
func (c *Client) Attempt(ctx context.Context, appID string) (Attempt, error) {
	app, err := get[attemptedApp](ctx, c, "apps/"+appID, nil, "app")
	if err != nil {
		return Attempt{}, err
	}
	attempts, err := c.attempts(ctx, appID)
	if err != nil || len(attempts) == 0 || app.UnmanagedApplication {
		return Attempt{Last: true}, err
	}
	present := latest(attempts)
	if present.ID > 1 && app.ApplicationType != "SPARK" {
		return Attempt{Container: present.ContainerID}, nil
	}
	limit, err := c.attemptLimit(ctx, appID, app)
	return Attempt{Container: present.ContainerID, Last: present.ID >= limit}, err
}

type attemptedApp struct {
	ApplicationType, TrackingURL string
	UnmanagedApplication         bool
}

type attemptJSON struct {
	ID               int
	ContainerID      string
	BlacklistedNodes string
}

func (c *Client) attempts(ctx context.Context, appID string) ([]attemptJSON, error) {
	return getList[attemptJSON](ctx, c, "apps/"+appID+"/appattempts", nil, "appAttempts", "appAttempt")
}

func latest(attempts []attemptJSON) attemptJSON {
	return slices.MaxFunc(attempts, func(a, b attemptJSON) int { return a.ID - b.ID })
}

// Blacklist returns the hosts and racks on which an application wants no container. The
// ResourceManager does not show those of one whose master runs outside YARN.
func (c *Client) Blacklist(ctx context.Context, appID string) ([]string, error) {
	attempts, err := c.attempts(ctx, appID)
	if err != nil || len(attempts) == 0 {
		return nil, err
	}
	return strings.FieldsFunc(latest(attempts).BlacklistedNodes, func(r rune) bool { return r == ',' || r == ' ' }), nil
}

// attemptLimit is the application's own limit within the ResourceManager's.
func (c *Client) attemptLimit(ctx context.Context, appID string, app attemptedApp) (int, error) {
	own, err := c.ownLimit(ctx, appID, app)
	if err != nil {
		return 0, err
	}
	settings, err := c.Settings(ctx)
	number := func(text string) int { n, _ := strconv.Atoi(strings.TrimSpace(text)); return max(n, 0) } // 0 means that it is not set.
	usual := number(settings["yarn.resourcemanager.am.max-attempts"].Value)
	most := cmp.Or(number(settings["yarn.resourcemanager.am.global.max-attempts"].Value), usual)
	if app.ApplicationType == "SPARK" {
		most = min(most, usual)
	}
	return min(cmp.Or(number(own), usual), most), err
}

// ownLimit reads the application's setting from its master, by way of YARN's web proxy.
func (c *Client) ownLimit(ctx context.Context, appID string, app attemptedApp) (limit string, err error) {
	proxy, err := url.Parse(app.TrackingURL)
	if err != nil {
		return "", err
	}
	var path string
	var take func(answer) error
	switch app.ApplicationType {
	case "MAPREDUCE":
		path = "ws/v1/mapreduce/jobs/job_" + strings.TrimPrefix(appID, "application_") + "/conf"
		take = func(a answer) error {
			return a.decode("conf", &struct{ Property *mapReduceLimit }{(*mapReduceLimit)(&limit)})
		}
	case "SPARK":
		path = "api/v1/applications/" + appID + "/environment"
		take = func(a answer) error { return a.decode("sparkProperties", (*sparkLimit)(&limit)) }
	default:
		return "", ErrUnknownLimit
	}
	target := proxy.JoinPath(path)
	if err := fetch(ctx, c.http, *target, url.Values{"user.name": {c.user}, "proxyapproved": {"true"}}, asJSON, maxSmallBody, take); err != nil {
		return "", fmt.Errorf("%w: GET %s: %w", ErrUnknownLimit, target, err)
	}
	return limit, nil
}

// These two each keep one value of a job's list of settings, which may be of any length.
type (
	mapReduceLimit string
	sparkLimit     string
)

func (l *mapReduceLimit) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	return forEachAs(decoder, func(p struct{ Name, Value string }) {
		if p.Name == "mapreduce.am.max-attempts" {
			*l = mapReduceLimit(p.Value)
		}
	})
}

func (l *sparkLimit) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	return forEachAs(decoder, func(p [2]string) {
		if p[0] == "spark.yarn.maxAppAttempts" {
			*l = sparkLimit(p[1])
		}
	})
}
