package secret

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSecretsAreHiddenWhereverTheyTurnUp(t *testing.T) {
	secrets := In(map[string]string{
		"AWS_SECRET_ACCESS_KEY": "one one",
		"A_TOKEN":               "one one more",
		"KEY_COUNT":             "1",
		"HADOOP_OPTS":           "-Dplain=kept -Djavax.net.ssl.keyStorePassword=second",
		"https_proxy":           "http://user:th@ird@proxy:3128",
	}, `run --api-token fourth --password="the fifth" 'my.secret=sixth' --port 8080`)
	assert.Equal(t, "*** *** 1 kept *** user:*** *** *** *** 8080",
		secrets.Hide("one one one one more 1 kept second user:th@ird fourth the fifth sixth 8080"))
}
