package summary

// groupBy gathers the items that share a key, in order of first appearance.
func groupBy[T any, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	index := map[K]int{}
	for _, item := range items {
		k := key(item)
		i, seen := index[k]
		if !seen {
			i = len(groups)
			index[k] = i
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}

// distinct returns each item's value once, in order of first appearance.
func distinct[T any, V comparable](items []T, value func(T) V) []V {
	var values []V
	seen := map[V]bool{}
	for _, item := range items {
		if v := value(item); !seen[v] {
			seen[v] = true
			values = append(values, v)
		}
	}
	return values
}

// partition returns the items for which a condition holds, and the others.
func partition[T any](items []T, holds func(T) bool) (yes, no []T) {
	for _, item := range items {
		if holds(item) {
			yes = append(yes, item)
		} else {
			no = append(no, item)
		}
	}
	return yes, no
}
