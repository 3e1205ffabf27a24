package yarnproto

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Container is one that the ResourceManager has allocated, and that has not ended.
type Container struct {
	ID               string
	Node             string // It is the node's address.
	MemoryMB, VCores int64
}

// containerJSON has its numbers as strings before Hadoop 3.5.
type containerJSON struct {
	ContainerID, AssignedNodeID  string
	AllocatedMB, AllocatedVCores jsontext.Value
}

func (c containerJSON) export() Container {
	number := func(v jsontext.Value) int64 {
		n, _ := strconv.ParseInt(strings.Trim(string(v), `"`), 10, 64) // One that is absent is 0.
		return n
	}
	return Container{c.ContainerID, c.AssignedNodeID, number(c.AllocatedMB), number(c.AllocatedVCores)}
}

// Containers returns those of an application's present attempt.
func (c *Client) Containers(ctx context.Context, appID string) ([]Container, error) {
	attempts, err := c.attempts(ctx, appID)
	if err != nil || len(attempts) == 0 {
		return nil, err
	}
	attempt := fmt.Sprintf("appattempt_%s_%06d", strings.TrimPrefix(appID, "application_"), latest(attempts).ID)
	// This answer alone has no root, and with no container it may be null.
	var found struct{ Container list[containerJSON] }
	err = c.ask(ctx, clusterPath+"apps/"+appID+"/appattempts/"+attempt+"/containers", nil, asJSON, func(a answer) error {
		if found.Container = nil; a.code != http.StatusOK {
			return a.decode("container", &found.Container)
		}
		return json.UnmarshalRead(a.body, &found, lenient)
	})
	return convert(found.Container, containerJSON.export), err
}
