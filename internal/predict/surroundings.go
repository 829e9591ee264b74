package predict

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/cluster"
	"github.com/org/diffbot/internal/manifest"
)

// This file copies from the cluster what a mirror's subjects are judged by.

// unreadable reports whether the cluster did not give something up. Lacking the right is worth a
// remark, since the mode is made for small roles. Anything else is a failure.
func (m *mirror) unreadable(err error) bool {
	if apierrors.IsForbidden(err) {
		m.remark("The sandbox judged without some of what admission consults: " + cluster.Explain(err) + ".")
	} else if err != nil {
		m.fault(errors.New("the cluster could not be copied in full: " + cluster.Explain(err)))
	}
	return err != nil
}

func (m *mirror) copyDefinitions(ctx context.Context) error {
	for kind, items := range customKinds(m.subjects) {
		served, known := m.cluster.kinds.Lookup(kind)
		if !known {
			continue
		}
		crd, err := cluster.Get(ctx, m.cluster.client.Resource(crdResource), served.Resource+"."+kind.Group)
		if m.unreadable(err) {
			crd = borrow(m.Head, items, (*item).subject)
		}
		if err := m.define(ctx, items, crd); err != nil {
			return err
		}
	}
	return nil
}

func (m *mirror) namespaces() []string {
	var names []string
	for _, it := range m.subjects {
		if it.id.Namespace != "" && manifest.Unaddressable(it.subject()) == "" {
			names = append(names, it.id.Namespace)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (m *mirror) copyNamespaces(ctx context.Context) error {
	names := m.namespaces()
	found, errs := make([]*manifest.Object, len(names)), make([]error, len(names))
	cluster.Each(len(names), func(i int) {
		found[i], errs[i] = cluster.Get(ctx, m.cluster.client.Resource(namespaceResource), names[i])
	})
	arriving := m.arrivingNamespaces()
	for i, name := range names {
		var err error
		if m.unreadable(errs[i]) {
			err = m.standInNamespace(ctx, name)
		} else if found[i] != nil {
			m.existing = append(m.existing, name)
			err = m.put(ctx, found[i])
		} else if j := slices.IndexFunc(arriving, func(o *manifest.Object) bool { return o.GetName() == name }); j >= 0 {
			m.standIns[name] = true
			err = m.putManifest(ctx, arriving[j])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Classes returns the kinds of class that admission consults for a kind.
func Classes(kind schema.GroupKind) []schema.GroupKind {
	return map[schema.GroupKind][]schema.GroupKind{
		manifest.Claim:         {manifest.StorageClass},
		manifest.Pod:           {manifest.PriorityClass, manifest.RuntimeClass},
		manifest.PriorityClass: {manifest.PriorityClass},
		{Group: ingressClass.Group, Kind: "Ingress"}: {ingressClass},
	}[kind]
}

// copyAdmission copies the classes, limits and policies that the subjects are judged by.
func (m *mirror) copyAdmission(ctx context.Context) error {
	kinds := slices.Clone(policyKinds)
	for _, it := range m.subjects {
		for _, class := range Classes(it.id.GroupKind) {
			if !slices.Contains(kinds, class) {
				kinds = append(kinds, class)
			}
		}
	}
	copies := m.list(ctx, kinds, []string{""})
	if err := m.standInUnlisted(ctx); err != nil {
		return err
	}
	return m.put(ctx, slices.Concat(copies, m.list(ctx, limitKinds, m.existing), m.parameters(ctx, copies))...)
}

// standInUnlisted makes up the classes that the cluster did not give up. A stored claim may name
// one that its manifest leaves to the default.
func (m *mirror) standInUnlisted(ctx context.Context) error {
	for _, it := range m.subjects {
		for _, user := range append([]*manifest.Object{it.Head}, m.stored[it]...) {
			for _, class := range namedClasses(user) {
				if !m.unlisted[manifest.KindOf(class)] {
					continue
				}
				if own := m.own(class); own != nil {
					class = own.subject()
				}
				if err := m.putManifest(ctx, class); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// restsOnUnlisted reports whether admission looked at a stand-in, or missed a default, to judge an item.
func (m *mirror) restsOnUnlisted(it *item) bool {
	consults := it.change.Action != diff.Update || slices.Contains(it.change.Fields, claimSize)
	return it.arrives() && consults && slices.ContainsFunc(Classes(it.id.GroupKind), func(class schema.GroupKind) bool { return m.unlisted[class] })
}

// parameters returns the built-in objects that policy bindings name. Secrets stay in the cluster.
func (m *mirror) parameters(ctx context.Context, policies []*manifest.Object) []*manifest.Object {
	var found []*manifest.Object
	for _, binding := range policies {
		ref := manifest.Map(binding.Object, "spec", "paramRef")
		named := func(policy *manifest.Object) bool {
			return policy.GetName() == manifest.String(binding.Object, "spec", "policyName")
		}
		for _, kind := range paramKinds(slices.DeleteFunc(slices.Clone(policies), func(policy *manifest.Object) bool { return ref == nil || !named(policy) })) {
			served, _ := m.box.kinds.Lookup(kind)
			namespaces := []string{manifest.String(ref, "namespace")}
			if served.Namespaced && namespaces[0] == "" {
				namespaces = m.existing
			}
			if kind != manifest.Secret {
				params := m.list(ctx, []schema.GroupKind{kind}, namespaces)
				found = append(found, slices.DeleteFunc(params, func(o *manifest.Object) bool { return ref["name"] != nil && ref["name"] != o.GetName() })...)
			}
		}
	}
	return found
}

// list returns the objects of those kinds that both servers know, and records the kinds that it could not get.
func (m *mirror) list(ctx context.Context, kinds []schema.GroupKind, namespaces []string) (objects []*manifest.Object) {
	type listing struct {
		kind      schema.GroupKind
		resource  schema.GroupVersionResource
		namespace string
		items     []manifest.Object
		err       error
	}
	var listings []listing
	for _, kind := range kinds {
		resource, known := m.box.kinds.Preferred(kind)
		if _, served := m.cluster.kinds.Resource(kind.WithVersion(resource.Version)); known && served {
			for _, namespace := range namespaces {
				listings = append(listings, listing{kind: kind, resource: resource, namespace: namespace})
			}
		}
	}
	cluster.Each(len(listings), func(i int) {
		l := &listings[i]
		list, err := m.cluster.client.Resource(l.resource).Namespace(l.namespace).List(ctx, metav1.ListOptions{})
		if l.err = err; err == nil {
			l.items = list.Items
		}
	})
	for _, l := range listings {
		if m.unreadable(l.err) {
			m.unlisted[l.kind] = true
		}
		for i := range l.items {
			objects = append(objects, &l.items[i])
		}
	}
	return objects
}
