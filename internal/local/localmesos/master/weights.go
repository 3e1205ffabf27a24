package master

import (
	"fmt"
	"strconv"
)

// Weights has those of the roles that do not have 1. A role's share counts divided by its weight.
type Weights map[string]float64

// ParseWeights reads the number of each role.
func ParseWeights(byRole map[string]string) (Weights, error) {
	weights := Weights{}
	for role, text := range byRole {
		if weights[role], _ = strconv.ParseFloat(text, 64); !(weights[role] > 0) {
			return nil, fmt.Errorf("the weight of the role %s must be a number above 0, not %q", role, text)
		}
	}
	return weights, nil
}
