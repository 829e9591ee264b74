package check

import (
	"cmp"
	"slices"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/diff/verdict"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
)

// A change is a cluster's objects before and after.
type change struct {
	targets []*plan.Target
	objects []*deployedObject
	// providers holds, under an identity, each object that has it or has it made, on either side.
	providers  map[manifest.ID][]*deployedObject
	references []Reference
	// unknown means that some target's head is not known in full, and unknownEdit that the change affects such a target.
	unknown, unknownEdit bool
}

// A deployedObject is what one target has in the cluster under one identity.
type deployedObject struct {
	id     manifest.ID
	target *plan.Target
	pair   *plan.Pair
	action diff.Action
	// before and after are nil where it does not exist. They are the server's, if it gave both.
	before, after *manifest.Object
	// base and head are its manifests. Unlike before and after, they hold no drift.
	base, head *manifest.Object
	// opaque means that the cluster's copy may be anything, so only its existence counts.
	opaque bool
}

func newChange(cluster *plan.Cluster, results map[*plan.Pair]verdict.Verdict, more []Reference) *change {
	c := &change{targets: cluster.Targets, providers: map[manifest.ID][]*deployedObject{}, references: slices.Concat(References, more)}
	for _, target := range cluster.Targets {
		unknown := hasUnknownHead(target)
		c.unknown = c.unknown || unknown
		c.unknownEdit = c.unknownEdit || unknown && !target.Unselected
		for _, pair := range target.Pairs {
			c.objects = append(c.objects, objectsOf(target, pair, results[pair])...)
		}
	}
	for _, o := range c.objects {
		ids := append(provides(o.before), provides(o.after)...)
		slices.SortFunc(ids, manifest.ID.Compare)
		for _, id := range slices.Compact(ids) {
			c.providers[id] = append(c.providers[id], o)
		}
	}
	return c
}

func hasUnknownHead(t *plan.Target) bool { return t.HeadUnknown || t.Err != nil }

// isDeployerOf reports whether an object has a target deployed.
func (o *deployedObject) isDeployerOf(t *plan.Target) bool {
	return t.Deployer != nil && *t.Deployer == o.id
}

// objectsOf returns one object for a pair, or two if a generated object replaces another.
func objectsOf(target *plan.Target, pair *plan.Pair, result verdict.Verdict) []*deployedObject {
	if pair.Policy.Apply.Test {
		return nil
	}
	o := &deployedObject{id: pair.ID, target: target, pair: pair, action: result.Action}
	o.base, o.head = pair.Objects()
	o.before = o.base
	o.after = o.head
	o.opaque = o.isLeftAlone() || pair.Policy.Apply.Hook || pair.Manifest().Assumed != ""
	if o.base != nil && o.head != nil && o.base.GetName() != o.head.GetName() {
		return splitRename(o)
	}
	stays := pair.Keep != "" || o.opaque || result.Action == diff.Unchanged
	switch {
	case result.Action == diff.Rejected, o.head == nil && stays:
		// The rejection, or that it stays, is all there is to say.
		o.after = cmp.Or(o.base, o.head)
		o.opaque = true
	case result.Action == diff.Create:
		// The cluster may lack an object of the base.
		o.before = nil
	case result.Before != nil && result.After != nil && o.head != nil:
		o.before = result.Before
		o.after = result.After
	case result.Before != nil && o.head == nil:
		o.before = result.Before
	}
	return []*deployedObject{o}
}

func splitRename(o *deployedObject) []*deployedObject {
	old := *o
	old.id = manifest.IDOf(o.base)
	old.head = nil
	old.after = nil
	if o.pair.Keep != "" || o.opaque || o.action == diff.Rejected {
		old.after = old.before
		old.opaque = true
	}
	o.base = nil
	o.before = nil
	return []*deployedObject{&old, o}
}

// isLeftAlone reports whether the deployer does not write its whole manifest to the cluster.
func (o *deployedObject) isLeftAlone() bool {
	policy := o.pair.Policy.Apply
	isCreatedAlready := policy.CreateOnly != "" && o.base != nil
	return policy.Skip != "" || policy.Partial || isCreatedAlready
}

// edited reports whether the change adds, removes or edits its manifest.
func (o *deployedObject) edited() bool { return o.base != o.head && !manifest.Same(o.base, o.head) }

// added reports whether it is known to be new.
func (o *deployedObject) added() bool { return o.base == nil && o.target.BaseUnknown == "" }

// hasKnownBase reports whether the base is known to have its manifest, or to lack it.
func (o *deployedObject) hasKnownBase() bool { return o.base != nil || o.added() }

// removed reports whether it leaves the cluster.
func (o *deployedObject) removed() bool { return o.after == nil }

func (o *deployedObject) selected() bool { return !o.target.Unselected }

// side returns the object as the cluster has it before or after the change.
func (o *deployedObject) side(side plan.Side) *manifest.Object {
	if side == plan.Base {
		return o.before
	}
	return o.after
}

// providing returns the objects that give the cluster an identity, before or after the change.
func (c *change) providing(id manifest.ID, side plan.Side) []*deployedObject {
	return slices.DeleteFunc(slices.Clone(c.providers[id]), func(o *deployedObject) bool { return !slices.Contains(provides(o.side(side)), id) })
}
