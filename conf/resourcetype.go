package conf

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/bobbin-project/bobbin/internal/model/resource"
)

// HasGPUs reports whether any profile has GPUs.
func (c *Config) HasGPUs() bool {
	for _, p := range c.Profiles {
		if p.GPUs > 0 {
			return true
		}
	}
	return false
}

// GrantedTypes returns, in order, the resource types of YARN's of which a node has only what the
// cluster grants it: the leased ones, and yarn.io/gpu if any profile has GPUs. Of any other
// type a node has what its NodeManager's settings say.
func (c *Config) GrantedTypes() []string {
	types := slices.Clone(c.LeasedTypes)
	if c.HasGPUs() {
		types = append(types, resource.GPU)
	}
	slices.Sort(types)
	return slices.Compact(types)
}

// typeName is Hadoop's rule. A name becomes part of a lease's ID, which must fit a file's name.
var typeName = regexp.MustCompile(`^([A-Za-z0-9][A-Za-z0-9.-]*/)?[A-Za-z][\w.-]*$`)

const longestTypeName = 64

func leasedType(text string) (string, error) {
	switch lower := strings.ToLower(text); {
	case slices.Contains([]string{resource.GPU, "gpu", "gpus"}, lower):
		return "", errors.New("cannot be leased, because a NodeManager finds its GPUs only when it starts: give a profile a line such as `gpus: 1`")
	case slices.Contains([]string{"cpus", "vcores", "mem", "memory", "memory-mb"}, lower):
		return "", errors.New("is always leased: remove it")
	case text == "disk", text == "ports":
		return "", errors.New("has a meaning of its own in Mesos: give the type another name")
	case !typeName.MatchString(text) || len(text) > longestTypeName:
		return "", errors.New("is not the name of a resource type: write one of up to 64 characters from yarn.resource-types, such as licence")
	}
	return text, nil
}
