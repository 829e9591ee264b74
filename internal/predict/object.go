package predict

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/diff/verdict"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
)

// A syncObject is a pair and what follows from it alone. Nothing changes one once its job is made.
type syncObject struct {
	*plan.Pair
	base, head *manifest.Object
	// Policy is the pair's, with what the stored object still has of the base's.
	Policy   deployer.Policy
	unknowns unknowns
	// foreign means that it is not the target's own, and only there for what it does to the others.
	foreign bool
	// pending means that a server is to dry-run it, and decided is the verdict on one that needs none.
	pending bool
	decided *verdict.Verdict
	// edited means that the change has the deployer do something with it.
	edited bool
	// recreates is the reason why it is deleted and created in any case, or "".
	recreates string
}

func newObject(pair *plan.Pair) *syncObject {
	o := &syncObject{Pair: pair, Policy: pair.Policy, edited: pair.Edited()}
	o.unknowns = o.Manifests()
	old := pair.BasePolicy.Apply
	forcedMore := old.Force > o.Policy.Apply.Force || old.Strategy.Method == apply.Replace
	if pair.Base != nil && old.ForceAnnotation && forcedMore {
		o.Policy.Apply.Force = max(old.Force, o.Policy.Apply.Force)
		o.Policy.Apply.Strategy = old.Strategy
	}
	if old.Expires {
		// It is gone by the time of the sync, so no immutable field is in the way.
		o.Policy.Apply.Force = max(o.Policy.Apply.Force, deployer.ForceImmutable)
	}
	o.base, o.head = pair.Objects()
	return o
}

// stays reports whether it is on both sides of the change.
func (o *syncObject) stays() bool { return o.base != nil && o.head != nil }

func (o *syncObject) gvk() schema.GroupVersionKind { return o.Manifest().GroupVersionKind() }

// request returns the question for a server.
func (o *syncObject) request(resource schema.GroupVersionResource, fromBase bool) diff.Pair {
	policy, compare := o.Policy.Apply, o.Policy.Compare
	pair := diff.Pair{
		Base: o.base, Head: o.head, Resource: resource, Applier: applierOf(o.Policy), FromBase: fromBase,
		Force: policy.Force != deployer.ForceNever, ForceInvalid: policy.Force == deployer.ForceInvalid, ForceAdvice: policy.ForceAdvice,
		Recreates: o.recreates, Hook: policy.Hook, CreatesClientSide: policy.CreatesClientSide, DryRunsFirst: policy.DryRunsFirst,
		SkipStored: policy.SkipStored, ServerSideOnlyIf: o.serverSideOnlyIf(),
		OwnerLabels: o.Policy.Prune.OwnerLabels, AnyFinalNewline: compare.AnyFinalNewline, DeployerUnknown: policy.DeployerUnknown,
	}
	if compare.RespectIgnoreDifferences {
		pair.Keep, _ = field.ParseAll(compare.IgnoreDifferences...)
		pair.KeepManagers = compare.ManagedFieldsManagers
	}
	if fromBase {
		pair.Base, pair.Head = o.unknowns.typed(o.base), o.unknowns.typed(o.head)
	} else {
		// A field that the change edits is shown, with its values hidden.
		pair.Unknown = slices.DeleteFunc(o.unknowns.fields(), func(path field.Path) bool {
			return o.stays() && !path.Same(o.base.Object, o.head.Object)
		})
	}
	// The server names it anew each time, so no stored object is its base.
	if o.head != nil && o.head.GetName() == "" && !policy.Hook {
		pair.Base = nil
	}
	return pair
}

func applierOf(policy deployer.Policy) apply.Applier {
	tracking, _ := field.ParseAll(policy.Compare.Tracking...)
	return apply.Applier{
		Strategy: policy.Apply.Strategy, Tracking: tracking,
		Typed: policy.Apply.Typed, Lenient: policy.Apply.Lenient, AdoptsClientSide: policy.Apply.AdoptsClientSide, ThreeWay: policy.Apply.ThreeWay,
	}
}

// implied returns the verdict that the manifests suggest, and says why that is all. detail may quote the server.
func (o *syncObject) implied(why, detail string) verdict.Verdict {
	return verdict.Implied(o.base, o.head).With(unverified(why).Quoting(detail))
}

// rejected returns the verdict on an object that never gets as far as validation.
func (o *syncObject) rejected(cause verdict.Cause) verdict.Verdict {
	v := verdict.Implied(o.base, o.head)
	v.Action = verdict.Rejected
	v.Causes = []verdict.Cause{cause}
	return v
}

func (o *syncObject) untouched() verdict.Verdict { return verdict.Untouched(o.Manifest().Object) }

type syncObjects []*syncObject

func (all syncObjects) where(keep func(*syncObject) bool) syncObjects {
	return all.without(func(o *syncObject) bool { return !keep(o) })
}

func (all syncObjects) without(drop func(*syncObject) bool) syncObjects {
	return slices.DeleteFunc(slices.Clone(all), drop)
}

// union returns the objects of both lists, each once.
func (all syncObjects) union(more syncObjects) syncObjects {
	joined := slices.Concat(all, more)
	slices.SortFunc(joined, func(a, b *syncObject) int { return a.ID.Compare(b.ID) })
	return slices.Compact(joined)
}

func is(kinds ...schema.GroupKind) func(*syncObject) bool {
	return func(o *syncObject) bool { return slices.Contains(kinds, o.ID.GroupKind) }
}

func isForeign(o *syncObject) bool { return o.foreign }
func isEdited(o *syncObject) bool  { return o.edited }

func unverified(text string) verdict.Note { return finding.Unverified.Note("", text) }

func staysLive(what, reason string) verdict.Note {
	return finding.StaysLive.Note("", what+": "+reason+".")
}

// serverSideOnlyIf returns the condition under which an object is applied server-side, or "" if its method is certain.
func (o *syncObject) serverSideOnlyIf() string {
	if o.Upgraded {
		return o.Policy.Apply.ServerSideOnlyIf.Upgrade
	}
	return o.Policy.Apply.ServerSideOnlyIf.Install
}

// createOnly says why the deployer leaves a stored object alone, or returns "". That can depend on a method
// which only a real cluster's object shows.
func (o *syncObject) createOnly(a answer) string {
	if o.Policy.Apply.CreateOnly == "" && !a.fromBase && applierOf(o.Policy).OnlyUpdated(a.Before) {
		return o.Policy.Apply.CreateOnlyClientSide
	}
	return o.Policy.Apply.CreateOnly
}

// methodNotes returns the caveat on the sandbox's update of an object that a client-side sync would leave alone.
func (o *syncObject) methodNotes(v verdict.Verdict, a answer) []verdict.Note {
	if !a.fromBase || v.Action != verdict.Update || o.Policy.Apply.CreateOnlyClientSide == "" {
		return nil
	}
	return []verdict.Note{unverified("It is updated only if " + o.Policy.Apply.ServerSideOnlyIf.Upgrade + ".")}
}
