package predict

import (
	"cmp"
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/diff/cluster"
	"github.com/org/diffbot/internal/kube/manifest"
)

// copies are what was read from a cluster for one session.
type copies struct {
	cluster *connection
	// stored holds each object as the cluster has it: none for a new one, two for a rename.
	stored map[*syncObject][]*manifest.Object
	errs   map[*syncObject]error
	// namespaces holds those that the cluster has, and nil for one that could not be read.
	namespaces map[string]*manifest.Object
	// unlisted are the kinds that admission consults and the cluster did not give up.
	unlisted        map[schema.GroupKind]bool
	remarks, errors []string
}

// readCopies reads some objects and their namespaces, as far as the job may.
func readCopies(ctx context.Context, j *job, c *connection, all syncObjects) *copies {
	all = all.without(func(o *syncObject) bool { return j.outside(o.ID) })
	r := &copies{
		cluster: c, stored: map[*syncObject][]*manifest.Object{}, errs: map[*syncObject]error{},
		namespaces: map[string]*manifest.Object{}, unlisted: map[schema.GroupKind]bool{},
	}
	names := namespacesOf(all)
	namespaces, errs := cluster.Map(names, func(name string) (*manifest.Object, error) {
		return cluster.Get(ctx, c.client.Resource(namespaceResource), name)
	})
	for i, name := range names {
		if r.failed(errs[i]) {
			r.namespaces[name] = nil
		} else if namespaces[i] != nil {
			r.namespaces[name] = namespaces[i]
		}
	}
	// A namespace that is not there yet holds nothing to read, and no right to.
	r.readStored(ctx, all.where(func(o *syncObject) bool {
		_, exists := r.namespaces[o.ID.Namespace]
		return exists || o.ID.Namespace == ""
	}))
	return r
}

func (r *copies) readStored(ctx context.Context, all syncObjects) {
	reader := cluster.NewReader(r.cluster.client)
	for _, o := range all {
		reader.Expect(resourceIn(r.cluster.kinds, o), o.ID.Namespace)
	}
	found, errs := cluster.Map(all, func(o *syncObject) (found []*manifest.Object, failure error) {
		resource := resourceIn(r.cluster.kinds, o)
		var names []string
		for _, m := range o.Manifests() {
			if m.GetName() != "" && !resource.Empty() && manifest.Unaddressable(m.Object) == "" {
				names = append(names, m.GetName())
			}
		}
		for _, name := range slices.Compact(names) {
			stored, err := reader.Get(ctx, resource, o.ID.Namespace, name)
			failure = cmp.Or(failure, err)
			if stored != nil && err == nil {
				found = append(found, stored)
			}
		}
		return found, failure
	})
	for i, o := range all {
		r.stored[o], r.errs[o] = found[i], errs[i]
	}
}

// resourceIn returns where a server keeps an object, in another version if need be. It is empty for an unknown kind.
func resourceIn(kinds cluster.Kinds, o *syncObject) schema.GroupVersionResource {
	resource, served := kinds.Resource(o.gvk())
	if !served {
		resource, _ = kinds.Preferred(o.ID.GroupKind)
	}
	return resource
}

// failed reports whether the cluster did not give something up. Lacking the right is worth a
// remark, since the mode is made for small roles. Anything else is a failure.
func (r *copies) failed(err error) bool {
	if apierrors.IsForbidden(err) {
		r.remarks = append(r.remarks, "The sandbox checked without some of what admission consults: "+cluster.Explain(err)+".")
	} else if err != nil {
		r.errors = append(r.errors, "the cluster could not be copied in full: "+cluster.Explain(err))
	}
	return err != nil
}

// readInputs returns the policies, classes and limits that check some objects, and the ServiceAccounts that users name.
// known are the kinds that the sandbox has.
func (r *copies) readInputs(ctx context.Context, known cluster.Kinds, checked syncObjects, users []*manifest.Object) []*manifest.Object {
	kinds := slices.Clone(policyKinds)
	for _, o := range checked {
		for _, class := range Classes(o.ID.GroupKind) {
			if !slices.Contains(kinds, class) {
				kinds = append(kinds, class)
			}
		}
	}
	var namespaces []string
	for name, namespace := range r.namespaces {
		if namespace != nil {
			namespaces = append(namespaces, name)
		}
	}
	rules := r.list(ctx, known, kinds, []string{""})
	limits := r.list(ctx, known, limitKinds, namespaces)
	return slices.Concat(rules, limits, r.readParameters(ctx, known, rules, namespaces), r.readAccounts(ctx, users))
}

func (r *copies) readAccounts(ctx context.Context, users []*manifest.Object) []*manifest.Object {
	var ids []manifest.ID
	for _, user := range users {
		for _, id := range dependencies(user) {
			_, exists := r.namespaces[id.Namespace]
			isReadable := exists && id.GroupKind == serviceAccount && manifest.Unaddressable(placeholder(id, nil)) == ""
			if isReadable && !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
	}
	accounts, errs := cluster.Map(ids, func(id manifest.ID) (*manifest.Object, error) {
		return cluster.Get(ctx, r.cluster.client.Resource(accountResource).Namespace(id.Namespace), id.Name)
	})
	for i, err := range errs {
		if r.failed(err) {
			r.unlisted[serviceAccount] = true
			accounts[i] = nil
		}
	}
	return slices.DeleteFunc(accounts, func(o *manifest.Object) bool { return o == nil })
}

// readParameters returns the built-in objects that policy bindings name. Secrets stay in the cluster.
func (r *copies) readParameters(
	ctx context.Context, known cluster.Kinds, rules []*manifest.Object, namespaces []string,
) []*manifest.Object {
	var found []*manifest.Object
	for _, binding := range rules {
		ref := manifest.Map(binding.Object, "spec", "paramRef")
		policies := slices.DeleteFunc(slices.Clone(rules), func(policy *manifest.Object) bool {
			return ref == nil || policy.GetName() != manifest.String(binding.Object, "spec", "policyName")
		})
		for _, kind := range paramKinds(policies) {
			where := []string{manifest.String(ref, "namespace")}
			if served, _ := known.Lookup(kind); served.Namespaced && where[0] == "" {
				where = namespaces
			}
			if kind != manifest.Secret {
				params := r.list(ctx, known, []schema.GroupKind{kind}, where)
				found = append(found, slices.DeleteFunc(params, func(o *manifest.Object) bool { return !names(binding, o) })...)
			}
		}
	}
	return found
}

// list returns the objects of those kinds that both servers know, and records the kinds that it could not get.
func (r *copies) list(ctx context.Context, known cluster.Kinds, kinds []schema.GroupKind, namespaces []string) []*manifest.Object {
	type listing struct {
		kind      schema.GroupKind
		resource  schema.GroupVersionResource
		namespace string
	}
	var listings []listing
	for _, kind := range kinds {
		resource, isKnown := known.Preferred(kind)
		if _, served := r.cluster.kinds.Resource(kind.WithVersion(resource.Version)); isKnown && served {
			for _, namespace := range namespaces {
				listings = append(listings, listing{kind: kind, resource: resource, namespace: namespace})
			}
		}
	}
	items, errs := cluster.Map(listings, func(l listing) ([]*manifest.Object, error) { return r.cluster.list(ctx, l.resource, l.namespace) })
	for i, l := range listings {
		if r.failed(errs[i]) {
			r.unlisted[l.kind] = true
		}
	}
	return slices.Concat(items...)
}

func (c *connection) list(ctx context.Context, resource schema.GroupVersionResource, namespace string) ([]*manifest.Object, error) {
	list, err := c.client.Resource(resource).Namespace(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	items := make([]*manifest.Object, len(list.Items))
	for i := range list.Items {
		items[i] = &list.Items[i]
	}
	return items, nil
}
