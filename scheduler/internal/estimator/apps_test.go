package estimator

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/yarnproto"
)

type listedApp struct {
	ID                string `json:"id"`
	Queue             string `json:"queue"`
	State             string `json:"state"`
	RunningContainers int    `json:"runningContainers"`
}

// queuedRM has 200 applications in the queues q0 to q19. Like Hadoop 3.3, it knows a queue only by the name that an application has given.
type queuedRM struct {
	*testing.T
	watched applications
	loads   loads

	mu    sync.Mutex
	apps  []listedApp
	asked []string
}

func newQueuedRM(t *testing.T) *queuedRM {
	rm := &queuedRM{T: t, loads: loads{}}
	for i := range 200 {
		rm.apps = append(rm.apps, listedApp{fmt.Sprint("app", i), fmt.Sprint("q", i%20), "RUNNING", 1})
		rm.loads[fmt.Sprint("root.q", i%20)] = yarnproto.Load{}
	}
	server := httptest.NewServer(rm)
	t.Cleanup(server.Close)
	rm.watched.watcher = clientOf(t, server).WatchApps()
	require.Equal(t, []string{"all"}, rm.renew(func() {}))
	return rm
}

func (rm *queuedRM) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	rm.mu.Lock()
	defer rm.mu.Unlock()
	queue, apps := "all", slices.Clone(rm.apps)
	if r.URL.Query().Has("queue") {
		queue = r.FormValue("queue")
		apps = slices.DeleteFunc(apps, func(app listedApp) bool { return app.Queue != queue })
	}
	rm.asked = append(rm.asked, queue)
	assert.NoError(rm, json.NewEncoder(w).Encode(map[string]any{"apps": map[string]any{"app": apps}}))
}

// renew makes a change, requires that the list follows it, and returns what was read for that.
func (rm *queuedRM) renew(change func()) []string {
	rm.mu.Lock()
	rm.asked = nil
	change()
	rm.mu.Unlock()
	rm.watched.wholeAt = time.Now().Add(time.Hour) // No reading is to be due by its age.
	require.NoError(rm, rm.watched.renew(rm.Context(), maps.Clone(rm.loads)))

	rm.mu.Lock()
	defer rm.mu.Unlock()
	var known []listedApp
	for _, app := range rm.watched.list() {
		known = append(known, listedApp{app.ID, app.Queue, app.State, app.Containers})
	}
	require.ElementsMatch(rm, rm.apps, known)
	return rm.asked
}

func TestOnlyTheQueuesThatHaveChangedAreRead(t *testing.T) {
	rm := newQueuedRM(t)
	assert.Empty(t, rm.renew(func() {}))
	assert.Equal(t, []string{"q3"}, rm.renew(func() {
		rm.apps[3].RunningContainers, rm.loads["root.q3"] = 2, yarnproto.Load{ContainersAllocated: 1}
	}))
	assert.Equal(t, []string{"q4"}, rm.renew(func() {
		rm.apps[4], rm.loads["root.q4"] = listedApp{"new", "q4", "RUNNING", 1}, yarnproto.Load{AppsSubmitted: 1}
	}), "one has ended, and one is new")
	assert.ElementsMatch(t, []string{"q5", "q6"}, rm.renew(func() {
		rm.apps[5].Queue, rm.loads["root.q5"], rm.loads["root.q6"] = "q6", yarnproto.Load{AppsRunning: 9}, yarnproto.Load{AppsRunning: 11}
	}), "one has moved")
	assert.Equal(t, []string{"all"}, rm.renew(func() {
		for i := range 8 {
			rm.loads[fmt.Sprint("root.q", i)] = yarnproto.Load{ContainersPending: 1}
		}
	}), "so many that the whole is cheaper")
}

func TestAnApplicationThatNamesItsQueueAnotherWayIsFound(t *testing.T) {
	rm := newQueuedRM(t)
	assert.Equal(t, []string{"q1", "all"}, rm.renew(func() {
		rm.apps, rm.loads["root.q1"] = append(rm.apps, listedApp{"new", "root.q1", "RUNNING", 1}), yarnproto.Load{AppsSubmitted: 1}
	}))
	assert.Equal(t, []string{"all"}, rm.renew(func() {
		rm.apps[200].RunningContainers, rm.loads["root.q1"] = 2, yarnproto.Load{AppsSubmitted: 1, ContainersAllocated: 1}
	}))
}

func TestAnAMThatIsNotPlacedYetIsReadAgain(t *testing.T) {
	rm := newQueuedRM(t)
	rm.renew(func() { rm.apps[7].State, rm.loads["root.q7"] = "ACCEPTED", yarnproto.Load{ContainersAllocated: 1} })
	assert.Equal(t, []string{"q7"}, rm.renew(func() { rm.apps[7].State = "RUNNING" }))
	assert.Empty(t, rm.renew(func() {}))
}
