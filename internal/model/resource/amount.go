// Package resource is the arithmetic of cpus, memory and ports. All its types are values, which
// no method changes.
package resource

import (
	"fmt"
	"math"
	"strings"
)

// Amount is so many cpus, so much memory, and so much of other types. Mesos rounds scalars
// to three decimals, so whole thousandths of a cpu keep every sum exact.
type Amount struct {
	MilliCPU int64  `json:"milliCPU"`
	MemMB    int64  `json:"memMB"`
	Other    Counts `json:"other,omitzero"`
}

// Of returns an Amount, with cpus rounded as Mesos rounds them.
func Of(cpus float64, memMB int64) Amount {
	return Amount{MilliCPU: int64(math.Round(cpus * 1000)), MemMB: memMB}
}

// CPUs returns the cpus as Mesos counts them.
func (a Amount) CPUs() float64 { return float64(a.MilliCPU) / 1000 }

// Add returns a + b.
func (a Amount) Add(b Amount) Amount {
	return Amount{a.MilliCPU + b.MilliCPU, a.MemMB + b.MemMB, a.Other.Add(b.Other)}
}

// Sub returns a - b, which may be negative.
func (a Amount) Sub(b Amount) Amount {
	return Amount{a.MilliCPU - b.MilliCPU, a.MemMB - b.MemMB, a.Other.Sub(b.Other)}
}

// Times returns n times a.
func (a Amount) Times(n int64) Amount {
	return Amount{a.MilliCPU * n, a.MemMB * n, merge(a.Other, Counts{}, func(x, _ int64) int64 { return x * n })}
}

// Beyond returns what a has more than b: a - b, but never below zero.
func (a Amount) Beyond(b Amount) Amount {
	return Amount{max(a.MilliCPU, b.MilliCPU) - b.MilliCPU, max(a.MemMB, b.MemMB) - b.MemMB, a.Other.Max(b.Other).Sub(b.Other)}
}

// Min returns the smaller of each part.
func (a Amount) Min(b Amount) Amount {
	return Amount{min(a.MilliCPU, b.MilliCPU), min(a.MemMB, b.MemMB), a.Other.Min(b.Other)}
}

// Max returns the larger of each part.
func (a Amount) Max(b Amount) Amount {
	return Amount{max(a.MilliCPU, b.MilliCPU), max(a.MemMB, b.MemMB), a.Other.Max(b.Other)}
}

// Covers reports whether b fits into a.
func (a Amount) Covers(b Amount) bool {
	return a.MilliCPU >= b.MilliCPU && a.MemMB >= b.MemMB && a.Other.Covers(b.Other)
}

// Basic returns the cpus and the memory alone.
func (a Amount) Basic() Amount { return Amount{MilliCPU: a.MilliCPU, MemMB: a.MemMB} }

// Parts splits a into its cpus with its memory, and each of its other types. No part is zero.
func (a Amount) Parts() (parts []Amount) {
	if !a.Basic().IsZero() {
		parts = append(parts, a.Basic())
	}
	for name, n := range a.Other.All() {
		parts = append(parts, Amount{Other: Count(name, n)})
	}
	return parts
}

// With returns a with those counts in place of its own.
func (a Amount) With(other Counts) Amount { return Amount{a.MilliCPU, a.MemMB, other} }

// IsZero reports whether a is nothing at all.
func (a Amount) IsZero() bool { return a == Amount{} }

func (a Amount) String() string {
	return strings.TrimSpace(fmt.Sprintf("cpus=%v mem=%d %v", a.CPUs(), a.MemMB, a.Other))
}
