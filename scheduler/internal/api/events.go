package api

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sort"
	"strconv"
	"sync"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/bobbin-project/bobbin/internal/model/apiv1"
)

const (
	keptEvents = 5000
	maxStreams = 256
	// longestEvent is in characters. A message may quote what a server or a job has said.
	longestEvent = 4000
	// streamPulse is how often a quiet stream sends a comment, so that no proxy closes it.
	streamPulse = 15 * time.Second
)

// Journal keeps the newest lines of a log as events. It is safe for concurrent use.
type Journal struct {
	mu      sync.Mutex
	events  []apiv1.Event // It is only ever appended to, so that a reader may keep a part.
	changed chan struct{}
}

// NewJournal returns an empty one.
func NewJournal() *Journal { return &Journal{changed: make(chan struct{})} }

func (j *Journal) add(line *logrus.Entry) {
	j.mu.Lock()
	defer j.mu.Unlock()
	// IDs follow the clock, so that a client can go on with its last at the next scheduler.
	id := max(lastID(j.events)+1, line.Time.UnixMicro())
	event := apiv1.Event{ID: id, Time: line.Time, Level: line.Level.String(), Message: fmt.Sprintf("%.*s", longestEvent, line.Message)}
	j.events = append(j.events[max(len(j.events)+1-keptEvents, 0):], event)
	close(j.changed)
	j.changed = make(chan struct{})
}

// watch returns the events, and a channel that the next one closes.
func (j *Journal) watch() (events []apiv1.Event, changed <-chan struct{}) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clip(j.events), j.changed
}

// All returns the events, the oldest first. The caller must not change them.
func (j *Journal) All() []apiv1.Event {
	events, _ := j.watch()
	return events
}

func lastID(events []apiv1.Event) int64 {
	if len(events) == 0 {
		return 0
	}
	return events[len(events)-1].ID
}

func after(id int64, events []apiv1.Event) []apiv1.Event {
	return events[sort.Search(len(events), func(i int) bool { return events[i].ID > id }):]
}

// Tee returns a log that writes to the journal and to next. It puts no hook on next, which others may use too.
func (j *Journal) Tee(next logrus.FieldLogger) logrus.FieldLogger {
	log := logrus.New()
	log.SetOutput(io.Discard)
	log.SetLevel(logrus.DebugLevel)
	log.AddHook(tee{j, next})
	return log
}

type tee struct {
	journal *Journal
	next    logrus.FieldLogger
}

func (tee) Levels() []logrus.Level { return logrus.AllLevels }

func (t tee) Fire(line *logrus.Entry) error {
	t.next.WithFields(line.Data).Log(line.Level, line.Message)
	if line.Level <= logrus.InfoLevel {
		t.journal.add(line)
	}
	return nil
}

// withPast puts the history's events before those of the journal that it lacks.
func (a *API) withPast(recent []apiv1.Event) []apiv1.Event {
	past, _ := a.recorder.File().Events() // The events matter most when something is broken, so the journal's do without.
	return append(past, after(lastID(past), recent)...)
}

func (a *API) events(r *http.Request) (apiv1.Page[apiv1.Event], error) {
	return paginate(r, longestPage, a.withPast(a.journal.All()), func(e apiv1.Event) int64 { return e.ID })
}

// stream sends the events after Last-Event-ID or, without that, those that are yet to come.
func (a *API) stream(w http.ResponseWriter, r *http.Request) {
	events, changed := a.journal.watch()
	sent := lastID(events)
	if text := r.Header.Get("Last-Event-ID"); text != "" {
		id, err := strconv.ParseInt(text, 10, 64)
		if err != nil || id < 0 {
			fail(w, r, invalid("Last-Event-ID", fmt.Sprintf("Last-Event-ID is %.80q", text), "give an event's ID, or 0 for all that are kept"))
			return
		}
		events = a.withPast(events)
		sent = min(lastID(events), id) // Another scheduler's clock may be ahead.
	}
	select {
	case a.streams <- struct{}{}:
		defer func() { <-a.streams }()
	default:
		fail(w, r, refuse(http.StatusServiceUnavailable, "", fmt.Sprintf("the API has reached its limit of %d event streams", maxStreams), "close some, or poll the list of events"))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no") // Otherwise nginx would buffer the stream.

	for client := http.NewResponseController(w); r.Method != http.MethodHead && passOf(r).holds(); events, changed = a.journal.watch() {
		for _, event := range after(sent, events) {
			data, _ := json.Marshal(event) // Numbers, strings and the present time always encode.
			fmt.Fprintf(w, "id: %d\ndata: %s\n\n", event.ID, data)
			sent = event.ID
		}
		if client.Flush() != nil {
			return
		}
		select {
		case <-changed:
		case <-time.After(streamPulse):
			fmt.Fprint(w, ":\n\n")
		case <-r.Context().Done():
			return
		case <-a.over:
			return
		}
	}
}
