package api

import "net/http"

// A browser reaches loopback and shows its certificate for any page that asks. What is here keeps
// other sites' pages from using that.

// shieldHeaders keep an answer from being run, framed, embedded or cached. The dashboard replaces some.
var shieldHeaders = map[string]string{
	"Content-Security-Policy":      "default-src 'none'; frame-ancestors 'none'",
	"Cross-Origin-Resource-Policy": "same-origin",
	"X-Content-Type-Options":       "nosniff",
	"Cache-Control":                "no-store",
}

func shield(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range shieldHeaders {
			w.Header().Set(name, value)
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
