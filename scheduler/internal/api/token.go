package api

import (
	"cmp"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
)

// LoadToken reads the API's token from path, and first makes one if there is no such file.
func LoadToken(path string) (string, error) {
	token, err := readToken(path)
	if !errors.Is(err, os.ErrNotExist) {
		return token, err
	}
	token = rand.Text()
	if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(token+"\n"), 0o600)); err != nil {
		return "", fmt.Errorf("%w: set restApiTokenFile to a path that this user may write to", err)
	}
	return token, nil
}

// SharedToken is LoadToken for one of several schedulers. It makes no token, since
// that would differ from the others'.
func SharedToken(path string) (string, error) {
	token, err := readToken(path)
	if errors.Is(err, os.ErrNotExist) {
		err = fmt.Errorf("with haEnabled all schedulers need the same API token: make one with `openssl rand -hex 16`, and write it into %s on each machine", path)
	}
	return token, err
}

func readToken(path string) (string, error) {
	content, err := os.ReadFile(path)
	token := strings.TrimSpace(string(content))
	if err == nil && token == "" {
		err = fmt.Errorf("%s is empty: write a token into it, such as one from `openssl rand -hex 16`", path)
	}
	return token, err
}

func guard(token string, next http.HandlerFunc) http.HandlerFunc {
	if token == "" {
		return next
	}
	return func(w http.ResponseWriter, r *http.Request) {
		scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare([]byte(given), []byte(token)) != 1 {
			w.Header().Set("WWW-Authenticate", "Bearer")
			fail(w, r, refuse(http.StatusUnauthorized, "", "the token is missing or wrong", `send "Authorization: Bearer TOKEN", with the token from the scheduler's restApiTokenFile`))
			return
		}
		next(w, r)
	}
}
