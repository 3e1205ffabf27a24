// Package affinity reads the placement constraints of YARN's scheduling requests, and judges
// a node by them as the Capacity scheduler does.
//
// The RM shows a constraint only as a text for people, which leaves some things out. So a rule
// errs toward allowing a node: YARN has the last word, and what it refuses is tried elsewhere.
package affinity

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// partitionKey is the attribute by which a constraint names a node label.
const partitionKey = "yarn_node_partition/"

// Place is a node, as a rule sees it.
type Place interface {
	// Count returns how many containers with the tag are on the node, or on its whole rack.
	Count(tag string, onRack bool) int
	// Attribute returns "" for one that the node lacks.
	Attribute(name string) string
}

// Rule is a placement constraint. Its zero value allows any node.
type Rule struct {
	// Text is as the RM shows it.
	Text string
	// Tags are all those whose containers it counts.
	Tags []string
	// Label is the partition that it asks for. It is nil if the rule leaves that to the queue.
	Label *string

	allows test
}

type test func(Place) bool

func anywhere(Place) bool { return true }

// Allows reports whether one more container may go to the place.
func (r *Rule) Allows(p Place) bool { return r.allows == nil || r.allows(p) }

// Parse reads a text such as "and(notin,node,zk:in,rack,hbase)". A part that it does not know allows any node.
func Parse(text string) Rule {
	r := Rule{Text: text}
	if text != "" {
		r.allows = every(r.list(text, true))
	}
	return r
}

// list reads constraints with colons between them. YARN looks for a partition only in the outermost.
func (r *Rule) list(text string, outermost bool) (tests []test) {
	depth, start := 0, 0
	for i, c := range text + ":" {
		switch {
		case c == '(', c == '[':
			depth++
		case c == ')', c == ']':
			depth--
		case c == ':' && depth == 0:
			tests, start = append(tests, r.constraint(text[start:i], outermost)), i+1
		}
	}
	return tests
}

func (r *Rule) constraint(text string, outermost bool) test {
	if inner, ok := within(text, "and(", ")"); ok {
		return every(r.list(inner, false))
	}
	if inner, ok := within(text, "or(", ")"); ok {
		tests := r.list(inner, false)
		return func(p Place) bool { return slices.ContainsFunc(tests, func(t test) bool { return t(p) }) }
	}
	words := strings.Split(text, ",")
	if len(words) < 3 {
		return anywhere
	}
	if name, values, ok := strings.Cut(words[2], "=["); ok {
		value, _, _ := strings.Cut(strings.TrimSuffix(values, "]"), ":") // YARN looks only at the first.
		if name == partitionKey && outermost {
			r.Label = &value
		}
		return attribute(words[1], name, value)
	}
	return r.cardinality(words[0], words[1] == "rack", words[2:])
}

func attribute(operator, name, value string) test {
	if name == partitionKey || operator != "EQ" && operator != "NE" {
		return anywhere
	}
	if !strings.Contains(name, "/") {
		name = "rm.yarn.io/" + name
	}
	return func(p Place) bool { return (p.Attribute(name) == value) == (operator == "EQ") }
}

// cardinality bounds how many containers of each tag a place may have before one more comes.
func (r *Rule) cardinality(kind string, onRack bool, tags []string) test {
	least, most := 0, 0
	switch n := len(tags); {
	case kind == "notin":
	case kind == "in":
		least, most = 1, math.MaxInt
	case kind == "cardinality" && n > 2:
		least, _ = strconv.Atoi(tags[n-2])
		most, _ = strconv.Atoi(tags[n-1])
		tags = tags[:n-2]
	default:
		return anywhere
	}
	r.Tags = append(r.Tags, tags...)
	return func(p Place) bool {
		return !slices.ContainsFunc(tags, func(tag string) bool {
			count := p.Count(tag, onRack)
			return tag != "" && (count < least || count > most)
		})
	}
}

func every(tests []test) test {
	return func(p Place) bool { return !slices.ContainsFunc(tests, func(t test) bool { return !t(p) }) }
}

func within(text, prefix, suffix string) (inner string, ok bool) {
	if inner, ok = strings.CutPrefix(text, prefix); !ok {
		return "", false
	}
	return strings.CutSuffix(inner, suffix)
}
