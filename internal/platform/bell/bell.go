// Package bell lets goroutines tell another that there is something to look at.
package bell

// A Bell has room for one token, so that any number of rings are heard as one.
type Bell chan struct{}

// New returns one that has not rung.
func New() Bell { return make(Bell, 1) }

// Ring never blocks.
func (b Bell) Ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}
