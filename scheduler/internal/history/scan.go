package history

import (
	"cmp"
	"runtime"
	"sync"
	"time"

	bolt "go.etcd.io/bbolt"
)

// A visitor gets an application's row, and the application itself if the file lacks it. It reports whether it wants more.
type visitor func(tx *bolt.Tx, r *row, live *app) (more bool)

// usualParts is into how many parts a scan is divided. They run at once.
func usualParts() int { return min(runtime.GOMAXPROCS(0), 4) }

// scan visits all applications that may have run since that time. Before any, it calls begin for each part, in the order of a list.
func (v *View) scan(since time.Time, parts int, begin func() visitor) error {
	first := max(since.UnixMicro(), 0)
	if len(v.spans) > 0 {
		first = max(first, min(v.spans[0].From.UnixMicro(), v.lastRow))
	}
	visitors, failures, width := make([]visitor, parts), make([]error, parts), max(v.lastRow-first, 0)/int64(parts)+1
	for i := range visitors {
		visitors[i] = begin()
	}
	var running sync.WaitGroup
	for i, visit := range visitors {
		last := v.lastRow - int64(i)*width
		from := last - width + 1
		if i == parts-1 {
			from = since.UnixMicro()
		}
		running.Go(func() {
			failures[i] = v.file.view(func(tx *bolt.Tx) error {
				if i > 0 || v.visitLive(tx, visit) {
					scanRows(tx, from, last, func(r *row) bool { return visit(tx, r, nil) })
				}
				return nil
			})
		})
	}
	running.Wait()
	return cmp.Or(failures...)
}

func (v *View) visitLive(tx *bolt.Tx, visit visitor) (more bool) {
	for _, a := range v.live {
		var r row
		if r.read(0, a.row(v.now)); !visit(tx, &r, a) {
			return false
		}
	}
	return true
}

// scanRows gives visit the rows from one key to another, the last first, until it returns false.
func scanRows(tx *bolt.Tx, first, last int64, visit func(*row) (more bool)) {
	cursor := rowTable.in(tx).Cursor()
	start := cursor.Prev
	if next, _ := cursor.Seek(keyOf(last + 1)); next == nil {
		start = cursor.Last
	}
	key, value := start()
	var r row
	for batch := make([]entry, 0, 64); key != nil; {
		for batch = batch[:0]; key != nil && len(batch) < cap(batch); key, value = cursor.Prev() {
			batch = append(batch, entry{key, value})
		}
		warm(batch)
		for _, e := range batch {
			if r.read(microsOf(e.key), e.value); r.key < first || !visit(&r) {
				return
			}
		}
	}
}

type entry struct{ key, value []byte }

// warm has the processor fetch the entries together. One by one, a scan would spend half its time waiting for memory.
//
//go:noinline
func warm(batch []entry) (sum byte) {
	const cacheLine = 64
	for _, e := range batch {
		for i := 0; i < len(e.value); i += cacheLine {
			sum += e.value[i]
		}
	}
	return sum
}
