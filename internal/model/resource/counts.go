package resource

import (
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"unique"
)

// GPU is YARN's name for its type of GPUs.
const GPU = "yarn.io/gpu"

// Counts has a whole number for each of YARN's resource types besides memory and vcores, by
// the type's name and in the type's unit. A type that it does not name counts as zero.
//
// It is a list in the order of the names, of which the runtime keeps a single copy. So it is one
// word that can be compared with ==, and a site without such types pays only for a test for nil.
type Counts struct{ first unique.Handle[count] }

type count struct {
	name string
	n    int64 // It is never zero.
	rest Counts
}

// CountsOf converts a map, which may be nil.
func CountsOf(byName map[string]int64) (c Counts) {
	for name, n := range byName {
		c = c.Add(Count(name, n))
	}
	return c
}

// Count returns n of one type.
func Count(name string, n int64) Counts { return Counts{}.prepend(name, n) }

// Each returns n of each of the types.
func Each(names []string, n int64) (c Counts) {
	for _, name := range names {
		c = c.Max(Count(name, n))
	}
	return c
}

func (c Counts) prepend(name string, n int64) Counts {
	if n == 0 {
		return c
	}
	return Counts{unique.Make(count{name, n, c})}
}

// IsZero reports whether there is none of any type.
func (c Counts) IsZero() bool { return c == Counts{} }

// All yields the types whose numbers are not zero, by name.
func (c Counts) All() iter.Seq2[string, int64] {
	return func(yield func(string, int64) bool) {
		for rest := c; !rest.IsZero(); {
			first := rest.first.Value()
			if rest = first.rest; !yield(first.name, first.n) {
				return
			}
		}
	}
}

// Get returns the number of one type.
func (c Counts) Get(name string) int64 {
	for other, n := range c.All() {
		if other == name {
			return n
		}
	}
	return 0
}

// pop takes the first type that either has off both. They must not both be zero.
func pop(c, d *Counts) (name string, inC, inD int64) {
	var x, y count
	if !c.IsZero() {
		x = c.first.Value()
	}
	if !d.IsZero() {
		y = d.first.Value()
	}
	if x.n != 0 && (y.n == 0 || x.name <= y.name) {
		name, inC, *c = x.name, x.n, x.rest
	}
	if y.n != 0 && (x.n == 0 || y.name <= x.name) {
		name, inD, *d = y.name, y.n, y.rest
	}
	return name, inC, inD
}

// merge applies f to each type that either has.
func merge(c, d Counts, f func(x, y int64) int64) Counts {
	if c.IsZero() && d.IsZero() {
		return c
	}
	name, x, y := pop(&c, &d)
	return merge(c, d, f).prepend(name, f(x, y))
}

func sum(x, y int64) int64        { return x + y }
func difference(x, y int64) int64 { return x - y }
func smaller(x, y int64) int64    { return min(x, y) }
func larger(x, y int64) int64     { return max(x, y) }

// Add returns c + d.
func (c Counts) Add(d Counts) Counts {
	if d == (Counts{}) {
		return c
	}
	return merge(c, d, sum)
}

// Sub returns c - d, which may be negative.
func (c Counts) Sub(d Counts) Counts {
	if d == (Counts{}) {
		return c
	}
	return merge(c, d, difference)
}

// Min returns the smaller number of each type.
func (c Counts) Min(d Counts) Counts {
	if c == d {
		return c
	}
	return merge(c, d, smaller)
}

// Max returns the larger number of each type.
func (c Counts) Max(d Counts) Counts {
	if c == d {
		return c
	}
	return merge(c, d, larger)
}

// Covers reports whether d fits into c.
func (c Counts) Covers(d Counts) bool { return c == d || covers(c, d) }

func covers(c, d Counts) bool {
	for c != d {
		if _, x, y := pop(&c, &d); x < y {
			return false
		}
	}
	return true
}

// Only leaves out the types that are not named.
func (c Counts) Only(names []string) Counts {
	if c.IsZero() {
		return c
	}
	first := c.first.Value()
	if !slices.Contains(names, first.name) {
		return first.rest.Only(names)
	}
	return first.rest.Only(names).prepend(first.name, first.n)
}

// Without leaves out the types that are named.
func (c Counts) Without(names []string) Counts { return c.Sub(c.Only(names)) }

// String returns a text such as "licence=2 yarn.io/gpu=1".
func (c Counts) String() string {
	var words []string
	for name, n := range c.All() {
		words = append(words, fmt.Sprintf("%s=%d", name, n))
	}
	return strings.Join(words, " ")
}

// MarshalJSON writes an object with a member for each type.
func (c Counts) MarshalJSON() ([]byte, error) { return json.Marshal(maps.Collect(c.All())) }

// UnmarshalJSON is the reverse of MarshalJSON.
func (c *Counts) UnmarshalJSON(encoded []byte) error {
	var byName map[string]int64
	err := json.Unmarshal(encoded, &byName)
	*c = CountsOf(byName)
	return err
}
