package plan

import (
	"maps"
	"slices"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/kube/manifest"
)

// A group is a cluster while its targets are gathered.
type group struct {
	locations []Location
	members   []*inventory
	// base and head hold the objects of all members.
	base, head manifestsByID
}

// groupByCluster puts each target into every cluster that it may be in, so a root that names no
// environment is seen beside both staging and production.
func groupByCluster(inventories []*inventory) []*group {
	var groups []*group
	for _, specific := range []bool{true, false} {
		for _, inv := range inventories {
			for _, at := range inv.locations() {
				namesCluster := at.Bootstrapped || at.Remote != "" || at.environment != ""
				if namesCluster == specific {
					groups = join(groups, inv, at)
				}
			}
		}
	}
	return groups
}

func (inv *inventory) locations() []Location {
	if len(inv.Locations) == 0 {
		return []Location{At(inv.Path, false)}
	}
	return inv.Locations
}

// anyLocations reports whether a test holds for some location of each of two targets.
func anyLocations(a, b *inventory, test func(x, y Location) bool) bool {
	return slices.ContainsFunc(a.locations(), func(x Location) bool {
		return slices.ContainsFunc(b.locations(), func(y Location) bool { return test(x, y) })
	})
}

func join(groups []*group, inv *inventory, at Location) []*group {
	admitting := slices.DeleteFunc(slices.Clone(groups), func(g *group) bool { return !g.admits(inv, at) })
	if len(admitting) == 0 {
		admitting = []*group{{base: manifestsByID{}, head: manifestsByID{}}}
		groups = append(groups, admitting...)
	}
	for _, g := range admitting {
		g.add(inv, at)
	}
	return groups
}

func (g *group) add(inv *inventory, at Location) {
	if !slices.Contains(g.locations, at) {
		g.locations = append(g.locations, at)
	}
	if !slices.Contains(g.members, inv) {
		g.members = append(g.members, inv)
	}
	maps.Copy(g.base, inv.base)
	maps.Copy(g.head, inv.head)
}

func (g *group) admits(inv *inventory, at Location) bool {
	if same, known := sameContext(g.members[0], inv); known {
		return same
	}
	if slices.ContainsFunc(g.locations, func(other Location) bool { return !other.MayBe(at) }) {
		return false
	}
	// Two roots that hold the same object at one time are for different clusters, unless deployers say otherwise.
	return slices.ContainsFunc(g.locations, at.Is) || !overlaps(g.base, inv.base) && !overlaps(g.head, inv.head)
}

func overlaps(held, objects manifestsByID) bool {
	for id := range objects {
		if _, found := held[id]; found && id.GroupKind != manifest.Namespace {
			return true
		}
	}
	return false
}

// sameContext compares two targets by their kubeconfig contexts, where those tell.
func sameContext(a, b *inventory) (same, known bool) {
	if a.Unselected || b.Unselected {
		// The flags say nothing about a root that was not selected.
		x, y := a.Overrides.AssignedContext, b.Overrides.AssignedContext
		return x == y, x != "" || y != ""
	}
	x, y := a.Settings, b.Settings
	if x.Context != y.Context || x.Mode != y.Mode {
		return false, true
	}
	bothUseCluster := x.Mode != diff.ModeSandbox && x.Forbidden == nil && y.Forbidden == nil
	return true, x.Context != "" || bothUseCluster
}
