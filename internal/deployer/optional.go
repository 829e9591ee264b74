package deployer

import "cmp"

// OrZero returns an optional block of a spec, or an empty one where it is left out.
func OrZero[T any](block *T) *T { return cmp.Or(block, new(T)) }
