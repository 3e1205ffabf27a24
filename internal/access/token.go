package access

import (
	"cmp"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sirupsen/logrus"
)

// Token is a line of a token file.
type Token struct {
	Secret string
	Caller
}

// sendable is what a header can hold.
var sendable = regexp.MustCompile(`^[!-~]+$`)

// ParseTokens reads lines of "TOKEN [ROLE [NAME]]", and comments that begin with "#". It returns the
// good lines even beside an error, which quotes nothing since any word may be a token.
func ParseTokens(path string, text []byte) (tokens []Token, err error) {
	for i, line := range strings.Split(string(text), "\n") {
		words := strings.Fields(line)
		if len(words) == 0 || strings.HasPrefix(words[0], "#") {
			continue
		}
		token := Token{words[0], Caller{fmt.Sprint("token on line ", i+1), Operator, ByToken}}
		if len(words) > 1 {
			token.Role, token.Name = parseRole(words[1]), cmp.Or(strings.Join(words[2:], " "), token.Name)
		}
		switch {
		case !sendable.MatchString(token.Secret):
			err = cmp.Or(err, fmt.Errorf("%s:%d: the token is not plain ASCII: make one with `openssl rand -hex 16`", path, i+1))
		case token.Role == None:
			err = cmp.Or(err, fmt.Errorf("%s:%d: the second word is not a role: write TOKEN, then viewer or operator, then a name", path, i+1))
		case slices.ContainsFunc(tokens, func(t Token) bool { return t.Secret == token.Secret }):
			err = cmp.Or(err, fmt.Errorf("%s:%d: an earlier line has the same token: give each its own", path, i+1))
		default:
			tokens = append(tokens, token)
		}
	}
	if err == nil && len(tokens) == 0 {
		err = fmt.Errorf("%s is empty: write a token into it, such as one from `openssl rand -hex 16`", path)
	}
	return tokens, err
}

// ensureTokens makes a file that is absent, unless other schedulers would need the same.
func ensureTokens(path string, shared bool) error {
	if _, err := os.Stat(path); !errors.Is(err, os.ErrNotExist) {
		return nil
	}
	if shared {
		return fmt.Errorf("with haEnabled all schedulers need the same API token: make one with `openssl rand -hex 16`, and write it into %s on each machine", path)
	}
	if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(rand.Text()+"\n"), 0o600)); err != nil {
		return fmt.Errorf("%w: set restApiTokenFile to a path that this user may write to", err)
	}
	return nil
}

// Tokens are those that a file has now. One that has left it is void, even if the file is then faulty or gone.
type Tokens struct{ file watched[[]Token] }

// loadTokens fails for a file with any fault.
func loadTokens(path string, log logrus.FieldLogger) (*Tokens, error) {
	t := &Tokens{watched[[]Token]{
		paths: []string{path}, log: log,
		parse: func(_ []Token, contents [][]byte) ([]Token, error) { return ParseTokens(path, contents[0]) },
	}}
	if _, err := t.file.refresh(); err != nil {
		return nil, fmt.Errorf("restApiTokenFile: %w", err)
	}
	return t, nil
}

func (t *Tokens) holder(secret string) (Caller, error) {
	for _, token := range t.file.get() {
		if subtle.ConstantTimeCompare([]byte(secret), []byte(token.Secret)) == 1 {
			return token.Caller, nil
		}
	}
	return Caller{}, errors.New("the token is wrong")
}

// Least returns the first of the weakest tokens that have all the rights of a role.
func (t *Tokens) Least(role Role) (secret string, ok bool) {
	enough := slices.DeleteFunc(slices.Clone(t.file.get()), func(t Token) bool { return t.Role < role })
	if len(enough) == 0 {
		return "", false
	}
	return slices.MinFunc(enough, func(a, b Token) int { return cmp.Compare(a.Role, b.Role) }).Secret, true
}
