package policyfile

import "go.yaml.in/yaml/v3"

// The limits on a policy, with its aliases written out.
const (
	maxValues = 1_000_000
	maxDepth  = 64
)

// checkSize refuses an alias that holds itself, or aliases that multiply.
func (n node) checkSize() {
	values := 0
	var fits func(value *yaml.Node, depth int) bool
	fits = func(value *yaml.Node, depth int) bool {
		if value.Alias != nil {
			value = value.Alias
		}
		if values++; values > maxValues || depth > maxDepth {
			return false
		}
		for _, inner := range value.Content {
			if !fits(inner, depth+1) {
				return false
			}
		}
		return true
	}
	if n.yaml != nil && !fits(n.yaml, 1) {
		n.fail("is over the limit of %d values or %d levels, with its aliases written out", maxValues, maxDepth)
	}
}
