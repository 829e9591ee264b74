package predict

import (
	"context"
	"slices"
	"strings"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/cluster"
	"github.com/org/diffbot/internal/manifest"
)

// awaited returns what the change puts in place for other objects: namespaces and classes by their
// identity, CRDs by the kind that they define, and other rules by the kind and namespace that they judge.
func (r *run) awaited(ctx context.Context, c *connection) map[manifest.ID]bool {
	awaited := map[manifest.ID]bool{}
	for _, it := range r.items {
		edits := func(prefix string) bool {
			return slices.ContainsFunc(it.change.Fields, func(field string) bool { return strings.HasPrefix(field, prefix) })
		}
		switch {
		case !it.arrives():
		case it.id.GroupKind == manifest.CRD:
			awaited[manifest.ID{GroupKind: manifest.Defined(it.Head)}] = it.change.Action != diff.Update || edits("spec")
		case it.id.GroupKind == manifest.LimitRange:
			awaited[manifest.ID{GroupKind: manifest.Pod, Namespace: it.id.Namespace}] = true
			awaited[manifest.ID{GroupKind: manifest.Claim, Namespace: it.id.Namespace}] = true
		case it.id.GroupKind == manifest.Namespace && edits(`metadata.labels["pod-security.kubernetes.io/enforce`):
			awaited[manifest.ID{GroupKind: manifest.Pod, Namespace: it.id.Name}] = true
		case it.id.GroupKind == manifest.StorageClass:
			awaited[it.id] = edits("allowVolumeExpansion")
		default:
			awaited[it.id] = it.change.Action == diff.Create
		}
	}
	for _, crd := range crdsIn(r.Arriving) {
		awaited[manifest.ID{GroupKind: manifest.Defined(crd)}] = true
	}
	for _, namespace := range r.arrivingNamespaces() {
		if found, err := cluster.Get(ctx, c.client.Resource(namespaceResource), namespace.GetName()); found == nil && err == nil {
			awaited[manifest.IDOf(namespace)] = true
		}
	}
	return awaited
}

// arrivingNamespaces returns those that another target or the deployer creates, if this target uses them.
func (r *run) arrivingNamespaces() []*manifest.Object {
	arriving := slices.Clone(r.Arriving)
	if sync := r.Head.Sync; sync.CreateNamespace && sync.Namespace != "" {
		arriving = append(arriving, standIn(manifest.Namespace, sync.Namespace, map[string]any{}))
	}
	return slices.DeleteFunc(arriving, func(o *manifest.Object) bool {
		return manifest.KindOf(o) != manifest.Namespace || !slices.ContainsFunc(r.items, func(it *item) bool { return it.id.Namespace == o.GetName() })
	})
}

const itsNamespace = "its namespace"

// waitsFor names what an item needs among the awaited, or returns "".
func (it *item) waitsFor(awaited map[manifest.ID]bool) string {
	switch {
	case it.Head == nil:
	case awaited[manifest.ID{GroupKind: manifest.Namespace, Name: it.id.Namespace}]:
		return itsNamespace
	case awaited[manifest.ID{GroupKind: it.id.GroupKind}]:
		return "its CRD"
	case !it.differs:
	case awaited[manifest.ID{GroupKind: it.id.GroupKind, Namespace: it.id.Namespace}]:
		return "its namespace's new rules"
	case it.id.GroupKind == manifest.Claim && awaited[manifest.ID{GroupKind: manifest.StorageClass, Name: manifest.String(it.Head.Object, "spec", "storageClassName")}]:
		return "its class"
	case it.id.GroupKind != manifest.Pod:
	case awaited[manifest.ID{GroupKind: manifest.PriorityClass, Name: manifest.String(it.Head.Object, "spec", "priorityClassName")}],
		awaited[manifest.ID{GroupKind: manifest.RuntimeClass, Name: manifest.String(it.Head.Object, "spec", "runtimeClassName")}]:
		return "its class"
	}
	return ""
}
