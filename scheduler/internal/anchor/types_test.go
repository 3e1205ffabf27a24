package anchor

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/bobbin-project/bobbin/internal/model/resource"
)

func TestTheLargeNodeKeepsATypeForAWhileAfterItsLastNode(t *testing.T) {
	var types largestTypes
	now := time.Now()
	after := func(d time.Duration, wanted, shown int64) int64 {
		now = now.Add(d)
		return types.update(now, resource.Count("licence", wanted), resource.Count("licence", shown)).Get("licence")
	}
	assert.EqualValues(t, 2, after(0, 0, 2), "a new scheduler knows no node yet")
	assert.EqualValues(t, 4, after(time.Second, 4, 2))
	assert.EqualValues(t, 4, after(typesLinger-time.Second, 1, 0), "a restart of the RM changes nothing")
	assert.EqualValues(t, 1, after(time.Second, 1, 4))
	assert.EqualValues(t, 1, after(time.Second, 1, 4))
}
