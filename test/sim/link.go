package sim

import "time"

// link is one direction of a connection: in order, late at times, and lossy only when cut.
// Messages on different links pass each other.
type link struct {
	w *world
	// lateness, unless it is nil, says when the next message arrives.
	lateness func() time.Time
	messages []message
}

type message struct {
	at     time.Time
	arrive func()
}

func (l *link) send(arrive func()) {
	at := l.w.now
	if l.lateness != nil {
		at = l.lateness()
	} else if l.w.mishap(12) {
		at = l.w.within(2 * time.Second)
	}
	l.messages = append(l.messages, message{at, arrive})
}

func (l *link) ready() bool { return len(l.messages) > 0 && l.w.due(l.messages[0].at) }

func (l *link) deliver() {
	for l.ready() {
		next := l.messages[0]
		l.messages = l.messages[1:]
		next.arrive()
	}
}

func (l *link) cut() { l.messages = nil }
