package resource

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Memory writes so many MB as people do: 512 MB, 1.5 GB or 2 TB.
func Memory(mb int64) string {
	switch {
	case mb < 1<<10:
		return fmt.Sprint(mb, " MB")
	case mb < 1<<20:
		return decimal(float64(mb)/(1<<10)) + " GB"
	}
	return decimal(float64(mb)/(1<<20)) + " TB"
}

// exactMemory never rounds, since a container may lack a single MB.
func exactMemory(mb int64) string {
	if mb < 1<<10 || mb%256 != 0 {
		return fmt.Sprint(mb, " MB")
	}
	return strconv.FormatFloat(float64(mb)/(1<<10), 'f', -1, 64) + " GB"
}

// decimal writes a number with at most two decimals.
func decimal(n float64) string { return strconv.FormatFloat(math.Round(n*100)/100, 'f', -1, 64) }

// Plural writes so many of a thing, whose name is in the singular.
func Plural[N int | int64 | float64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return decimal(float64(n)) + " " + noun
}

// Words writes an amount for a sentence, such as "8 GB and 2 vcores". It has just the parts that
// like has, so that what there is can be read beside what is needed. The noun is "vcore" or "cpu".
func (a Amount) Words(noun string, like Amount) string {
	var parts []string
	if like.MemMB != 0 || like.IsZero() {
		parts = append(parts, exactMemory(a.MemMB))
	}
	if like.MilliCPU != 0 {
		parts = append(parts, Plural(a.CPUs(), noun))
	}
	for name := range like.Other.All() {
		parts = append(parts, fmt.Sprint(a.Other.Get(name), " ", name))
	}
	last := len(parts) - 1
	if last == 0 {
		return parts[0]
	}
	return strings.Join(parts[:last], ", ") + " and " + parts[last]
}

// ShareOf returns how much of need it covers, in the part of which it has least: 0.5 for half.
func (a Amount) ShareOf(need Amount) float64 {
	share := math.Inf(1)
	part := func(has, needs int64) {
		if needs > 0 {
			share = min(share, float64(has)/float64(needs))
		}
	}
	part(a.MemMB, need.MemMB)
	part(a.MilliCPU, need.MilliCPU)
	for name, needs := range need.Other.All() {
		part(a.Other.Get(name), needs)
	}
	return share
}
