package api

import (
	"context"
	"fmt"
	"net/http"

	"github.com/bobbin-project/bobbin/internal/access"
	"github.com/bobbin-project/bobbin/internal/apiv1"
)

// pass goes with a request that the guard has let in.
type pass struct {
	access.Caller
	holds func() bool // false once its token is withdrawn
}

type passKey struct{}

func withPass(r *http.Request, p pass) *http.Request {
	return r.WithContext(context.WithValue(r.Context(), passKey{}, p))
}

func passOf(r *http.Request) pass { return r.Context().Value(passKey{}).(pass) }

// guard lets in callers of that role, but only operators with a method that may change something.
func (f *Front) guard(least access.Role, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		needed := least
		if !onlyReads(r) {
			needed = access.Operator
		}
		caller, err := f.admit(r, needed)
		if err != nil {
			if err.status == http.StatusUnauthorized {
				w.Header().Set("WWW-Authenticate", "Bearer")
			}
			fail(w, r, err)
			return
		}
		holds := func() bool { _, err := f.admit(r, needed); return err == nil }
		next(w, withPass(r, pass{caller, holds}))
	}
}

// unguarded lets anyone in, as nobody.
func unguarded(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		next(w, withPass(r, pass{Caller: access.Caller{Name: "a probe"}}))
	}
}

func onlyReads(r *http.Request) bool {
	return r.Method == http.MethodGet || r.Method == http.MethodHead
}

func (f *Front) admit(r *http.Request, needed access.Role) (access.Caller, *failure) {
	const tokenFix = `send "Authorization: Bearer TOKEN", with a token from the scheduler's restApiTokenFile`
	caller, err := f.Policy.Identify(r)
	switch {
	case fromAnotherOrigin(r):
		return caller, refuse(http.StatusForbidden, "", "the request comes from a page of another site", "use the dashboard, and have any proxy pass the Host header on")
	case err != nil:
		return caller, refuse(http.StatusUnauthorized, "", err.Error(), tokenFix)
	case caller.Role >= needed && caller.Proof != access.ByToken && !f.Policy.IsOwnHost(r.Host): // a page under a rebound name has no token
		return caller, refuse(http.StatusForbidden, "", fmt.Sprintf("this scheduler does not go by the name %.260q", r.Host), "add the name to restApiHostNames, or use the address or a token")
	case caller.Role >= needed:
		return caller, nil
	case caller.Proof == access.ByNothing:
		return caller, refuse(http.StatusUnauthorized, "", fmt.Sprintf("this needs the role %s, and the request has no token", needed), tokenFix)
	}
	return caller, refuse(http.StatusForbidden, "", fmt.Sprintf("this needs the role %s, and %q is a %s", needed, caller.Name, caller.Role), "use an operator's token or certificate")
}

func whoami(r *http.Request) (apiv1.Caller, error) {
	caller := passOf(r)
	return apiv1.Caller{Name: caller.Name, Role: caller.Role.String(), Proof: string(caller.Proof)}, nil
}
