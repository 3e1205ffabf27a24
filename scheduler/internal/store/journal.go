package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/bobbin-project/bobbin/internal/core"
)

// A snapshot is due when the changes since the last one outweigh it, so that snapshots
// add a constant share to the cost of each write.
const (
	entryWeight = 32 << 10 // So many bytes take as long to read as one more entry.
	minWeight   = 32 * entryWeight
)

// A medium keeps a journal's entries, and the name of the one holder who may write them.
type medium interface {
	// holder returns the zero holder if nobody has ever claimed the medium.
	holder(ctx context.Context) (holder, error)
	// claim changes the holder's name, and fails if it is not from.
	claim(ctx context.Context, from, to string) error
	// serial makes one attempt at Store.Serial.
	serial(ctx context.Context) (string, error)

	// The rest take the holder's name. Those that write fail if it is no longer that.
	pulse(ctx context.Context, holder string) error
	list(ctx context.Context, holder string) ([]string, error)
	read(ctx context.Context, holder, name string) ([]byte, error)
	// write makes an entry appear whole and durable, or not at all. It may be repeated.
	write(ctx context.Context, holder, name string, data []byte) error
	remove(ctx context.Context, holder string, names []string) error

	close()
}

// journal is a store on a medium that many machines can reach.
type journal struct {
	medium    medium
	where     string
	election  string
	name      string // It is this process's name as a holder.
	claimed   bool   // It has claimed the journal, or has tried to.
	maxWeight int    // A snapshot is due after changes of this weight, however large the last one was.
	decoder   decoder
	sweeps    sync.WaitGroup
	sweeping  sync.Mutex // Two sweeps at once would trip over each other.

	last                   int64 // It is the number of the last entry.
	snapshotSize, weighing int   // These are the last snapshot's bytes, and the weight of the changes since.
	frameworkID            string
	settings               core.Settings
	nodes                  map[string]core.Node // It is nil while the store is fresh.
}

func newJournal(m medium, where, election string) *journal {
	return &journal{medium: m, where: where, election: election, maxWeight: math.MaxInt, name: cmp.Or(election, "alone") + "-" + rand.Text()}
}

// rewind forgets what an earlier attempt has read. The store may have been replaced since.
func (j *journal) rewind() {
	j.last, j.snapshotSize, j.weighing = 0, 0, 0
	j.decoder = decoder{}
	j.play(Change{Clear: true})
}

func (j *journal) read(ctx context.Context) (State, error) {
	j.rewind()
	h, err := j.medium.holder(ctx)
	if err == nil {
		err = j.catchUp(ctx, h.name)
	}
	return j.state(), err
}

func (j *journal) serial(ctx context.Context) (string, error) { return j.medium.serial(ctx) }

// catchUp reads the entries after the last one that it knows.
func (j *journal) catchUp(ctx context.Context, holder string) error {
	if holder == "" {
		return nil
	}
	names, err := j.medium.list(ctx, holder)
	if err != nil {
		return err
	}
	slices.Sort(names)
	var unread []string
	for _, name := range names {
		switch number, kind := parseName(name); {
		case number <= j.last:
		case kind == snapshotKind:
			unread = []string{name}
		case kind == changeKind:
			unread = append(unread, name)
		}
	}
	for _, name := range unread {
		data, err := j.medium.read(ctx, holder, name)
		if err != nil {
			return err
		}
		change, err := j.decoder.entry(j.where, name, data)
		if err != nil {
			return err
		}
		number, kind := parseName(name)
		if kind == snapshotKind {
			j.play(Change{Clear: true})
		} else if j.last == 0 || number != j.last+1 {
			return damaged(j.where, fmt.Errorf("the entry before %s is missing", name))
		}
		j.play(change)
		j.advance(number, kind, len(data))
	}
	return nil
}

func (j *journal) apply(ctx context.Context, change Change) error {
	j.play(change)
	number, kind := j.last+1, changeKind
	switch {
	case change.Clear:
		kind = snapshotKind
	case j.last == 0 || j.weighing >= min(max(j.snapshotSize, minWeight), j.maxWeight):
		state := j.state()
		kind, change = snapshotKind, Change{FrameworkID: &state.FrameworkID, Save: state.Nodes, Settings: &state.Settings}
	}
	data, err := encodeEntry(change)
	if err != nil {
		return final{err}
	}
	if err := j.medium.write(ctx, j.name, entryName(number, kind), data); err != nil {
		return j.explain(ctx, err)
	}
	if j.advance(number, kind, len(data)); kind == snapshotKind {
		j.sweeps.Go(func() { _ = j.sweep(ctx, number) }) // The next one gets what this one leaves.
	}
	return nil
}

// sweep removes all that is older than a snapshot.
func (j *journal) sweep(ctx context.Context, snapshot int64) error {
	j.sweeping.Lock()
	defer j.sweeping.Unlock()
	names, err := j.medium.list(ctx, j.name)
	return errors.Join(err, j.medium.remove(ctx, j.name, slices.DeleteFunc(names, func(name string) bool {
		number, _ := parseName(name)
		return number == 0 || number >= snapshot
	})))
}

func (j *journal) advance(number int64, kind string, size int) {
	if j.last = number; kind == snapshotKind {
		j.snapshotSize, j.weighing = size, 0
	} else {
		j.weighing += size + entryWeight
	}
}

// play makes a change in memory.
func (j *journal) play(change Change) {
	if change.Clear {
		j.frameworkID, j.nodes, j.settings = "", nil, core.Settings{}
		return
	}
	if j.nodes == nil {
		j.nodes = map[string]core.Node{}
	}
	if change.FrameworkID != nil {
		j.frameworkID = *change.FrameworkID
	}
	if change.Settings != nil {
		j.settings = *change.Settings
	}
	for _, node := range change.Save {
		j.nodes[node.ID] = node
	}
	for _, id := range change.Forget {
		delete(j.nodes, id)
	}
}

func (j *journal) state() State {
	nodes := slices.SortedFunc(maps.Values(j.nodes), func(a, b core.Node) int { return cmp.Compare(a.ID, b.ID) })
	return State{Fresh: j.nodes == nil, FrameworkID: j.frameworkID, Nodes: nodes, Settings: j.settings}
}
