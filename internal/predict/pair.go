package predict

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/cluster"
	"github.com/org/diffbot/internal/manifest"
	"github.com/org/diffbot/internal/secret"
)

// pair matches the objects of base and head by identity. That takes knowing which kinds have a
// namespace. fallback is the namespace of the kubeconfig's context.
func (r *run) pair(kinds cluster.Kinds, fallback string) {
	namespaced := r.scopes(kinds)
	items := map[manifest.ID]*item{}
	add := func(side Side, o *manifest.Object) (*item, *manifest.Object) {
		placed := o
		namespace := cmp.Or(o.GetNamespace(), side.Sync.Namespace, r.Namespace, fallback, "default")
		if !namespaced(o) {
			namespace = ""
		}
		if namespace != o.GetNamespace() {
			placed = o.DeepCopy()
			placed.SetNamespace(namespace)
		}
		id := manifest.IDOf(placed)
		if items[id] == nil {
			items[id] = &item{id: id}
		}
		it := items[id]
		it.variables = slices.Compact(slices.Sorted(slices.Values(slices.Concat(it.variables, side.Unresolved[o]))))
		it.encrypted = it.encrypted || (o.Object["sops"] != nil || id.GroupKind == manifest.Secret) && holds(o.Object, secret.Encrypted)
		return it, placed
	}
	for _, o := range r.Base.Objects {
		it, placed := add(r.Base, o)
		it.Base = placed
	}
	for _, o := range r.Head.Objects {
		it, placed := add(r.Head, o)
		it.Head = placed
	}
	joinRenames(items)
	r.items = slices.SortedFunc(maps.Values(items), func(a, b *item) int { return a.id.Compare(b.id) })
	for _, it := range r.items {
		r.treat(it)
	}
}

// scopes returns a function that says whether an object's kind has a namespace.
func (r *run) scopes(kinds cluster.Kinds) func(*manifest.Object) bool {
	all := slices.Concat(r.Base.Objects, r.Head.Objects)
	kinds = kinds.With(crdsIn(slices.Concat(r.Arriving, all))...)
	guessed := map[schema.GroupKind]bool{}
	return func(o *manifest.Object) bool {
		kind := manifest.KindOf(o)
		if served, found := kinds.Lookup(kind); found {
			return served.Namespaced
		}
		if _, found := guessed[kind]; !found {
			guessed[kind] = r.guessNamespaced(o, all, kinds.Empty())
		}
		return guessed[kind]
	}
}

// guessNamespaced stands in for a server that does not know a kind, or was not asked.
func (r *run) guessNamespaced(o *manifest.Object, all []*manifest.Object, unasked bool) bool {
	kind := manifest.KindOf(o)
	if manifest.BuiltIn(kind.Group) {
		return !manifest.ClusterScoped(kind)
	}
	if !unasked {
		if crd := cmp.Or(r.Head.schema(o.GroupVersionKind()), r.Base.schema(o.GroupVersionKind())); crd != nil {
			return manifest.String(crd.Object, "spec", "scope") != "Cluster"
		}
	}
	if manifest.SeemsClusterScoped(kind) {
		return false
	}
	return cmp.Or(r.Head.Sync.Namespace, r.Base.Sync.Namespace, r.Namespace) != "" ||
		slices.ContainsFunc(all, func(other *manifest.Object) bool { return manifest.KindOf(other) == kind && other.GetNamespace() != "" })
}

func (s Side) schema(gvk schema.GroupVersionKind) *manifest.Object {
	if s.Schema == nil {
		return nil
	}
	return s.Schema(gvk)
}

func crdsIn(objects []*manifest.Object) []*manifest.Object {
	return slices.DeleteFunc(slices.Clone(objects), func(o *manifest.Object) bool { return manifest.KindOf(o) != manifest.CRD })
}

// hashSuffix is what kustomize adds to the name of a generated object: ten characters of its own alphabet.
var hashSuffix = regexp.MustCompile(`-[24-9bcdfghkmt]{10}$`)

// joinRenames makes one item of a generated object that left under one hash and came under another.
func joinRenames(items map[manifest.ID]*item) {
	stems := map[manifest.ID][]*item{}
	for id, it := range items {
		generated := (id.GroupKind == manifest.ConfigMap || id.GroupKind == manifest.Secret) && hashSuffix.MatchString(id.Name)
		if generated && (it.Base == nil || it.Head == nil) {
			id.Name = hashSuffix.ReplaceAllString(id.Name, "")
			stems[id] = append(stems[id], it)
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
		renamed.Base, renamed.encrypted = old.Base, renamed.encrypted || old.encrypted
		if renamed.variables == nil {
			renamed.variables = old.variables
		}
		delete(items, old.id)
	}
}

// treat sets how an item is deployed, and settles it if the deployer leaves it alone.
func (r *run) treat(it *item) {
	t := r.Head.Sync.Treat(it.subject())
	it.treatment, it.differs = t, !manifest.Same(it.Base, it.Head)
	it.Method, it.FieldManager = cmp.Or(r.Strategy.Method, t.Strategy.Method), cmp.Or(r.Strategy.Manager, t.Strategy.Manager)
	it.Force, it.Ignore, it.IgnoreManagers = r.Force || t.Force, t.Ignore, t.IgnoreManagers
	if r.Fields != nil {
		var ignore []string
		ignore, it.Mask = r.Fields(it.id)
		it.Ignore = slices.Concat(it.Ignore, ignore)
	}
	switch {
	case t.Skip != "":
		if it.leave(); it.differs {
			r.remark(fmt.Sprintf("%s is edited to no effect: %s.", it.id, t.Skip))
		}
	case it.Head == nil && t.Keep != "":
		it.leave()
		it.note(diff.NoteStaysLive, "It is removed from the manifests, but stays in the cluster: "+t.Keep+".")
	case t.Hook && !it.differs:
		// A hook comes and goes with each sync, so what the cluster has of it says nothing.
		it.leave()
	case it.subject().GetName() == "" && it.Head != nil:
		it.Base = nil
	}
}

// redefined returns the kinds whose CRD the change adds or edits.
func (r *run) redefined() map[schema.GroupKind]bool {
	kinds := map[schema.GroupKind]bool{}
	for _, it := range r.items {
		if it.id.GroupKind == manifest.CRD && it.Head != nil && (it.Base == nil || !manifest.SameSpec(it.Base, it.Head)) {
			kinds[manifest.Defined(it.Head)] = true
		}
	}
	return kinds
}
