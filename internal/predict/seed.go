package predict

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/apply"
	"github.com/org/diffbot/internal/cluster"
	"github.com/org/diffbot/internal/manifest"
	"github.com/org/diffbot/internal/secret"
)

// A rehearsal is a stage that is filled by really applying the base.
type rehearsal struct {
	*stage
	// unseeded holds the subjects whose base the sandbox would not take.
	unseeded map[*item]bool
	// refusals holds the reasons for which it refuses a subject's base.
	refusals map[*item][]string
}

// rehearse judges some items against the base revision.
func (r *run) rehearse(ctx context.Context, box *box, subjects []*item) {
	s := &rehearsal{&stage{run: r, box: box, subjects: subjects, seeded: true}, map[*item]bool{}, map[*item][]string{}}
	s.beforeCRDs = func(ctx context.Context, crds []*item) error {
		s.seed(ctx, crds)
		if err := s.establish(ctx, crds); err != nil {
			return err
		}
		return s.recordRefusals(ctx, filter(crds, func(it *item) bool { return s.unseeded[it] }))
	}
	restore := make([]func(), len(subjects))
	for i, it := range subjects {
		restore[i] = it.fillPlaceholders()
	}
	s.perform(ctx, s.fill)
	for i, it := range subjects {
		restore[i]()
		s.excuse(it)
		s.noteAssumptions(it)
	}
}

// fill applies the base of the subjects, and of what they are judged by. Policies come last, as
// they do not apply to what a cluster held before them.
func (s *rehearsal) fill(ctx context.Context) error {
	isParameter := s.parameterTest()
	newPins := slices.ContainsFunc(s.subjects, func(it *item) bool { return pins(it.Head) })
	consulted := is(slices.Concat(classKinds, limitKinds)...)
	objects := s.where(func(it *item) bool {
		return isParameter(it) || consulted(it) || newPins && pins(it.Base)
	})
	objects = slices.DeleteFunc(union(objects, s.subjects), is(manifest.CRD))

	for kind, items := range customKinds(objects) {
		var own *manifest.Object
		if crd := s.ownCRD(kind); crd != nil {
			own = crd.Base
		}
		if slices.ContainsFunc(items, func(it *item) bool { return it.Base != nil }) {
			if err := s.define(ctx, items, own, borrow(s.Base, items, func(it *item) *manifest.Object { return it.Base })); err != nil {
				return err
			}
		}
	}
	if err := s.seedNamespaces(ctx, objects); err != nil {
		return err
	}
	s.seed(ctx, filter(objects, consulted))
	if err := errors.Join(s.standInClasses(ctx), s.box.Settle(ctx)); err != nil {
		return err
	}
	rest := slices.DeleteFunc(objects, is(slices.Concat(classKinds, limitKinds, policyKinds, namespaceKinds)...))
	// A port that is assigned at random must not take one that another Service pins.
	s.seed(ctx, filter(rest, func(it *item) bool { return pins(it.Base) }))
	s.seed(ctx, filter(rest, func(it *item) bool { return !pins(it.Base) }))
	if err := s.bindClaims(ctx); err != nil {
		return err
	}
	policies := s.where(is(policyKinds...))
	s.seed(ctx, policies)
	return s.recordRefusals(ctx, filter(s.subjects, func(it *item) bool {
		return it.Base != nil && it.id.GroupKind != manifest.CRD && (s.unseeded[it] || len(policies) > 0 || !manifest.Same(it.Base, untied(it.Base)))
	}))
}

func union(a, b []*item) []*item {
	all := slices.Concat(a, b)
	slices.SortFunc(all, func(x, y *item) int { return x.id.Compare(y.id) })
	return slices.Compact(all)
}

// seedNamespaces applies the declared namespaces that objects live in, and makes up the others.
func (s *rehearsal) seedNamespaces(ctx context.Context, objects []*item) error {
	used := map[string]bool{}
	for _, it := range objects {
		used[it.id.Namespace] = it.id.Namespace != ""
	}
	declared := s.where(func(it *item) bool {
		return it.id.GroupKind == manifest.Namespace && it.Base != nil && (used[it.id.Name] || slices.Contains(objects, it))
	})
	s.seed(ctx, declared)
	for _, it := range declared {
		used[it.id.Name] = used[it.id.Name] && s.unseeded[it]
	}
	for name, missing := range used {
		if missing && !slices.Contains(systemNamespaces, name) {
			if err := s.standInNamespace(ctx, name); err != nil {
				return err
			}
		}
	}
	return nil
}

// seed applies the items' base manifests for real.
func (s *rehearsal) seed(ctx context.Context, items []*item) {
	items = filter(items, func(it *item) bool { return it.Base != nil && it.Base.GetName() != "" })
	refused := make([]bool, len(items))
	cluster.Each(len(items), func(i int) { refused[i] = s.applyForReal(ctx, items[i], untied(s.servedBase(items[i]))) != nil })
	for i, it := range items {
		s.unseeded[it] = refused[i]
	}
}

// servedBase returns the base manifest. If its version is gone, a cluster that still has the object
// serves it in the head's.
func (s *rehearsal) servedBase(it *item) *manifest.Object {
	base := it.Base.DeepCopy()
	if _, served := s.kinds.Resource(base.GroupVersionKind()); !served && it.Head != nil {
		base.SetAPIVersion(it.Head.GetAPIVersion())
	}
	return base
}

// untied returns a copy of an exported manifest without what ties it to an object in some other cluster.
func untied(desired *manifest.Object) *manifest.Object {
	desired = desired.DeepCopy()
	desired.SetUID("")
	desired.SetResourceVersion("")
	desired.SetManagedFields(nil)
	return desired
}

func (s *stage) applyForReal(ctx context.Context, it *item, desired *manifest.Object) error {
	resource, served := s.kinds.Resource(desired.GroupVersionKind())
	if !served {
		return errors.New("not served")
	}
	desired = desired.DeepCopy()
	secret.Unwrap(desired.Object)
	client := s.box.client.Resource(resource).Namespace(desired.GetNamespace())
	strategy := apply.Choose(apply.Strategy{Method: it.Method, Manager: it.FieldManager}, nil)
	var live *manifest.Object
	if strategy.Method != apply.ServerSide {
		var err error
		if live, err = cluster.Get(ctx, client, desired.GetName()); err != nil {
			return err
		}
	}
	_, err := strategy.Send(ctx, client, desired, live, nil)
	return err
}

// recordRefusals asks what the sandbox has against the items' base manifests.
func (s *rehearsal) recordRefusals(ctx context.Context, items []*item) error {
	var pairs []diff.Pair
	items = filter(items, func(it *item) bool {
		pair := it.Pair
		var served bool
		pair.Base, pair.Head = nil, s.servedBase(it)
		if pair.Resource, served = s.kinds.Resource(pair.Head.GroupVersionKind()); served {
			pairs = append(pairs, pair)
		}
		return served
	})
	if len(items) == 0 {
		return nil
	}
	if err := s.box.Settle(ctx); err != nil {
		return err
	}
	changes, err := s.box.engine.Compare(ctx, pairs, diff.Options{Seeded: true})
	for i, it := range items {
		if changes[i].Action == diff.Rejected {
			s.refusals[it] = changes[i].Reasons
		}
	}
	return err
}

var listIndex = regexp.MustCompile(`\[\d+\]`)

// excuse keeps the sandbox's quarrel with the base from counting against the change.
func (s *rehearsal) excuse(it *item) {
	old := s.refusals[it]
	isNew := func(reason string) bool {
		return !slices.ContainsFunc(old, func(known string) bool {
			known = strings.ReplaceAll(known, it.Base.GetName(), it.id.Name)
			return listIndex.ReplaceAllString(known, "") == listIndex.ReplaceAllString(reason, "")
		})
	}
	why := "it is not served"
	if len(old) > 0 {
		why = strings.TrimSuffix(old[0], ".")
	}
	switch rejected := it.change.Action == diff.Rejected; {
	case rejected && (it.Head == nil || slices.ContainsFunc(it.change.Reasons, isNew)):
	case (rejected || s.unseeded[it]) && !it.differs:
		it.leave()
	case rejected && it.opaque() != "" && slices.ContainsFunc(it.change.Reasons, it.mayBePlaceholder):
		// finish says so in better words.
	case rejected:
		s.imply(it, "The sandbox refuses it in the base too, so this change is not the cause: "+why+".")
	case s.unseeded[it] && !slices.ContainsFunc(it.change.Notes, isUnverified):
		kept := slices.DeleteFunc(it.change.Notes, func(n diff.Note) bool { return n.Code != diff.NoteServerWarning && n.Code != diff.NoteSchemaUnchecked })
		s.imply(it, "The sandbox refuses it in the base, so the step from there was not checked: "+cmp.Or(it.opaque(), why)+".")
		it.change.Notes = append(it.change.Notes, kept...)
	}
}
