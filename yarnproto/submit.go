package yarnproto

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json"
)

// A Submission is an application whose only container, its ApplicationMaster's, runs one command.
type Submission struct {
	Name, Queue string
	Command     string // It is a line of shell, in which <LOG_DIR> stands for the folder of its logs.
	Size        Resource
}

// Submit returns the ID of the new application, which has one attempt. It runs as the client's user.
func (c *Client) Submit(ctx context.Context, s Submission) (id string, err error) {
	var issued struct {
		ID string `json:"application-id"`
	}
	if err := c.send(ctx, http.MethodPost, "apps/new-application", struct{}{}, &issued); err != nil {
		return "", err
	}
	type commands struct {
		Command string `json:"command"`
	}
	return issued.ID, c.send(ctx, http.MethodPost, "apps", struct {
		ID       string              `json:"application-id"`
		Name     string              `json:"application-name"`
		Queue    string              `json:"queue,omitempty"`
		Attempts int                 `json:"max-app-attempts"`
		Spec     map[string]commands `json:"am-container-spec"`
		Resource resourceJSON        `json:"resource"`
	}{issued.ID, s.Name, s.Queue, 1, map[string]commands{"commands": {s.Command}}, resourceJSON(s.Size)}, nil)
}

// Kill asks for an application's end, and does not wait for that.
func (c *Client) Kill(ctx context.Context, appID string) error {
	return c.send(ctx, http.MethodPut, "apps/"+appID+"/state", map[string]string{"state": "KILLED"}, nil)
}

// App returns one application, in whatever state.
func (c *Client) App(ctx context.Context, appID string) (App, error) {
	app, err := get[appJSON](ctx, c, "apps/"+appID, nil, "app")
	return app.export(), err
}

// send makes a change at the active ResourceManager. result may be nil.
func (c *Client) send(ctx context.Context, method, path string, body, result any) error {
	text, err := json.Marshal(body)
	if err != nil {
		return err
	}
	return c.onActive(ctx, func(ctx context.Context, rm resourceManager) error {
		target := rm.web
		target.Path, target.RawQuery = clusterPath+path, url.Values{"user.name": {c.user}}.Encode()
		request, err := http.NewRequestWithContext(ctx, method, target.String(), bytes.NewReader(text))
		if err != nil {
			return err
		}
		// The last is for a site that guards against forged requests.
		request.Header = http.Header{"Accept": {asJSON}, "Content-Type": {asJSON}, "X-Xsrf-Header": {"bobbin"}}
		err = exchange(c.http, request, maxSmallBody, func(a answer) error {
			switch {
			case a.code != http.StatusOK && a.code != http.StatusAccepted:
				return a.decode("", nil)
			case result == nil:
				return nil
			}
			return json.UnmarshalRead(a.body, result, lenient)
		})
		if err != nil {
			return fmt.Errorf("%s %s: %w", method, rm.web.JoinPath(target.Path), err)
		}
		return nil
	})
}

// Log returns the start of one log of a container that runs, such as "stdout".
func (n NodeManagers) Log(ctx context.Context, address, containerID, file string) (text string, err error) {
	target := url.URL{Scheme: n.Scheme, Host: address, Path: "/ws/v1/node/containerlogs/" + containerID + "/" + file}
	err = fetch(ctx, n.HTTP, target, url.Values{"user.name": {n.User}, "size": {"4096"}}, "text/plain", maxSmallBody, func(a answer) error {
		if a.code != http.StatusOK {
			return errors.New(a.status)
		}
		data, err := io.ReadAll(a.body)
		text = string(data)
		return err
	})
	return text, err
}
