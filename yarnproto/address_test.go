package yarnproto

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin-project/bobbin/yarnproto/site"
)

const rmKey = "yarn.resourcemanager."

type settings = map[string]string

func TestAddresses(t *testing.T) {
	for name, test := range map[string]struct {
		conf settings
		want [][]string // of each RM: tracker, client, admin, web
	}{
		"defaults": {nil, [][]string{{"0.0.0.0:8031", "0.0.0.0:8032", "0.0.0.0:8033", "http://0.0.0.0:8088"}}},
		"host name and exceptions": {
			settings{rmKey + "hostname": "rm", rmKey + "address": "other:1", rmKey + "admin.address": "[::1]"},
			[][]string{{"rm:8031", "other:1", "[::1]:8033", "http://rm:8088"}},
		},
		"reference to the default host name": {
			settings{rmKey + "address": "${yarn.resourcemanager.hostname}:1"},
			[][]string{{"0.0.0.0:8031", "0.0.0.0:1", "0.0.0.0:8033", "http://0.0.0.0:8088"}},
		},
		"HTTPS": {
			settings{rmKey + "hostname": "rm", "yarn.http.policy": "HTTPS_ONLY", rmKey + "webapp.address": "rm:1"},
			[][]string{{"rm:8031", "rm:8032", "rm:8033", "https://rm:8090"}},
		},
		"HA": {
			settings{
				rmKey + "ha.enabled": "true", rmKey + "ha.rm-ids": "a, b", rmKey + "address": "ignored:1",
				rmKey + "hostname.a": "one", rmKey + "hostname.b": "two", rmKey + "webapp.address.b": "web:1",
			},
			[][]string{{"one:8031", "one:8032", "one:8033", "http://one:8088"}, {"two:8031", "two:8032", "two:8033", "http://web:1"}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			c, err := NewClient(site.New(test.conf))
			require.NoError(t, err)
			defer c.Close()
			var got [][]string
			for _, rm := range c.rms {
				got = append(got, []string{
					rm.ports[trackerService].address, rm.ports[clientService].address, rm.ports[adminService].address, rm.web.String(),
				})
			}
			assert.Equal(t, test.want, got)
		})
	}
}

func TestBadSites(t *testing.T) {
	for want, conf := range map[string]settings{
		"make it simple or kerberos":              {"hadoop.security.authentication": "token"},
		"yarn.nodemanager.principal is":           {"hadoop.security.authentication": "kerberos"},
		"ha.rm-ids is empty":                      {rmKey + "ha.enabled": "true"},
		"neither yarn.resourcemanager.hostname.a": {rmKey + "ha.enabled": "true", rmKey + "ha.rm-ids": "a"},
		`admin.address comes to "rm:port"`:        {rmKey + "admin.address": "rm:port"},
		`address comes to "${master}"`:            {rmKey + "hostname": "${master}"},
		`webapp.address comes to "http://rm:80"`:  {rmKey + "webapp.address": "http://rm:80"},
	} {
		_, err := NewClient(site.New(conf))
		assert.ErrorContains(t, err, want)
	}
}

func TestWebURLFollowsTheSite(t *testing.T) {
	const rm = "yarn.resourcemanager."
	for want, properties := range map[string]map[string]string{
		"http://localhost:8088": {},
		"http://rm:8088":        {rm + "hostname": "rm"},
		"http://web:80":         {rm + "hostname": "rm", rm + "webapp.address": "web:80"},
		"https://rm:8090":       {rm + "hostname": "rm", "yarn.http.policy": "HTTPS_ONLY"},
		"http://a:8088":         {rm + "ha.enabled": "true", rm + "ha.rm-ids": "one,two", rm + "hostname.one": "a", rm + "hostname.two": "b"},
	} {
		c, err := NewClient(site.New(properties))
		require.NoError(t, err)
		assert.Equal(t, want, c.WebURL())
		assert.NoError(t, c.Close())
	}
}
