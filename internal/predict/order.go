package predict

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/diff/verdict"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/kube/workload"
)

// This file lets the objects of one change see each other: each is dry-run, and then put in place for the next.

// isRule reports whether an object is put in force before the others are checked.
// Next to copies of a cluster's objects, a policy from the change could print their secrets.
func (s *session) isRule(o *syncObject) bool {
	isPolicyPart := isPolicy(o) || slices.Contains(s.parameters, o)
	return isClassOrLimit(o) || s.fromBase && isPolicyPart
}

// dryRunInOrder checks the pending objects that pick selects, and puts in place what later ones depend on.
// Those that compete for something go one by one, since dry runs do not see each other.
func (s *session) dryRunInOrder(ctx context.Context, pick func(*syncObject) bool) error {
	pending := s.toDryRun.where(func(o *syncObject) bool {
		_, checked := s.verdicts[o]
		return !checked && pick(o)
	})
	competes := func(o *syncObject) bool { return o.edited && (isExclusive(o) || s.quotas.counts(o.head)) }
	conflicting := pending.where(competes)
	slices.SortStableFunc(conflicting, func(a, b *syncObject) int {
		return cmp.Or(a.Policy.Apply.SyncWave-b.Policy.Apply.SyncWave, a.Order-b.Order)
	})

	early := conflicting.where(func(o *syncObject) bool { return o.Policy.Apply.DryRunsFirst && isExclusive(o) })
	if err := s.dryRun(ctx, early); err != nil {
		return err
	}
	batches := []syncObjects{pending.without(competes)}
	for _, o := range conflicting {
		if !hasCause(s.verdicts[o], verdict.Taken) {
			batches = append(batches, syncObjects{o})
		}
	}
	for _, batch := range batches {
		if err := s.dryRun(ctx, batch); err != nil {
			return err
		}
		for _, o := range batch {
			if err := s.commit(ctx, o, s.verdicts[o]); err != nil {
				return err
			}
		}
	}
	return nil
}

// dryRun sends some objects at once.
func (s *session) dryRun(ctx context.Context, batch syncObjects) error {
	var sent syncObjects
	var requests []diff.Pair
	var notes [][]verdict.Note
	for _, o := range batch {
		resource, served := s.store.served.Resource(o.gvk())
		if !served && o.Head == nil {
			resource, served = s.store.served.Preferred(o.ID.GroupKind)
		}
		if !served {
			s.verdicts[o] = s.unserved(o)
			continue
		}
		// A placeholder is no evidence that an object exists.
		if s.store.placeholders[o.ID] {
			if err := s.store.remove(ctx, o.ID); err != nil {
				return err
			}
		}
		request, unknownFields := s.definitions.fitPair(o.request(resource, s.fromBase))
		request.Stored = s.store.known(o)
		sent = append(sent, o)
		requests = append(requests, request)
		notes = append(notes, unknownFields)
	}
	if len(sent) == 0 {
		return nil
	}
	if err := s.store.Settle(ctx); err != nil {
		return err
	}
	for i, v := range s.store.engine.DryRun(ctx, requests...) {
		o := sent[i]
		if requests[i].Head != o.head || requests[i].Base != o.base && requests[i].Base != nil {
			v = v.AsWritten(o.base, o.head)
		}
		s.verdicts[o] = v.With(notes[i]...)
	}
	return nil
}

// unserved is the verdict on an object that the sandbox has no endpoint for.
func (s *session) unserved(o *syncObject) verdict.Verdict {
	gvk := o.gvk()
	missing := fmt.Sprintf("Kubernetes %s does not serve %s in %s", s.store.version, gvk.Kind, gvk.GroupVersion())
	sameVersion := o.base != nil && o.base.GroupVersionKind() == gvk
	mayBeServed := !s.job.crds.redefines(o.ID.GroupKind) && (!s.fromBase || sameVersion)
	switch {
	case o.Head == nil || mayBeServed:
		return o.implied("The sandbox could not check it: "+missing+".", "")
	case offByDefault(o.head, s.store.version):
		return o.implied("The sandbox could not check it: "+missing+" unless that is turned on.", "")
	case manifest.BuiltIn(gvk.Group):
		return o.rejected(verdict.Cause{Field: "apiVersion", Message: missing})
	}
	return o.rejected(verdict.Cause{Field: "apiVersion", Message: fmt.Sprintf("the CRD of %s does not serve %s", gvk.Kind, gvk.Version)})
}

// commit puts in place what a checked object means for the others.
func (s *session) commit(ctx context.Context, o *syncObject, v verdict.Verdict) error {
	switch {
	case !v.Accepted() || v.After == nil:
		// What is in a refused namespace, or names a refused class, may have faults of its own to show.
		if isNew := o.Head != nil && v.Before == nil; isNew && isInput(o) && !is(limitKinds...)(o) {
			delete(s.store.placeholders, o.ID)
			return s.store.putPlaceholder(ctx, o.ID, nil)
		}
		return nil
	case o.ID.GroupKind == manifest.Quota:
		return s.quotas.enforce(ctx, v.After)
	case isInput(o) || s.isRule(o):
		if err := s.store.put(ctx, v.After); err != nil {
			return err
		}
	case isExclusive(o):
		// Only a real apply moves a node port. One that has to be recreated is refused, and keeps what it holds.
		delete(s.store.applied, o.ID)
		_, _ = s.store.apply(ctx, o.Policy, withoutServerFields(o.head), v.Before)
	}
	return s.quotas.charge(ctx, o.ID.Namespace, usage{v.After, 1}, usage{v.Before, -1})
}

// prune removes the admission inputs and the pods that the change deletes, which a deployer does after it has applied the rest.
func (s *session) prune(ctx context.Context) error {
	for _, o := range s.job.objects {
		v, checked := s.verdicts[o]
		isRemoved := o.edited && o.Head == nil
		deleted := isRemoved && (!checked || v.Action == verdict.Delete)
		var err error
		switch {
		case !deleted:
		case s.isRule(o) || isAccount(o) && o.ID.Name != defaultAccount:
			delete(s.quotas.quotas, o.ID)
			err = s.store.remove(ctx, o.ID)
		case hasPods(o):
			err = s.quotas.charge(ctx, o.ID.Namespace, usage{workload.TrialPod(o.base), -lastingPods(o.base)})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isExclusive reports whether an object takes or gives up something that only one can have.
func isExclusive(o *syncObject) bool {
	return o.Head != nil && slices.ContainsFunc(o.Manifests(), func(m *manifest.Manifest) bool {
		return hasFixedPort(m.Object) || o.ID.GroupKind == manifest.PriorityClass && m.Object.Object["globalDefault"] == true
	})
}

// hasFixedPort reports whether an object is a Service that names a node port or an address. It may be nil.
func hasFixedPort(o *manifest.Object) bool {
	return o != nil && manifest.KindOf(o) == manifest.Service && len(manifest.NodePorts(o))+len(manifest.ClusterIPs(o)) > 0
}

func hasCause(v verdict.Verdict, types ...verdict.CauseType) bool {
	hasType := func(cause verdict.Cause) bool { return slices.Contains(types, cause.Type) }
	return v.Action == verdict.Rejected && slices.ContainsFunc(v.Causes, hasType)
}
