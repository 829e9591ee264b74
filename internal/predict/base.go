package predict

import (
	"context"
	"slices"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/diff/cluster"
	"github.com/org/diffbot/diff/verdict"
	"github.com/org/diffbot/internal/kube/manifest"
)

// A baseLoader fills the sandbox by really applying the base.
type baseLoader struct {
	// missing holds the objects whose base the sandbox would not take.
	missing map[*syncObject]bool
	// refusals holds its reasons to refuse the base of an object to dry-run, which a policy may do though the object is stored.
	refusals map[*syncObject][]verdict.Cause
}

// load applies the base of the objects to dry-run, and of what they are checked against. Policies come last, as
// they do not apply to what a cluster held before them.
func (b *baseLoader) load(ctx context.Context, s *session) ([]*manifest.Object, error) {
	b.missing = map[*syncObject]bool{}
	b.refusals = map[*syncObject][]verdict.Cause{}
	needed := neededBy(s)
	if err := s.definitions.defineBase(ctx, needed.where(hasBase)); err != nil {
		return nil, err
	}
	if err := b.loadNamespaces(ctx, s, needed); err != nil {
		return nil, err
	}
	inputs := needed.without(isNamespace).where(isInput)
	b.apply(ctx, s, inputs)
	if err := loadPlaceholders(ctx, s); err != nil {
		return nil, err
	}

	rest := needed.without(isInput).without(isPolicy)
	// A port that is assigned at random must not take one that another Service has fixed.
	b.apply(ctx, s, rest.where(func(o *syncObject) bool { return hasFixedPort(o.base) }))
	b.apply(ctx, s, rest.where(func(o *syncObject) bool { return !hasFixedPort(o.base) }))
	if err := s.store.setStatus(ctx, claimResource, s.toDryRun.where(is(manifest.Claim)), bind); err != nil {
		return nil, err
	}
	if err := s.store.setStatus(ctx, claimResource, s.toDryRun.where(replacesClaim), nameVolume); err != nil {
		return nil, err
	}
	policies := s.job.objects.where(isPolicy)
	b.apply(ctx, s, policies)

	var quotas []*manifest.Object
	for _, o := range inputs.where(is(manifest.Quota)).where(hasBase) {
		if b.missing[o] {
			continue
		}
		// The ledger writes it back, and a later apply needs its UID and its field owners.
		stored, err := cluster.Get(ctx, s.store.client.Resource(quotaResource).Namespace(o.ID.Namespace), o.ID.Name)
		if err != nil {
			return nil, err
		}
		if stored != nil {
			quotas = append(quotas, stored)
		}
	}
	return quotas, b.recordRefusals(ctx, s, s.toDryRun.where(hasBase).without(isCRD).where(func(o *syncObject) bool {
		exported := o.base.GetUID() != "" || o.base.GetResourceVersion() != "" || o.base.GetManagedFields() != nil
		return b.missing[o] || len(policies) > 0 || exported
	}))
}

func hasBase(o *syncObject) bool { return o.base != nil }

// neededBy returns the objects that a session dry-runs, but for CRDs, and the other objects that they are checked against.
func neededBy(s *session) syncObjects {
	named := map[manifest.ID]bool{}
	for _, o := range s.users() {
		for _, id := range slices.Concat(dependencies(o.base), dependencies(o.head)) {
			named[id] = true
		}
	}
	fixesPorts := slices.ContainsFunc(s.toDryRun, func(o *syncObject) bool { return hasFixedPort(o.head) })
	mayConflict := func(o *syncObject) bool { return fixesPorts && hasFixedPort(o.base) }
	consulted := s.job.objects.where(func(o *syncObject) bool { return isClassOrLimit(o) || named[o.ID] || mayConflict(o) })
	return s.toDryRun.union(consulted).union(s.parameters).without(isCRD)
}

// loadNamespaces applies the declared namespaces that are needed, and makes up the others.
func (b *baseLoader) loadNamespaces(ctx context.Context, s *session, needed syncObjects) error {
	names := namespacesOf(slices.Concat(needed, s.workloads))
	inUse := s.job.objects.where(isNamespace).where(func(o *syncObject) bool { return slices.Contains(names, o.ID.Name) })
	b.apply(ctx, s, needed.where(isNamespace).union(inUse))
	for _, name := range names {
		if err := s.store.putPlaceholder(ctx, manifest.ID{GroupKind: manifest.Namespace, Name: name}, nil); err != nil {
			return err
		}
	}
	return nil
}

// namespacesOf returns the namespaces that some objects are in.
func namespacesOf(all syncObjects) []string {
	var names []string
	for _, o := range all {
		if o.ID.Namespace != "" && manifest.Unaddressable(o.Manifest().Object) == "" {
			names = append(names, o.ID.Namespace)
		}
	}
	return distinct(names)
}

// loadPlaceholders makes up the ServiceAccounts and classes that are named and come from elsewhere.
func loadPlaceholders(ctx context.Context, s *session) error {
	for _, o := range s.users() {
		for _, m := range o.Manifests() {
			if err := fillDependencies(ctx, s.store, m.Object, func(manifest.ID) bool { return true }); err != nil {
				return err
			}
		}
		if !usesUnknownDefault(s.job, o) {
			continue
		}
		if err := s.store.putPlaceholder(ctx, defaultClass, nil); err != nil {
			return err
		}
	}
	return s.store.Settle(ctx)
}

func (b *baseLoader) loadExact(ctx context.Context, s *session, crds syncObjects) error {
	b.apply(ctx, s, crds)
	if err := s.store.setStatus(ctx, crdResource, crds, establish); err != nil {
		return err
	}
	return b.recordRefusals(ctx, s, crds.where(func(o *syncObject) bool { return b.missing[o] }))
}

// apply applies the base manifests of some objects for real.
func (b *baseLoader) apply(ctx context.Context, s *session, all syncObjects) {
	all = all.where(func(o *syncObject) bool { return o.base != nil && o.base.GetName() != "" })
	results, errs := cluster.Map(all, func(o *syncObject) (*manifest.Object, error) {
		return s.store.apply(ctx, o.Policy, withoutServerFields(servedBase(s, o)), nil)
	})
	for i, o := range all {
		b.missing[o] = errs[i] != nil
		if errs[i] == nil {
			s.store.applied[manifest.IDOf(results[i])] = results[i]
		}
	}
}

// servedBase returns the base manifest. If its version is gone, a cluster that still has the object
// serves it in the head's.
func servedBase(s *session, o *syncObject) *manifest.Object {
	base, _ := s.definitions.fit(o.unknowns.typed(o.base))
	if _, served := s.store.served.Resource(base.GroupVersionKind()); !served && o.head != nil {
		base = base.DeepCopy()
		base.SetAPIVersion(o.head.GetAPIVersion())
	}
	return base
}

// withoutServerFields returns a copy of an exported manifest without what ties it to an object in some other cluster.
func withoutServerFields(desired *manifest.Object) *manifest.Object {
	desired = desired.DeepCopy()
	desired.SetUID("")
	desired.SetResourceVersion("")
	desired.SetManagedFields(nil)
	return desired
}

// recordRefusals asks what the sandbox has against the base manifests of some objects.
func (b *baseLoader) recordRefusals(ctx context.Context, s *session, all syncObjects) error {
	var sent syncObjects
	var requests []diff.Pair
	for _, o := range all {
		base := servedBase(s, o)
		if resource, served := s.store.served.Resource(base.GroupVersionKind()); served {
			sent = append(sent, o)
			requests = append(requests, diff.Pair{
				Head: base, Resource: resource, Applier: applierOf(o.Policy), Hook: o.Policy.Apply.Hook, FromBase: true,
			})
		}
	}
	if len(sent) == 0 {
		return nil
	}
	if err := s.store.Settle(ctx); err != nil {
		return err
	}
	for i, v := range s.store.engine.DryRun(ctx, requests...) {
		if v.Action == verdict.Rejected {
			b.refusals[sent[i]] = v.Causes
		}
	}
	return nil
}

func (b *baseLoader) previous(o *syncObject) *manifest.Object { return o.unknowns.typed(o.base) }

func (b *baseLoader) annotate(s *session, o *syncObject, a answer) answer {
	a.baseMissing = b.missing[o]
	a.baseCauses = b.refusals[o]
	if text := assumption(s, o, a.Verdict); text != "" {
		a.caveats = append(a.caveats, unverified(text))
	}
	if usesUnknownDefault(s.job, o) {
		if s.job.Deployer != nil || s.job.Chart != nil {
			a.Verdict = withUncertainFailure(a.Verdict)
		}
		a.Verdict = withUnknownClass(a.Verdict)
	}
	if pinsAddress(o) {
		a.Verdict = withUncertainAddress(a.Verdict)
	}
	return a
}
