package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"strings"
	"time"

	"github.com/bobbin-project/bobbin/internal/core"
	"github.com/bobbin-project/bobbin/internal/placement"
)

const (
	maxBody      = 64 << 10
	maxInstances = 10_000 // in one request
)

// myriad serves Apache Myriad's routes, with its status codes and JSON shapes.
type myriad struct{ scheduler Scheduler }

func state(c *core.Core) map[string][]string {
	lists := map[core.State]string{
		core.Pending: "pendingTasks", core.Staging: "stagingTasks", core.Running: "activeTasks", core.Stopping: "killableTasks",
	}
	state := map[string][]string{}
	for _, list := range lists {
		state[list] = []string{}
	}
	for _, node := range c.Nodes() {
		state[lists[node.State]] = append(state[lists[node.State]], node.ID)
	}
	return state
}

func (m myriad) shutdown(w http.ResponseWriter, r *http.Request) {
	if err := m.scheduler.Teardown(r.Context()); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	}
}

func (m myriad) flexUp(w http.ResponseWriter, r *http.Request) {
	m.flex(w, r, func(c *core.Core, flex core.Flex) (string, error) {
		if flex.Force {
			return "", errors.New("force is for flexdown only: leave it out")
		}
		_, err := c.Flex(time.Now(), flex)
		return "", err
	})
}

func (m myriad) flexDown(w http.ResponseWriter, r *http.Request) {
	m.flex(w, r, func(c *core.Core, flex core.Flex) (warning string, err error) {
		flex.By = -flex.By
		change, err := c.Flex(time.Now(), flex)
		return strings.Join(change.Warnings, "\n"), err
	})
}

func (m myriad) flex(w http.ResponseWriter, r *http.Request, apply func(*core.Core, core.Flex) (warning string, refusal error)) {
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		http.Error(w, "send the body with Content-Type: application/json", http.StatusUnsupportedMediaType)
		return
	}
	var warning string
	flex, refusal := readFlex(w, r)
	if refusal == nil {
		if err := m.scheduler.Do(r.Context(), func(c *core.Core) { warning, refusal = apply(c, flex) }); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
	}
	if refusal != nil {
		http.Error(w, refusal.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.WriteHeader(http.StatusAccepted)
	fmt.Fprint(w, warning)
}

func readFlex(w http.ResponseWriter, r *http.Request) (core.Flex, error) {
	var body struct {
		Profile     string      `json:"profile"`
		Instances   json.Number `json:"instances"` // Myriad's dashboard sends a string
		Constraints []string    `json:"constraints"`
		Force       bool        `json:"force"`
	}
	decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBody))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&body); err != nil {
		return core.Flex{}, fmt.Errorf(`the body must be like {"profile": "small", "instances": 1, "constraints": ["rack LIKE a"]}: %w`, err)
	}

	count, err := body.Instances.Int64()
	flex := core.Flex{Profile: body.Profile, By: int(count), Force: body.Force}
	switch {
	case body.Profile == "":
		return flex, errors.New("profile is missing: name one of the config's profiles")
	case err != nil || count < 1 || count > maxInstances:
		return flex, fmt.Errorf("instances must be a whole number from 1 to %d", maxInstances)
	case len(body.Constraints) > 1:
		return flex, errors.New("constraints may hold only one constraint")
	case len(body.Constraints) == 1:
		constraint, err := placement.ParseConstraint(body.Constraints[0])
		flex.Constraints = placement.Constraints{constraint}
		return flex, err
	}
	return flex, nil
}
