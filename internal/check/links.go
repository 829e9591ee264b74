package check

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/kube/workload"
)

// A link is one use of a [Reference].
type link struct {
	to manifest.ID
	// part is a key, a port or a listener, or empty for the object as such.
	part          string
	waits, shared bool
}

// links returns what an object needs, without what is optional or comes from an unknown variable.
func (c *change) links(o *manifest.Object) []link {
	if o == nil {
		return nil
	}
	var links []link
	for reference, fields := range c.referencesOf(o) {
		links = reference.appendLinks(links, fields, o.GetNamespace())
	}
	return links
}

// referencesOf yields the rows that hold for an object, each with the fields at which its path starts.
func (c *change) referencesOf(o *manifest.Object) iter.Seq2[*Reference, map[string]any] {
	kind := manifest.KindOf(o)
	pod := podSpec(o)
	return func(yield func(*Reference, map[string]any) bool) {
		for i := range c.references {
			r := &c.references[i]
			fields := o.Object
			holds := slices.Contains(r.From, kind)
			if len(r.From) == 0 {
				fields = pod
				holds = pod != nil
			}
			isFollowed := holds && (r.If == "" || len(values[any](fields, r.If)) > 0)
			if isFollowed && !yield(r, fields) {
				return
			}
		}
	}
}

func (r Reference) appendLinks(links []link, fields map[string]any, namespace string) []link {
	for _, entry := range values[map[string]any](fields, r.Path) {
		id := r.names(entry, namespace)
		unused := entry["optional"] == true || entry["weight"] == int64(0)
		if unused || id.Name == "" || manifest.HasVariable(id.String()) || slices.Contains(r.Always, id.Name) {
			continue
		}
		parts := []string{"", r.DefaultPart}
		if r.Part != "" && len(values[any](entry, r.Part)) > 0 {
			parts = parts[:1]
			for _, part := range values[any](entry, r.Part) {
				parts = append(parts, fmt.Sprint(part))
			}
		}
		for _, part := range parts {
			next := link{to: id, part: part, waits: r.Waits, shared: r.Shared}
			if !manifest.HasVariable(part) && !slices.Contains(links, next) {
				links = append(links, next)
			}
		}
	}
	return links
}

// names returns the identity in an entry of an object that is in a namespace.
func (r Reference) names(entry map[string]any, namespace string) manifest.ID {
	id := manifest.ID{
		GroupKind: schema.GroupKind{Group: r.To.Group, Kind: cmp.Or(manifest.String(entry, "kind"), r.To.Kind)},
		Namespace: cmp.Or(manifest.String(entry, "namespace"), namespace),
		Name:      manifest.String(entry, cmp.Or(r.Name, "name")),
	}
	if version := manifest.String(entry, "apiVersion"); version != "" {
		id.Group = schema.FromAPIVersionAndKind(version, id.Kind).Group
	}
	id.Group = cmp.Or(manifest.String(entry, "group"), manifest.String(entry, "apiGroup"), id.Group)
	// An annotation has its kind and group beside it, as in cert-manager.io/issuer-kind.
	id.Kind = cmp.Or(manifest.String(entry, r.Name+"-kind"), id.Kind)
	id.Group = cmp.Or(manifest.String(entry, r.Name+"-group"), id.Group)
	if isClusterWide(id.GroupKind) {
		id.Namespace = ""
	}
	return id
}

func isClusterWide(kind schema.GroupKind) bool {
	return manifest.ClusterScoped(kind) || manifest.SeemsClusterScoped(kind)
}

// podSpec returns a workload's pod spec with its init containers among the others, and without the volumes
// that the kubelet never sets up: those that no container uses, and those that a claim template replaces.
func podSpec(o *manifest.Object) map[string]any {
	spec := manifest.Map(workload.Template(o), "spec")
	if spec == nil {
		return nil
	}
	var containers, used, volumes []any
	for _, container := range workload.Containers(o) {
		containers = append(containers, container)
		used = slices.Concat(used, values[any](container, "volumeMounts.name"), values[any](container, "volumeDevices.name"))
	}
	replaced := values[any](o.Object, "spec.volumeClaimTemplates.metadata.name")
	for _, volume := range manifest.Maps(spec, "volumes") {
		name := any(manifest.String(volume, "name"))
		if slices.Contains(used, name) && !slices.Contains(replaced, name) {
			volumes = append(volumes, volume)
		}
	}
	return map[string]any{
		"containers":         containers,
		"volumes":            volumes,
		"imagePullSecrets":   spec["imagePullSecrets"],
		"serviceAccountName": cmp.Or(manifest.String(spec, "serviceAccountName"), manifest.String(spec, "serviceAccount")),
	}
}

// values returns the values of a type that a path leads to. The key * stands for each value of a map.
func values[T any](value any, path string) []T {
	key, rest, _ := strings.Cut(path, ".")
	fields, isMap := value.(map[string]any)
	items, isList := value.([]any)
	var found []T
	switch {
	case isList:
		for _, item := range items {
			found = append(found, values[T](item, path)...)
		}
	case path == "":
		if typed, isWanted := value.(T); isWanted {
			found = []T{typed}
		}
	case isMap && key == "*":
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			found = append(found, values[T](fields[name], rest)...)
		}
	case isMap:
		found = values[T](fields[key], rest)
	}
	return found
}
