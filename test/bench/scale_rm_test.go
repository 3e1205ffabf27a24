package bench

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
)

// The simulated RM's answers have the many fields that Bobbin ignores too, since
// reading past those is most of what a look costs.
const (
	simResourceJSON = `{"memory":%[1]d,"vCores":%[2]d,"resourceInformations":{"resourceInformation":[` +
		`{"attributes":{},"maximumAllocation":9223372036854775807,"minimumAllocation":0,"name":"memory-mb","resourceType":"COUNTABLE","units":"Mi","value":%[1]d},` +
		`{"attributes":{},"maximumAllocation":9223372036854775807,"minimumAllocation":0,"name":"vcores","resourceType":"COUNTABLE","units":"","value":%[2]d}]}}`
	simAppJSON = `{"id":"application_1700000000000_%04[1]d","user":"bench","name":"steady load","queue":"root.default","state":"RUNNING","finalStatus":"UNDEFINED",` +
		`"progress":50.0,"trackingUI":"ApplicationMaster","trackingUrl":"http://rm.invalid:8088/proxy/application_1700000000000_%04[1]d/","diagnostics":"",` +
		`"clusterId":1700000000000,"applicationType":"MAPREDUCE","applicationTags":"","priority":0,"startedTime":1700000000000,"launchTime":1700000000000,` +
		`"finishedTime":0,"elapsedTime":60000,"amContainerLogs":"http://%[2]s:31001/node/containerlogs/container_1700000000000_%04[1]d_01_000001/bench",` +
		`"amHostHttpAddress":"%[2]s:31001","amRPCAddress":"%[2]s:40000","masterNodeId":%[3]q,"allocatedMB":%d,"allocatedVCores":%[5]d,"reservedMB":0,` +
		`"reservedVCores":0,"runningContainers":%[5]d,"memorySeconds":1000000,"vcoreSeconds":1000,"queueUsagePercentage":0.1,"clusterUsagePercentage":0.1,` +
		`"preemptedResourceMB":0,"preemptedResourceVCores":0,"numNonAMContainerPreempted":0,"numAMContainerPreempted":0,"preemptedMemorySeconds":0,` +
		`"preemptedVcoreSeconds":0,"logAggregationStatus":"DISABLED","unmanagedApplication":false,"amNodeLabelExpression":"","resourceRequests":[%s]}`
	simRequestJSON = `{"priority":20,"allocationRequestId":-1,"resourceName":"*","capability":%s,"numContainers":%d,"relaxLocality":true,"nodeLabelExpression":"",` +
		`"executionTypeRequest":{"executionType":"GUARANTEED","enforceExecutionType":false}}`
)

// simRM serves the ResourceManager's REST API, as far as the scheduler reads demand from it.
func simRM(c *simCluster) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /ws/v1/cluster/metrics", func(w http.ResponseWriter, _ *http.Request) {
		c.Lock()
		defer c.Unlock()
		fmt.Fprintf(w, `{"clusterMetrics":{"appsRunning":%d,"containersAllocated":%d,"containersPending":%d}}`, len(c.apps), len(c.running), len(c.pending))
	})
	mux.HandleFunc("GET /ws/v1/cluster/apps", func(w http.ResponseWriter, r *http.Request) {
		var apps []simApp
		if strings.Contains(r.FormValue("states"), "RUNNING") { // None ever ends.
			apps = simSnapshot(c, &c.apps)
		}
		writeSimList(w, "app", len(apps), func(w io.Writer, i int) {
			app, home, request := apps[i], c.agents[i], ""
			if app.pending > 0 {
				request = fmt.Sprintf(simRequestJSON, simResource(1), app.pending)
			}
			fmt.Fprintf(w, simAppJSON, i+1, home.host, home.address(), simMB(app.containers), app.containers, request)
		})
	})
	return mux
}

// simSnapshot copies the items as they are at one moment.
func simSnapshot[T simAgent | simApp](lock sync.Locker, items *[]*T) (copies []T) {
	lock.Lock()
	defer lock.Unlock()
	for _, item := range *items {
		copies = append(copies, *item)
	}
	return copies
}

func writeSimList(to io.Writer, kind string, count int, item func(w io.Writer, i int)) {
	w := bufio.NewWriterSize(to, 1<<16)
	defer w.Flush()
	fmt.Fprintf(w, `{"%[1]ss":{"%[1]s":[`, kind)
	for i := range count {
		if i > 0 {
			fmt.Fprint(w, ",")
		}
		item(w, i)
	}
	fmt.Fprint(w, "]}}")
}

func simMB(containers int) int64 { return int64(containers) * simContainerSize.MemMB }

func simResource(containers int) string {
	return fmt.Sprintf(simResourceJSON, simMB(containers), containers)
}
