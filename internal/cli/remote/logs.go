package remote

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bobbin-project/bobbin/internal/cli/client"
	"github.com/bobbin-project/bobbin/internal/model/apiv1"
)

func logsCommand() *cobra.Command {
	var follow, executor, all bool
	cmd := &cobra.Command{
		Use:               "logs NODE",
		Short:             "Show the end of a NodeManager's or a service's log",
		Long:              "Show the end of a NodeManager's or a service's log. On Kubernetes that is its\npod's log, which has the lines of Bobbin's executor too. The log of one that has\nended can be read for as long as the cluster keeps it.\n" + naming,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: firstArgument(nodeNames),
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on until Ctrl-C, or until the node is gone")
	cmd.Flags().BoolVar(&executor, "executor", false, "show the log of Bobbin's executor in its place")
	cmd.Flags().BoolVar(&all, "all", false, "begin at the start of the log")

	return connected(cmd, func(c *call, args []string) error {
		node, err := c.findLogged(args[0])
		if err != nil {
			return err
		}
		query := url.Values{"file": {"stdout"}}
		if executor {
			query.Set("file", "stderr")
		}
		if all {
			query.Set("offset", "0")
		}
		if !follow {
			_, err := c.readLog(node.ID, query)
			return err
		}
		return c.followLog(node.ID, query)
	})
}

// findLogged is like find, but falls back on the nodes that have ended, of which a host means the last.
func (c *call) findLogged(name string) (apiv1.Node, error) {
	nodes, err := c.tasks()
	if err != nil || slices.ContainsFunc(nodes, onHost(name)) || slices.ContainsFunc(nodes, withPart(name)) {
		node, errPick := pick(nodes, name)
		return node, cmp.Or(err, errPick)
	}
	ended, _ := client.List[apiv1.Node](c.ctx, c.api, "nodes", url.Values{"state": {"ended"}}) // Without them, the node is just not known.
	if there := keep(ended, onHost(name)); len(there) > 0 {
		return there[len(there)-1], nil
	}
	return pick(ended, name)
}

// errEnded stops the following of a log.
var errEnded = errors.New("the node has ended")

func (c *call) followLog(id string, query url.Values) error {
	begun := false
	err := c.follow(func(reached func()) error {
		ended, err := c.readLog(id, query)
		if err == nil {
			begun = true
			reached()
		}
		if ended {
			return errEnded
		}
		return err
	})
	if refusal, ok := errors.AsType[*apiv1.Error](err); errors.Is(err, errEnded) || ok && begun && refusal.Field == "id" {
		fmt.Fprintln(c.aside, short(id), "is gone")
		return nil
	}
	return err
}

// readLog prints up to the file's end, and leaves the query's offset there.
func (c *call) readLog(id string, query url.Values) (ended bool, err error) {
	for {
		part, err := client.Get[apiv1.Log](c.ctx, c.api, client.Route("nodes", id, "log")+"?"+query.Encode())
		if err != nil {
			return false, err
		}
		query.Set("offset", strconv.FormatInt(part.Next, 10))
		switch {
		case part.Text == "":
			return part.Ended, nil
		case c.json:
			err = json.NewEncoder(c.out).Encode(part)
		default:
			_, err = io.WriteString(c.out, strings.ReplaceAll(part.Text, "\r\n", "\n"))
		}
		if err != nil {
			return false, err
		}
	}
}
