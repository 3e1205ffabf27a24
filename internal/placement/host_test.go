package placement

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestHostIsKnownWithOrWithoutItsDomain(t *testing.T) {
	for names, want := range map[[2]string]bool{
		{"h1", "H1"}:                     true,
		{"h1.example.org", "h1"}:         true,
		{"h1", "h12.example.org"}:        false,
		{"h1.a.example", "h1.b.example"}: false,
		{"10", "10.0.0.1"}:               false,
	} {
		assert.Equal(t, want, Host{Name: names[0]}.Is(Host{Name: names[1]}), "%v", names)

		set := Hosts{}
		set.Add(Host{Name: names[0]})
		assert.Equal(t, want, set.Has(Host{Name: names[1]}), "%v", names)
	}
}
