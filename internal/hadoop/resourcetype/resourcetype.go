// Package resourcetype reads what a site's files say of YARN's resource types besides memory and vcores.
package resourcetype

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/bobbin-project/bobbin/internal/model/resource"
	"github.com/bobbin-project/bobbin/yarnproto/site"
)

const (
	// Property lists the site's types, and begins the names of their other properties.
	Property = "yarn.resource-types"
	// NodePrefix and a type's name make the property that says how much an NM has.
	NodePrefix = "yarn.nodemanager.resource-type."
)

// Declared returns the site's types. Hadoop skips any other in a message.
func Declared(config *site.Config) []string { return config.List(Property) }

// Require returns an error unless the site declares each of the types.
func Require(config *site.Config, types []string) error {
	for _, name := range types {
		if !slices.Contains(Declared(config), name) {
			return fmt.Errorf("the node is to have %s, which %s in %s does not list: add it there", name, Property, config.Origin(Property))
		}
	}
	return nil
}

// OfNodeManager returns how much the site's settings give an NM, in the unit of each type.
// With an error it returns all that it could read.
func OfNodeManager(config *site.Config) (counts resource.Counts, err error) {
	if config, err = config.WithFile("node-resources.xml"); err != nil {
		return counts, err
	}
	for _, property := range config.Names() {
		name, isAmount := strings.CutPrefix(property, NodePrefix)
		if !isAmount || name == "memory-mb" || name == "vcores" {
			continue
		}
		origin, text := config.Origin(property), config.Get(property)
		switch n, ok := convert(text, config.Get(Property+"."+name+".units")); {
		case !slices.Contains(Declared(config), name):
			err = errors.Join(err, fmt.Errorf("%s: %s is set, but %s does not list %s: add it there", origin, property, Property, name))
		case !ok:
			err = errors.Join(err, fmt.Errorf("%s: %s is %q: write a whole number and at most a unit, such as 2 or 5G", origin, property, text))
		default:
			counts = counts.Add(resource.Count(name, n))
		}
	}
	return counts, err
}

// units are Hadoop's, with their sizes.
var units = map[string]*big.Rat{
	"p": big.NewRat(1, 1e12), "n": big.NewRat(1, 1e9), "u": big.NewRat(1, 1e6), "m": big.NewRat(1, 1e3), "": big.NewRat(1, 1),
	"k": big.NewRat(1e3, 1), "M": big.NewRat(1e6, 1), "G": big.NewRat(1e9, 1), "T": big.NewRat(1e12, 1), "P": big.NewRat(1e15, 1),
	"Ki": big.NewRat(1<<10, 1), "Mi": big.NewRat(1<<20, 1), "Gi": big.NewRat(1<<30, 1), "Ti": big.NewRat(1<<40, 1), "Pi": big.NewRat(1<<50, 1),
}

var quantity = regexp.MustCompile(`^(\d{1,19})([A-Za-z]*)$`)

// convert reads a text such as 5G in another unit. Like Hadoop, it rounds down.
func convert(text, unit string) (int64, bool) {
	m := quantity.FindStringSubmatch(text)
	if m == nil || units[m[2]] == nil || units[unit] == nil {
		return 0, false
	}
	n, _ := new(big.Rat).SetString(m[1] + ".0") // With a point, a leading 0 cannot mean octal.
	n.Mul(n, units[m[2]]).Quo(n, units[unit])
	whole := new(big.Int).Quo(n.Num(), n.Denom())
	return whole.Int64(), whole.IsInt64()
}
