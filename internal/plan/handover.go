package plan

import (
	"fmt"
	"slices"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
)

// This file says what the old owner of an object that moves does to it.

// deletes reports whether a known deployer deletes an object that leaves its target.
func (inv *inventory) deletes(id manifest.ID) bool {
	return inv.Deployer != nil && keepReason(inv, inv.base[id]) == ""
}

// passesOver reports whether a release renders an object that its next install or upgrade does not apply.
func (inv *inventory) passesOver(id manifest.ID) bool {
	policy := inv.policy(inv.Head, inv.head[id])
	if inv.Base == nil || inv.reinstalls() {
		return policy.Apply.NotOnInstall != ""
	}
	return policy.Apply.NotOnUpgrade != ""
}

// forceAfterHandOver lets a CRD that moves under crds/ be recreated. The old owner deletes it, and the new one
// tries until then, since a failure there stores no revision and so uses up no retry.
func forceAfterHandOver(pair *Pair) {
	movesToCRDs := pair.ID.GroupKind == manifest.CRD && pair.Policy.Apply.Membership.Outside != "" && !pair.Policy.Apply.Hook
	if movesToCRDs && pair.Policy.Apply.Force == deployer.ForceNever {
		pair.Policy.Apply.Force = deployer.ForceImmutable
	}
}

// isUndeployed reports whether a target is a folder that no deployer names, unlike the one that objects come from.
// The folder from which the old owner is itself applied does not count.
func isUndeployed(to, from *inventory) bool {
	isEntry := slices.ContainsFunc(from.locations(), func(at Location) bool { return at.Entry == to.Path })
	isConfigured := to.Overrides.AssignedContext != "" || to.Chart != nil
	return to.Deployer == nil && !isConfigured && !isEntry
}

// handOver records what may happen to an object before a target has taken it over.
func (m moves) handOver(left ownedObject, to *inventory) {
	taken := ownedObject{to, left.id}
	switch {
	case !left.deletes(left.id):
	case helmDeletes(left.inventory, to, left.id):
		m.deleted[taken] = fmt.Sprintf("it leaves %s, and Helm deletes what leaves a release even if another deployer applies it", left.Deployer)
	case !left.Unselected || !to.Unselected:
		m.atRisk[taken] = fmt.Sprintf("%s may delete it before its new owner takes it over", left.Deployer)
	}
}

// spreadRisk marks what a deployer deletes with itself, where the deployer object is at risk in a move.
func (m moves) spreadRisk(inventories []*inventory) {
	var queue []ownedObject
	for _, inv := range inventories {
		for id := range inv.head {
			if m.atRisk[ownedObject{inv, id}] != "" && !manifest.BuiltIn(id.Group) {
				queue = append(queue, ownedObject{inv, id})
			}
		}
	}
	for i := 0; i < len(queue); i++ {
		deployer := queue[i]
		for _, inv := range inventories {
			if inv.Deployer == nil || *inv.Deployer != deployer.id || !mayShareHost(inv, deployer.inventory) {
				continue
			}
			for id, base := range inv.base {
				held := ownedObject{inv, id}
				if inv.head[id] != nil && m.atRisk[held] == "" && inv.policy(inv.Base, base).Prune.Orphan == "" {
					m.atRisk[held] = fmt.Sprintf("%s may be deleted as it changes owners, and would delete it too", deployer.id)
					queue = append(queue, held)
				}
			}
		}
	}
}

// mayShareHost reports whether the deployers of two targets may run in one cluster, wherever they deploy to.
func mayShareHost(a, b *inventory) bool {
	return anyLocations(a, b, func(x, y Location) bool {
		x.Remote = y.Remote
		return x.MayBe(y)
	})
}
