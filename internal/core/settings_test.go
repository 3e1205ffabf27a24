package core

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAtTheLimitOfCordonsOnlyANewHostIsRefused(t *testing.T) {
	var settings Settings
	for i := range maxCordoned {
		settings.Cordoned = append(settings.Cordoned, "h"+strconv.Itoa(i))
	}
	c := New(Config{}, nil, settings)
	_, err := c.Cordon("h7")
	assert.NoError(t, err)
	_, err = c.Cordon("another")
	assert.ErrorContains(t, err, "10000 hosts are cordoned")
}
