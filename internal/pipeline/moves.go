package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/discover"
	"github.com/org/diffbot/internal/manifest"
	"github.com/org/diffbot/internal/predict"
)

// An inventory is a unit's objects by the identity that they get in the cluster.
type inventory struct {
	*unit
	base, head map[manifest.ID]*manifest.Object
}

// bystanders renders the affected roots that were not named, if objects may have moved to or from them.
// Without them, a job of a matrix would take a move for a loss.
func (r *run) bystanders(ctx context.Context, named []*unit) []*unit {
	if r.repo == nil || !slices.ContainsFunc(named, func(u *unit) bool {
		return u.base == nil || len(keep(u.job.Base.Objects, ids(u.job.Head.Objects))) < len(u.job.Base.Objects)
	}) {
		return nil
	}
	var others []*unit
	for _, t := range r.repo.unnamed {
		u := r.targetUnit(t)
		u.Mode, u.bystander, u.assignedTo = diff.ModeSandbox, true, r.config.For(t.Path).Context
		u.job.Base.Sync, u.job.Head.Sync = syncs(t)
		others = append(others, u)
	}
	r.each("Building", others, func(u *unit) { r.render(ctx, u) })
	return slices.DeleteFunc(others, func(u *unit) bool { return u.Error != "" || u.baseBroken })
}

// followMoves lets the units of one cluster know of each other. An object that leaves one unit and
// enters another takes its base along, and so is neither deleted nor created.
func (r *run) followMoves(units []*unit) {
	inventories := make([]inventory, len(units))
	entering := map[manifest.ID][]inventory{}
	for i, u := range units {
		inventories[i] = inventory{u, byIdentity(u.job.Base), byIdentity(u.job.Head)}
		for id := range inventories[i].head {
			if inventories[i].base[id] == nil {
				entering[id] = append(entering[id], inventories[i])
			}
		}
	}
	for _, from := range inventories {
		moved := map[string]int{}
		from.job.Base.Objects = slices.DeleteFunc(slices.Clone(from.job.Base.Objects), func(o *manifest.Object) (gone bool) {
			id := identity(o, from.job.Base)
			for _, to := range entering[id] {
				if from.head[id] == nil && from.sharesCluster(to) {
					to.adopt(o, id, from.job.Base.Unresolved[o])
					moved[to.Name], gone = moved[to.Name]+1, true
				}
			}
			return gone
		})
		for _, name := range slices.Sorted(maps.Keys(moved)) {
			from.Remarks = append(from.Remarks, fmt.Sprintf("%s to %s, which is taken to be in the same cluster.", objectsMove(moved[name]), name))
		}
		if gone := from.found.Base; len(moved) > 0 && gone != nil && gone.Deployer == nil && from.found.Head == nil && r.repo.change.UsesApplicationSets() {
			from.Warnings = append(from.Warnings, "If an ApplicationSet names its Applications after folders, this move deletes the objects and creates them again.")
		}
	}
	announceArrivals(inventories)
}

func objectsMove(count int) string {
	if count == 1 {
		return "1 object moves"
	}
	return fmt.Sprintf("%d objects move", count)
}

func identity(o *manifest.Object, side predict.Side) manifest.ID {
	id := manifest.IDOf(o)
	if id.Namespace = cmp.Or(id.Namespace, side.Sync.Namespace); manifest.ClusterScoped(id.GroupKind) {
		id.Namespace = ""
	}
	return id
}

func byIdentity(side predict.Side) map[manifest.ID]*manifest.Object {
	objects := make(map[manifest.ID]*manifest.Object, len(side.Objects))
	for _, o := range side.Objects {
		objects[identity(o, side)] = o
	}
	return objects
}

func (to inventory) adopt(o *manifest.Object, id manifest.ID, unresolved []string) {
	o = o.DeepCopy()
	o.SetNamespace(id.Namespace)
	base := &to.job.Base
	base.Objects = append(slices.Clip(base.Objects), o)
	// The same build may serve several units.
	known := base.Unresolved
	base.Unresolved = map[*manifest.Object][]string{o: unresolved}
	maps.Copy(base.Unresolved, known)
}

func (a inventory) sharesCluster(b inventory) bool {
	switch {
	case a.bystander || b.bystander:
		// The flags say nothing about a root that was not named.
		if a.assignedTo != "" || b.assignedTo != "" {
			return a.assignedTo == b.assignedTo
		}
	case a.job.Context != b.job.Context || a.Mode != b.Mode:
		return false
	case a.job.Context != "" || a.Mode != diff.ModeSandbox:
		return true
	}
	// Two roots that hold the same object at one time are for different clusters.
	for _, sides := range [][2]map[manifest.ID]*manifest.Object{{a.base, b.base}, {a.head, b.head}} {
		for id := range sides[0] {
			if sides[1][id] != nil && id.GroupKind != manifest.Namespace {
				return false
			}
		}
	}
	return discover.SameCluster(a.found, b.found)
}

// announceArrivals tells each unit that is judged against a cluster which namespaces and CRDs the others bring.
func announceArrivals(inventories []inventory) {
	for _, from := range inventories {
		var arriving []*manifest.Object
		for _, o := range from.job.Head.Objects {
			old := from.base[identity(o, from.job.Head)]
			if kind := manifest.KindOf(o); kind == manifest.Namespace && old == nil || kind == manifest.CRD && (old == nil || !manifest.SameSpec(old, o)) {
				arriving = append(arriving, o)
			}
		}
		for _, to := range inventories {
			if to.unit != from.unit && to.Mode != diff.ModeSandbox && len(arriving) > 0 && from.job.Refusal == nil && from.sharesCluster(to) {
				to.job.Arriving = append(to.job.Arriving, arriving...)
			}
		}
	}
}
