package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
)

func newTarget(inv *inventory, moves moves, peers []*inventory) *Target {
	target := inv.Target
	target.Pairs = pairsOf(inv, moves)
	for _, pair := range target.Pairs {
		pair.NeedsOwner = inv.needsOwner(pair)
		if pair.NeedsOwner {
			pair.Policy.Apply.Reject = cmp.Or(pair.Policy.Apply.Reject, inv.ownershipRefusal(pair, peers))
		}
	}
	for _, at := range inv.Locations {
		if at.Name != "" && !slices.Contains(target.Clusters, at.Name) {
			target.Clusters = append(target.Clusters, at.Name)
		}
	}
	if target.Deployer != nil {
		id := *target.Deployer
		id.Namespace = cmp.Or(id.Namespace, inv.defaultNamespace())
		target.Deployer = &id
	}
	sentences, warnings := moves.describe(inv)
	warnings = append(warnings, moves.guessWarnings(inv, peers)...)
	target.Moves = slices.Concat(target.Moves, sentences)
	target.Warnings = slices.Concat(target.Warnings, warnings, refuseMissingNamespaces(inv, target.Pairs), lateKeepWarnings(target.Pairs))
	if inv.Head != nil {
		target.NewNamespace = inv.Head.App.NewNamespace
		target.HeadUnknown = inv.Head.Incomplete
		for _, remark := range inv.Head.App.Remarks {
			// One that the change brings, such as of another branch, matters even if no object changes.
			if inv.Base != nil && !slices.Contains(inv.Base.App.Remarks, remark) {
				target.Moves = append(slices.Clip(target.Moves), remark)
			} else {
				target.Remarks = append(slices.Clip(target.Remarks), remark)
			}
		}
	}
	target.Remarks = slices.Concat(target.Remarks, waitRemarks(inv, target.Pairs), namespaceRemarks(inv, target.Pairs))
	if inv.reinstalls() {
		target.Notes = append(slices.Clip(target.Notes), finding.Reinstalls.Note("", ""))
	}
	return &target
}

func (inv *inventory) reinstalls() bool {
	if inv.Base == nil || inv.Head == nil {
		return false
	}
	was, now := inv.Base.App.Installation, inv.Head.App.Installation
	return was != now && was != "" && now != ""
}

func pairsOf(inv *inventory, moves moves) []*Pair {
	pairs := map[manifest.ID]*Pair{}
	for id, head := range inv.head {
		pair := &Pair{ID: id, Head: head, Order: inv.order[id]}
		if owner := cmp.Or(moves.from[ownedObject{inv, id}], inv); owner.base[id] != nil {
			pair.Base = owner.base[id]
			pair.BasePolicy = owner.policy(owner.Base, pair.Base)
			pair.Reinstalled = owner == inv && inv.reinstalls() && pair.BasePolicy.Prune.Orphan == ""
		}
		pair.Deleted = moves.deleted[ownedObject{inv, id}]
		pair.AtRisk = moves.atRisk[ownedObject{inv, id}]
		if inv.base[id] != nil {
			pair = inv.leaveRelease(pair)
		}
		pairs[id] = pair
	}
	for id, base := range inv.base {
		if inv.head[id] == nil && moves.to[ownedObject{inv, id}] == nil && !inv.Included {
			pairs[id] = &Pair{ID: id, Base: base, BasePolicy: inv.policy(inv.Base, base), Keep: keepReason(inv, base)}
		}
	}
	joinRenames(pairs)
	for _, pair := range pairs {
		pair.Policy = inv.policy(cmp.Or(inv.Head, inv.Base), pair.Manifest())
		shareObject(pair)
		pair.Upgraded = inv.Base != nil && !inv.reinstalls()
		if from := moves.from[ownedObject{inv, pair.ID}]; from != nil && from.deletes(pair.ID) {
			forceAfterHandOver(pair)
		}
	}
	return slices.SortedFunc(maps.Values(pairs), func(a, b *Pair) int { return a.ID.Compare(b.ID) })
}

// shareObject gives both sides one object if theirs are equal, so that later steps need not compare a large CRD again.
func shareObject(pair *Pair) {
	if pair.Edited() || pair.Base.Object == pair.Head.Object {
		return
	}
	base := *pair.Base
	base.Object = pair.Head.Object
	pair.Base = &base
}

// policy returns what a side's deployer does with an object, as the flags and the configuration leave that.
func (inv *inventory) policy(side *Build, m *manifest.Manifest) deployer.Policy {
	var policy deployer.Policy
	if side.App.Sync != nil {
		policy = side.App.Sync.Policy(m.Object)
	}
	policy.Apply.Strategy.Method = cmp.Or(inv.Overrides.Strategy.Method, policy.Apply.Strategy.Method)
	policy.Apply.Strategy.Manager = cmp.Or(inv.Overrides.Strategy.Manager, policy.Apply.Strategy.Manager)
	policy.Apply.CreatesClientSide = policy.Apply.CreatesClientSide || inv.Overrides.CreatesClientSide
	if inv.Overrides.Force && policy.Apply.Force == deployer.ForceNever {
		policy.Apply.Force = deployer.ForceImmutable
	}
	return policy
}

// keepReason says why an object that leaves a target stays in the cluster, or returns "".
func keepReason(inv *inventory, base *manifest.Manifest) string {
	switch {
	case inv.Head == nil && inv.Deployer == nil:
		return cmp.Or(inv.Keep, inv.policy(inv.Base, base).Prune.Disabled)
	case inv.Head == nil || inv.reinstalls():
		return cmp.Or(inv.Keep, inv.policy(inv.Base, base).Prune.Orphan)
	case len(inv.Head.Manifests) == 0:
		return cmp.Or(inv.policy(inv.Head, base).Prune.Disabled, inv.Head.App.NoAllowEmpty)
	}
	return inv.policy(inv.Head, base).Prune.Disabled
}

// joinRenames makes one pair of a generated object that left under one hash and came under another.
func joinRenames(pairs map[manifest.ID]*Pair) {
	stems := map[manifest.ID][]*Pair{}
	for _, pair := range pairs {
		stem, generated := generatedStem(pair)
		if generated && (pair.Base == nil || pair.Head == nil) {
			stems[stem] = append(stems[stem], pair)
		}
	}
	for _, group := range stems {
		if len(group) != 2 || (group[0].Base == nil) == (group[1].Base == nil) {
			continue
		}
		old, renamed := group[0], group[1]
		if old.Base == nil {
			old, renamed = renamed, old
		}
		renamed.Base, renamed.BasePolicy, renamed.Keep = old.Base, old.BasePolicy, old.Keep
		delete(pairs, old.ID)
	}
}

// generatedStem returns an object's identity without the generated part of its name, and whether it has such a part.
// That is the hash of a ConfigMap or a Secret, or the number of a release's revision.
func generatedStem(pair *Pair) (stem manifest.ID, generated bool) {
	stem = pair.ID
	switch {
	case pair.Manifest().HasRandomName() && !pair.BasePolicy.Apply.Hook:
		stem.Name = strings.Join(strings.FieldsFunc(stem.Name, unicode.IsDigit), "")
	case stem.GroupKind == manifest.ConfigMap || stem.GroupKind == manifest.Secret:
		stem.Name = manifest.Stem(stem.Name)
	}
	return stem, stem != pair.ID
}
