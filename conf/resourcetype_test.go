package conf

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyAScalarOfItsOwnCanBeLeased(t *testing.T) {
	for name, want := range map[string]string{
		"yarn.io/gpu": "gpus: 1", "GPUs": "gpus: 1", "memory-mb": "always leased", "disk": "another name",
		"a=b": "not the name", "9": "not the name", "a/b/c": "not the name", strings.Repeat("a", 65): "not the name",
	} {
		_, err := leasedType(name)
		assert.ErrorContains(t, err, want, name)
	}
}

func TestGPUsAreGrantedOnceAProfileHasAny(t *testing.T) {
	c := &Config{LeasedTypes: []string{"seat", "licence", "seat"}, Profiles: map[string]Profile{"zero": {}}}
	assert.Equal(t, []string{"licence", "seat"}, c.GrantedTypes())
	c.Profiles["cuda"] = Profile{GPUs: 1}
	assert.Equal(t, []string{"licence", "seat", "yarn.io/gpu"}, c.GrantedTypes())
	assert.Nil(t, new(Config).GrantedTypes())
}
