package predict

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/diff/verdict"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/internal/secret"
)

// An object is a pair and what follows from it alone. Nothing changes one once its job is made.
type object struct {
	*plan.Pair
	base, head *manifest.Object
	// Policy is the pair's, with what the stored object still has of the base's.
	Policy deployer.Policy
	// foreign means that it is not the target's own, and only there for what it does to the others.
	foreign bool
	// open means that a server is to judge it, and settled is the verdict on one that needs none.
	open    bool
	settled *verdict.Verdict
	// edited means that the change has the deployer do something with it.
	edited bool
	// recreates is the reason why it is deleted and created in any case, or "".
	recreates string
}

func newObject(pair *plan.Pair) *object {
	o := &object{Pair: pair, Policy: pair.Policy, edited: pair.Edited()}
	old := pair.BasePolicy
	if pair.Base != nil && old.Apply.ForceAnnotation && (old.Apply.Force > o.Policy.Apply.Force || old.Apply.Strategy.Method == apply.Replace) {
		o.Policy.Apply.Force = max(old.Apply.Force, o.Policy.Apply.Force)
		o.Policy.Apply.Strategy = old.Apply.Strategy
	}
	if old.Apply.Expires {
		// It is gone by the time of the sync, so no immutable field is in the way.
		o.Policy.Apply.Force = max(o.Policy.Apply.Force, deployer.ForceImmutable)
	}
	if pair.Base != nil {
		o.base = pair.Base.Object
	}
	if pair.Head != nil {
		o.head = pair.Head.Object
	}
	return o
}

func (o *object) gvk() schema.GroupVersionKind { return o.Manifest().GroupVersionKind() }

// request returns the question for a server.
func (o *object) request(resource schema.GroupVersionResource, seeded bool) diff.Pair {
	policy := o.Policy
	pair := diff.Pair{
		Base: o.base, Head: o.head, Resource: resource, Applier: applierOf(policy), Seeded: seeded,
		Force: policy.Apply.Force != deployer.ForceNever, ForceInvalid: policy.Apply.Force == deployer.ForceInvalid, ForceAdvice: policy.Apply.ForceAdvice,
		Recreates: o.recreates, Hook: policy.Apply.Hook, CreatesClientSide: policy.Apply.CreatesClientSide, DryRunsFirst: policy.Apply.DryRunsFirst,
		SkipStored: policy.Apply.SkipStored, OwnerLabels: policy.Prune.OwnerLabels, ServerSideOnlyIf: o.serverSideOnlyIf(),
	}
	pair.AnyFinalNewline = policy.Compare.AnyFinalNewline
	if policy.Compare.RespectIgnoreDifferences {
		pair.Keep, _ = field.ParseAll(policy.Compare.IgnoreDifferences...)
		pair.KeepManagers = policy.Compare.ManagedFieldsManagers
	}
	if seeded {
		pair.Base, pair.Head = o.typed(o.base), o.typed(o.head)
	} else {
		// A field that the change edits is shown, with its values hidden.
		pair.Unknown = slices.DeleteFunc(o.unknownFields(), func(path field.Path) bool {
			return o.base != nil && o.head != nil && !path.Same(o.base.Object, o.head.Object)
		})
	}
	// The server names it anew each time, so no stored object is its base.
	if o.head != nil && o.head.GetName() == "" && !policy.Apply.Hook {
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

// unknownFields returns the fields whose real value only a cluster has.
func (o *object) unknownFields() []field.Path {
	var paths []field.Path
	for _, m := range o.manifests() {
		madeUp, _ := field.ParseAll(slices.Concat(m.RandomFields, m.LookupFields)...)
		paths = append(paths, madeUp...)
		if len(m.Variables) > 0 {
			paths = append(paths, variableFields(nil, m.Object.Object)...)
		}
	}
	return paths
}

func (o *object) manifests() []*manifest.Manifest {
	return slices.DeleteFunc([]*manifest.Manifest{o.Base, o.Head}, func(m *manifest.Manifest) bool { return m == nil })
}

// variables names those that are left in either manifest.
func (o *object) variables() []string {
	var names []string
	for _, m := range o.manifests() {
		names = append(names, m.Variables...)
	}
	return distinct(names)
}

// assumed says why either manifest may differ as a whole from what the deployer sends, or returns "".
func (o *object) assumed() string {
	var why string
	for _, m := range o.manifests() {
		why = cmp.Or(m.Assumed, why)
	}
	return why
}

func (o *object) encrypted() bool {
	return slices.ContainsFunc(o.manifests(), func(m *manifest.Manifest) bool {
		return (m.Object.Object["sops"] != nil || o.ID.GroupKind == manifest.Secret) && holds(m.Object.Object, secret.Encrypted)
	})
}

// opaque says why a manifest is not what the deployer will send, or returns "".
func (o *object) opaque() string {
	switch variables := o.variables(); {
	case o.assumed() != "":
		return o.assumed()
	case len(variables) > 0 && o.ID.GroupKind == manifest.Secret:
		// In a Secret, what looks like a variable's name may be part of a value.
		return "it holds variables whose values are unknown"
	case len(variables) > 0:
		return "the value of ${" + strings.Join(variables, "}, ${") + "} is unknown"
	case o.encrypted():
		return "it is encrypted with SOPS"
	case o.usesVault():
		return "it holds a placeholder for a value from a vault"
	}
	return ""
}

// implied returns the verdict that the manifests suggest, and says why that is all. detail may quote the server.
func (o *object) implied(why, detail string) verdict.Verdict {
	return verdict.Implied(o.base, o.head).With(unverified(why).Quoting(detail))
}

// rejected returns the verdict on an object that never gets as far as validation.
func (o *object) rejected(cause verdict.Cause) verdict.Verdict {
	v := verdict.Implied(o.base, o.head)
	v.Action = verdict.Rejected
	v.Causes = []verdict.Cause{cause}
	return v
}

func (o *object) untouched() verdict.Verdict { return verdict.Untouched(o.Manifest().Object) }

type objects []*object

func (all objects) where(keep func(*object) bool) objects {
	var kept objects
	for _, o := range all {
		if keep(o) {
			kept = append(kept, o)
		}
	}
	return kept
}

func (all objects) without(drop func(*object) bool) objects {
	return all.where(func(o *object) bool { return !drop(o) })
}

// union returns the objects of both lists, each once.
func (all objects) union(more objects) objects {
	joined := slices.Concat(all, more)
	slices.SortFunc(joined, func(a, b *object) int { return a.ID.Compare(b.ID) })
	return slices.Compact(joined)
}

func is(kinds ...schema.GroupKind) func(*object) bool {
	return func(o *object) bool { return slices.Contains(kinds, o.ID.GroupKind) }
}

func isForeign(o *object) bool { return o.foreign }
func isEdited(o *object) bool  { return o.edited }

func unverified(text string) verdict.Note { return finding.Unverified.Note("", text) }

func staysLive(what, reason string) verdict.Note {
	return finding.StaysLive.Note("", what+": "+reason+".")
}

func holds(value any, test func(string) bool) (found bool) {
	manifest.EachString(value, func(text string) { found = found || test(text) })
	return found
}
