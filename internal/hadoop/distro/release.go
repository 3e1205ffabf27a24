package distro

import (
	"fmt"
	"go/version"
	"regexp"
)

// Oldest is the first release of the 3.3 line in which a node can register as unhealthy
// (YARN-9809). Before it, the RM takes each node in at the size with which it registers, and
// gives containers to the anchor and to nodes that have no lease.
const Oldest = "3.3.1"

// numbers leaves out what vendors append, as in 3.3.6-amzn-2 or 3.1.1.7.1.9.0-387.
var numbers = regexp.MustCompile(`^\d+\.\d+\.\d+`)

// Before reports whether the release is older than the other. It is false for one that it cannot read.
func Before(release, other string) bool {
	n := numbers.FindString(release)
	return n != "" && version.Compare("go"+n, "go"+other) < 0
}

// CheckRelease refuses a release before Oldest. It passes one that it cannot read.
func CheckRelease(release string) error {
	if Before(release, Oldest) {
		return fmt.Errorf("Hadoop %s is too old for Bobbin, which needs %s or later", release, Oldest) //nolint:staticcheck // Hadoop is a name
	}
	return nil
}
