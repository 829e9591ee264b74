package check

import (
	"cmp"
	"slices"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/kube/manifest"
)

// isNewlyApplied reports whether the sync applies a new or edited manifest, a hook's too, and it is known what was there before.
func isNewlyApplied(o *deployedObject) bool {
	policy := o.pair.Policy.Apply
	runsAsHook := policy.Hook && !policy.Skipped() && o.action != diff.Rejected
	isApplied := o.head != nil && (!o.opaque || runsAsHook)
	return isApplied && o.selected() && o.edited() && hasKnownPast(o)
}

func hasKnownPast(o *deployedObject) bool { return o.hasKnownBase() || o.before != nil }

// formerSelves returns what an object may have been before the change: itself, its copy in the target that it
// moves from, or else each object of its kind that its target loses, as it may only be renamed.
func formerSelves(c *change, o *deployedObject) []*manifest.Object {
	if own := cmp.Or(o.base, o.before); own != nil {
		return []*manifest.Object{own}
	}
	var moved, renamed []*manifest.Object
	for _, other := range c.objects {
		switch {
		case other.base == nil || other.id.GroupKind != o.id.GroupKind:
		case other.id == o.id:
			moved = append(moved, other.base)
		case other.head == nil && other.target == o.target:
			renamed = append(renamed, other.base)
		}
	}
	if len(moved) > 0 {
		return moved
	}
	return renamed
}

// gained returns what compare finds in an object's head, against the former self that is closest to it.
// A new object is compared with an empty one.
func gained[T any](c *change, o *deployedObject, compare func(before, after *manifest.Object) []T) []T {
	all := [][]T{compare(&manifest.Object{}, o.head)}
	if len(all[0]) == 0 {
		return nil
	}
	for _, former := range formerSelves(c, o) {
		all = append(all, compare(former, o.head))
	}
	return slices.MinFunc(all, func(a, b []T) int { return len(a) - len(b) })
}
