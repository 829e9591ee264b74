package plan

import (
	"fmt"
	"maps"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
)

// This file follows an object into and out of the list that Helm keeps of a release. See [deployer.Membership].

// leaveRelease returns the pair of an object that its chart still renders. If that is now outside the release,
// the upgrade deletes it.
func (inv *inventory) leaveRelease(pair *Pair) *Pair {
	policy := inv.policy(inv.Head, pair.Head)
	was, now := pair.BasePolicy.Apply.Membership, policy.Apply.Membership
	// Helm reads the keep policy from the stored object, which the upgrade may have written by then.
	kept := was.Kept
	if now.Applied == deployer.BeforeDeletes {
		kept = now.Kept
	}
	if !was.Listed || now.Outside == "" || inv.reinstalls() {
		return pair
	}
	if kept {
		if !was.Kept && policy.Apply.CreateOnlyClientSide != "" {
			pair.AtRisk, pair.keptTooLate = keptTooLate, true
		}
		return pair
	}
	reason := "it is now " + now.Outside + ", and Helm deletes what is no longer part of the release"
	switch {
	case now.Applied != deployer.AfterDeletes:
		return &Pair{ID: pair.ID, Base: pair.Base, BasePolicy: pair.BasePolicy, Deleted: reason}
	case manifest.HoldsData(pair.Base.Object):
		pair.Deleted = reason
	}
	return pair
}

// keptTooLate is the risk to a CRD that gains the keep policy as it moves to crds/, which only a server-side upgrade writes.
const keptTooLate = "Helm deletes it if the release is applied client-side, as it gains the keep policy only in the move to crds/"

// lateKeepWarnings warns of each CRD whose fate depends on a method that the repository does not show.
func lateKeepWarnings(pairs []*Pair) []finding.Warning {
	var warnings []finding.Warning
	for _, pair := range pairs {
		if pair.keptTooLate {
			warnings = append(warnings, finding.KeptTooLate.Warn(pair.ID.String(), keptTooLate))
		}
	}
	return warnings
}

// helmDeletes reports whether Helm deletes an object that moves, whichever deployer comes first. Only another
// release can spare it, by writing its own name on the object.
func helmDeletes(from, to *inventory, id manifest.ID) bool {
	enters := to.base[id] == nil
	listed := from.policy(from.Base, from.base[id]).Apply.Membership.Listed
	return enters && listed && !to.policy(to.Head, to.head[id]).Apply.Membership.Listed
}

// needsOwner reports whether a pair enters a release which fails on a stored object that is not its own.
func (inv *inventory) needsOwner(pair *Pair) bool {
	member := pair.Policy.Apply.Membership
	if pair.Head == nil || !member.Listed || inv.BaseUnknown != "" {
		return false
	}
	if inv.Base == nil || inv.reinstalls() {
		return member.InstallNeedsOwner
	}
	base := inv.base[pair.ID]
	return member.UpgradeNeedsOwner && (base == nil || !inv.policy(inv.Base, base).Apply.Membership.Listed)
}

// ownershipRefusal says why Helm refuses to take over an object that the base leaves in the cluster, or returns "".
func (inv *inventory) ownershipRefusal(pair *Pair, peers []*inventory) string {
	member := pair.Policy.Apply.Membership
	for _, peer := range peers {
		base := peer.base[pair.ID]
		if base == nil || peer != inv && !shareCluster(peer, inv) {
			continue
		}
		policy := peer.policy(peer.Base, base)
		stays := peer.head[pair.ID] != nil && !pair.Reinstalled || keepReason(peer, base) != ""
		isApplied := !policy.Apply.Test && policy.Apply.Skip == ""
		isStored := stays && isApplied && !policy.Apply.Transient
		isOwn := member.Owns(base.GetAnnotations()) || policy.Apply.Membership.Listed && maps.Equal(policy.Apply.Membership.Owner, member.Owner)
		switch {
		case !isStored || isOwn:
		case peer == inv:
			return NotOwned
		default:
			return fmt.Sprintf("%s: %s made it", NotOwned, peer.Deployer)
		}
	}
	return ""
}

// NotOwned is why Helm refuses an object of a pair with NeedsOwner.
const NotOwned = "it exists without this release's ownership metadata, and the release is set not to take over objects"
