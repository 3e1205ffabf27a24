package api

import (
	"fmt"
	"net/http"

	"github.com/bobbin-project/bobbin/internal/access"
)

// A browser reaches loopback and shows its certificate for any page that asks. What is here keeps
// other sites' pages from using that.

// shieldHeaders keep an answer from being run, framed, embedded or cached. The dashboard replaces some.
var shieldHeaders = map[string]string{
	"Content-Security-Policy":      "default-src 'none'; frame-ancestors 'none'",
	"Cross-Origin-Resource-Policy": "same-origin",
	"X-Content-Type-Options":       "nosniff",
	"Cache-Control":                "no-store",
}

// shield refuses a host name that is not the scheduler's. A token lifts that, since a page under such a name has none.
func (f *Front) shield(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range shieldHeaders {
			w.Header().Set(name, value)
		}
		if !f.Policy.IsOwnHost(r.Host) {
			if caller, err := f.Policy.Identify(r); err != nil || caller.Proof != access.ByToken {
				fail(w, r, refuse(http.StatusForbidden, "", fmt.Sprintf("this scheduler does not go by the name %.260q", r.Host), "add the name to restApiHostNames, or use the address or a valid token"))
				return
			}
		}
		next.ServeHTTP(w, r)
	})
}

// fromAnotherOrigin holds reads to net/http's rule for changes, since a page could use up the streams.
func fromAnotherOrigin(r *http.Request) bool {
	change := *r
	change.Method = http.MethodPost
	return new(http.CrossOriginProtection).Check(&change) != nil
}
