package placement

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Constraint is "<key> LIKE <regex>". The key is "hostname" or an attribute's name,
// in any case, and the regex must match the whole value.
type Constraint struct {
	text  string
	key   string
	regex *regexp.Regexp
}

// ParseConstraint reads a constraint as Myriad writes it.
func ParseConstraint(text string) (Constraint, error) {
	key, pattern, found := strings.Cut(text, " LIKE ")
	if key = strings.TrimSpace(key); !found || key == "" {
		return Constraint{}, fmt.Errorf(`constraint %q is not of the form "<hostname or attribute> LIKE <regex>"`, text)
	}
	regex, err := regexp.Compile(pattern)
	if err != nil {
		return Constraint{}, fmt.Errorf("constraint %q needs a regex in RE2 syntax: %w", text, err)
	}
	regex.Longest()
	return Constraint{text: text, key: strings.ToLower(key), regex: regex}, nil
}

// Allows reports whether the host meets the constraint.
func (c Constraint) Allows(host Host) bool {
	values := host.Attributes[c.key]
	if c.key == "hostname" {
		values = []string{host.Name}
	}
	return slices.ContainsFunc(values, func(value string) bool {
		return slices.Equal(c.regex.FindStringIndex(value), []int{0, len(value)})
	})
}

func (c Constraint) String() string { return c.text }

// MarshalText returns the constraint as it was written.
func (c Constraint) MarshalText() ([]byte, error) { return []byte(c.text), nil }

// UnmarshalText is ParseConstraint.
func (c *Constraint) UnmarshalText(text []byte) (err error) {
	*c, err = ParseConstraint(string(text))
	return err
}

// Constraints must all hold.
type Constraints []Constraint

// Allow reports whether the host meets every constraint.
func (cs Constraints) Allow(host Host) bool {
	return !slices.ContainsFunc(cs, func(c Constraint) bool { return !c.Allows(host) })
}

// Equal reports whether both were written the same.
func (cs Constraints) Equal(other Constraints) bool {
	return slices.EqualFunc(cs, other, func(a, b Constraint) bool { return a.text == b.text })
}
