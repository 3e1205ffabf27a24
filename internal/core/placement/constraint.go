package placement

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// MaxConstraints is the most in one list.
const MaxConstraints = 64

// These leave room for a regex that lists a thousand hosts.
const (
	maxLength = 32 << 10
	maxSteps  = 64 << 10
)

type operator string

const (
	like    operator = "LIKE"
	unlike  operator = "UNLIKE"
	cluster operator = "CLUSTER"
	groupBy operator = "GROUP_BY"
	maxPer  operator = "MAX_PER"
	unique  operator = "UNIQUE"
)

// Constraint is "<key> <operator> [argument]". The key is "hostname" or an attribute's
// name, in any case.
type Constraint struct {
	text     string
	key      string
	operator operator
	regex    *regexp.Regexp // It must match a whole value.
	count    int
}

var form = regexp.MustCompile(`(?s)^\s*(\S.*?)\s+(LIKE|UNLIKE|CLUSTER|GROUP_BY|MAX_PER|UNIQUE)(?: (.*))?$`)

// Fault is why a text is no constraint.
type Fault struct{ Cause, Fix string }

func (f *Fault) Error() string { return f.Cause + ": " + f.Fix }

// ParseConstraint reads Myriad's LIKE, and Marathon's other operators in the same form. Its error is a *Fault.
func ParseConstraint(text string) (Constraint, error) {
	if len(text) > maxLength {
		return Constraint{}, &Fault{fmt.Sprintf("constraint %.40q has %d bytes, over the limit of %d", text, len(text), maxLength), "give the machines an attribute or a label, and match that"}
	}
	if !utf8.ValidString(text) { // The store would give back another text.
		return Constraint{}, &Fault{fmt.Sprintf("constraint %.200q is not UTF-8", text), "write it in that encoding"}
	}
	m := form.FindStringSubmatch(text)
	if m == nil {
		return Constraint{}, &Fault{
			fmt.Sprintf(`constraint %.200q is not of the form "<hostname or attribute> OPERATOR"`, text),
			"use LIKE <regex>, UNLIKE <regex>, CLUSTER [value], GROUP_BY [groups], MAX_PER <count> or UNIQUE",
		}
	}
	c := Constraint{text: text, key: strings.ToLower(m[1]), operator: operator(m[2])}
	if fault := c.setArgument(m[3]); fault != nil {
		return Constraint{}, &Fault{fmt.Sprintf("constraint %.200q %s", text, fault.Cause), fault.Fix}
	}
	return c, nil
}

func (c *Constraint) setArgument(argument string) *Fault {
	word := strings.TrimSpace(argument)
	switch {
	case c.operator == unique && word != "":
		return &Fault{"takes nothing after UNIQUE", "for more than one on each, use MAX_PER"}
	case c.operator == unique:
		c.operator, c.count = maxPer, 1
	case word == "" && (c.operator == cluster || c.operator == groupBy):
	case c.operator == groupBy, c.operator == maxPer:
		if c.count, _ = strconv.Atoi(word); c.count < 1 {
			return &Fault{fmt.Sprint("needs a whole number above 0 after ", c.operator), "write one such as 2"}
		}
	case c.operator == cluster:
		c.operator = like
		return c.setArgument(regexp.QuoteMeta(word))
	case word == "":
		return &Fault{fmt.Sprint("needs a regex after ", c.operator), "write one such as a|b"}
	default:
		if tree, err := syntax.Parse(argument, syntax.Perl); err == nil && steps(tree) > maxSteps {
			return &Fault{fmt.Sprintf("has a regex that is over the limit of %d characters once its repeats are written out", maxSteps), "use * or + in place of {n}"}
		}
		var err error
		if c.regex, err = regexp.Compile(argument); err != nil {
			return &Fault{fmt.Sprintf("needs a regex in RE2 syntax (%v)", err), `put a \ before a character that is to match itself`}
		}
		c.regex.Longest()
	}
	return nil
}

// steps is about the size of the regex's program, which each character of a value may have to run.
func steps(tree *syntax.Regexp) int {
	n := 0
	if tree.Op == syntax.OpLiteral {
		n = len(tree.Rune)
	}
	for _, part := range tree.Sub {
		n += steps(part)
	}
	return max(n, 1) * max(tree.Min, tree.Max, 1)
}

// Allows reports whether the host meets the constraint as far as that does not depend
// on other nodes. A host without the attribute meets only UNLIKE.
func (c Constraint) Allows(host Host) bool {
	values := c.values(host)
	if c.regex == nil {
		return len(values) > 0
	}
	matches := slices.ContainsFunc(values, func(value string) bool {
		return slices.Equal(c.regex.FindStringIndex(value), []int{0, len(value)})
	})
	return matches == (c.operator == like)
}

func (c Constraint) values(host Host) []string {
	if c.key == "hostname" {
		return []string{host.Name}
	}
	return host.Attributes[c.key]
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

// ParseConstraints reads several.
func ParseConstraints(texts []string) (cs Constraints, err error) {
	if len(texts) > MaxConstraints {
		return nil, fmt.Errorf("%d constraints are over the limit of %d: join those of one attribute in one regex", len(texts), MaxConstraints)
	}
	for _, text := range texts {
		c, err := ParseConstraint(text)
		if err != nil {
			return nil, err
		}
		cs = append(cs, c)
	}
	return cs, nil
}

// Allow reports whether every constraint allows the host.
func (cs Constraints) Allow(host Host) bool {
	return !slices.ContainsFunc(cs, func(c Constraint) bool { return !c.Allows(host) })
}

// String returns the constraints for a message, and so cuts a long list short.
func (cs Constraints) String() string {
	const most = 300
	var text []byte
	for _, c := range cs {
		if text = fmt.Appendf(text, " %.*s", most, c.text); len(text) > most {
			return fmt.Sprintf("[%.*s...]", most, text[1:])
		}
	}
	return "[" + strings.TrimPrefix(string(text), " ") + "]"
}

// Equal reports whether both were written the same.
func (cs Constraints) Equal(other Constraints) bool {
	return slices.EqualFunc(cs, other, func(a, b Constraint) bool { return a.text == b.text })
}
