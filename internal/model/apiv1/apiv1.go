// Package apiv1 has the bodies of /api/v1/, for the server and its clients. Their JSON is
// promised to users, and openapi.yaml describes it.
package apiv1

import "github.com/bobbin-project/bobbin/internal/model/resource"

// Error is the body of every answer from 400 up.
type Error struct {
	Message string `json:"error"`           // It is the cause.
	Field   string `json:"field,omitempty"` // It names a field of the body, the query or the path.
	Fix     string `json:"fix"`
}

func (e *Error) Error() string { return e.Message + ": " + e.Fix }

// Page is part of a list. The query's limit is its length, and after takes Next.
type Page[T any] struct {
	Items []T    `json:"items"`
	Total int    `json:"total"`          // It counts those on all pages.
	Next  string `json:"next,omitempty"` // The last page has none.
}

// Size is an amount in the units of a profile.
type Size struct {
	CPU int64 `json:"cpu"` // It counts vcores.
	Mem int64 `json:"mem"` // It counts MB.
	// Other has YARN's other resource types, by name.
	Other resource.Counts `json:"other,omitzero"`
}

// SizeOf leaves out a fraction of a vcore.
func SizeOf(a resource.Amount) Size {
	return Size{CPU: a.MilliCPU / 1000, Mem: a.MemMB, Other: a.Other}
}

// Cost is an amount as Mesos counts it.
type Cost struct {
	CPUs  float64         `json:"cpus"`
	Mem   int64           `json:"mem"`
	Other resource.Counts `json:"other,omitzero"` // Its names are YARN's.
}
