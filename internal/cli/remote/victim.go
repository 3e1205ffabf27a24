package remote

import (
	"cmp"
	"fmt"
	"io"

	"github.com/bobbin-project/bobbin/internal/model/apiv1"
)

// printVictims lists nodes that are removed, and says what each has to lose.
func printVictims(to io.Writer, nodes []apiv1.Node) {
	for _, n := range nodes {
		loss := lossOf(n)
		fmt.Fprintf(to, "  %s%s%s\n", short(n.ID), cmp.Or(when(n.Host != "", " on "+n.Host), when(n.State == "pending", ", not launched")), when(loss != "", ": "+loss))
	}
}

// printHits lists the applications that lose whatever they still have on the nodes when those stop.
func printHits(to io.Writer, hits []apiv1.Hit) {
	if len(hits) > 0 {
		fmt.Fprintf(to, "This hits %s, unless the work there ends before the nodes stop:\n", count(len(hits), "running application"))
	}
	for _, hit := range hits {
		loss := cmp.Or(when(hit.Containers > 0, count(hit.Containers, "container")), "shuffle output and logs")
		fmt.Fprintf(to, "  %s%s: %s on %s%s\n", hit.Application, when(hit.User != "", " of "+hit.User), loss, count(hit.Nodes, "node"), when(hit.Master, ", with its ApplicationMaster"))
	}
}

// lossOf calls a node idle only if a dry run has found it so.
func lossOf(n apiv1.Node) string {
	loss := cmp.Or(n.Loss, &apiv1.Loss{})
	containers := when(n.Used != apiv1.Size{}, "containers of "+size(n.Used))
	if loss.Containers != nil && *loss.Containers > 0 {
		containers = count(*loss.Containers, "container")
	}
	return cmp.Or(words(
		containers, when(n.Masters > 0, count(n.Masters, "ApplicationMaster")),
		held("shuffle output and logs", loss.Running), held("logs", loss.Ended), loss.Unknown,
	), when(n.Loss != nil, "idle"))
}

// held says whose data of that kind a node has, if anybody's.
func held(kind string, apps apiv1.Applications) string {
	more := apps.Count - len(apps.IDs)
	return when(apps.Count > 0, kind+" of "+words(apps.IDs...)+when(more > 0, fmt.Sprintf(" and %d more", more)))
}
