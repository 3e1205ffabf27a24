package history

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"
	bolt "go.etcd.io/bbolt"
)

// accountingStep is the least width of the steps that a row keeps. Within one, use counts as even.
const accountingStep = 5 * time.Minute

// A row is what lists and reports need of an application. They may go through a million, so a row
// is read in place, and its texts are only valid until the next is read.
//
// It is stored as varints and texts with their lengths, in the order of the fields.
type row struct {
	key             int64   // It is zero for an application that the file does not have yet.
	started, length float64 // These are in milliseconds, as is width.
	id, user, queue []byte
	state           []byte
	// folded has its name, user and queue in lower case, to search in.
	folded []byte
	rest   decoder // It has the width of a step, their number, the consumption of each, the name, the type and the times of waiting.
}

func (a *app) row(now time.Time) []byte {
	var e encoder
	end := cmp.Or(a.Ended, now)
	e.number(float64(a.Started.UnixMilli()), float64(end.Sub(a.Started).Milliseconds()))
	e.text(a.ID, a.User, a.Queue, a.State, strings.ToLower(a.Name+"\n"+a.User+"\n"+a.Queue))
	steps, width := a.Steps, a.Width
	for ; width < accountingStep; width *= 2 {
		steps = pairs(steps)
	}
	if len(steps) <= 1 { // The total is not rounded so often.
		steps = []step{{consumption: a.Total}}
	}
	e.number(float64(width.Milliseconds()), float64(len(steps)))
	for _, s := range steps {
		e.number(s.Leased.MB, 1000*s.Leased.VCores, s.Used.MB, 1000*s.Used.VCores)
	}
	sum := a.sum()
	e.text(a.Name, a.Type)
	e.number(1000*sum.Watched, 1000*sum.Waited[0], 1000*sum.Waited[1], 1000*sum.Waited[2])
	return e
}

func (r *row) read(key int64, bytes []byte) {
	d := decoder{bytes: bytes}
	r.key, r.started, r.length = key, d.number(), d.number()
	r.id, r.user, r.queue, r.state, r.folded = d.text(), d.text(), d.text(), d.text(), d.text()
	r.rest = d
}

// steps gives take each step with its times, and returns what follows them.
func (r *row) steps(take func(from, to float64, c consumption)) decoder {
	d := r.rest
	width, count := d.number(), d.number()
	for i := 0.0; i < count; i++ {
		take(r.started+i*width, r.started+min((i+1)*width, r.length), consumption{tally{d.number(), d.number() / 1000}, tally{d.number(), d.number() / 1000}})
	}
	return d
}

func (r *row) name() string {
	d := r.steps(func(float64, float64, consumption) {})
	return string(d.text())
}

// app returns the application of a row whose details are gone. All its life is one step.
func (r *row) app() *app {
	started, length := time.UnixMilli(int64(r.started)), time.Duration(r.length)*time.Millisecond
	a := &app{ID: string(r.id), User: string(r.user), Queue: string(r.queue), State: string(r.state), Started: started, Ended: started.Add(length), Width: length}
	d := r.steps(func(_, _ float64, c consumption) { a.Total = a.Total.plus(c) })
	a.Name, a.Type = string(d.text()), string(d.text())
	a.Steps = []step{{a.Total, d.number() / 1000, [3]float64{d.number() / 1000, d.number() / 1000, d.number() / 1000}}}
	return a
}

// detailed returns the application of a stored row, with all that the file still has of it.
func (r *row) detailed(tx *bolt.Tx) (a *app, err error) {
	if packed := detailTable.in(tx).Get(keyOf(r.key)); packed != nil {
		return unpack[*app](packed)
	}
	return r.app(), nil
}

type encoder []byte

func (e *encoder) number(numbers ...float64) {
	for _, n := range numbers {
		*e = binary.AppendUvarint(*e, uint64(math.Round(max(n, 0))))
	}
}

func (e *encoder) text(texts ...string) {
	for _, text := range texts {
		*e = append(binary.AppendUvarint(*e, uint64(len(text))), text...)
	}
}

// A decoder panics at a damaged row.
type decoder struct {
	bytes []byte
	at    int
}

// varint is binary.Uvarint in a form that is inlined.
func (d *decoder) varint() (n int) {
	for shift := uint(0); ; shift += 7 {
		b := d.bytes[d.at]
		d.at++
		if n |= int(b&0x7f) << (shift & 63); b < 0x80 {
			return n
		}
	}
}

func (d *decoder) number() float64 { return float64(d.varint()) }

func (d *decoder) text() []byte {
	length := d.varint()
	d.at += length
	return d.bytes[d.at-length : d.at : len(d.bytes)]
}

// These fail only for options that are wrong.
var (
	packer = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<16))
		return e
	})
	unpacker = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil)
		return d
	})
)

func pack[T any](value T) ([]byte, error) {
	text, err := json.Marshal(value)
	return packer().EncodeAll(text, nil), err
}

func unpack[T any](packed []byte) (value T, err error) {
	text, err := unpacker().DecodeAll(packed, nil)
	if err == nil {
		err = json.Unmarshal(text, &value)
	}
	return value, err
}
