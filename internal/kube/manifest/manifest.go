package manifest

import (
	"maps"
	"reflect"
	"slices"
)

// A Manifest is an object as its deployer would apply it, with what is known about how it was made.
// Nothing changes a manifest once it is built, since one build may serve several targets.
type Manifest struct {
	*Object
	Origin Origin
	// Variables names those that are left in it as ${NAME}, because their values are unknown.
	Variables []string
	// Assumed says why it may not be what the deployer sends, such as "it was rendered with the chart's
	// default values". A refusal of it is then no rejection, and it is never compared with a cluster.
	Assumed string
	// SecretFields are the paths of the fields that a secret value went into, outside a Secret's data.
	SecretFields []string
	// LookupFields are the paths of the fields that Helm fills from the cluster with lookup.
	// ShapedByLookup means that it may have such values in other places too.
	LookupFields   []string
	ShapedByLookup bool
	// RandomFields are the paths of the fields that a real render fills with a random value, the time or a
	// new certificate. They hold constants here.
	RandomFields []string
	// RandomPasswords are the keys of a Secret that each sync fills with new random text, which no lookup keeps.
	RandomPasswords []string
}

// An Origin is where a manifest is written, as a path from the top of the repository.
// Line is 0 when unknown, and File is empty for what comes from elsewhere.
type Origin struct {
	File string
	Line int
}

// ID returns the manifest's identity.
func (m *Manifest) ID() ID { return IDOf(m.Object) }

// HasRandomName reports whether each sync gives it another name.
func (m *Manifest) HasRandomName() bool { return slices.Contains(m.RandomFields, "metadata.name") }

// Objects returns the objects of some manifests.
func Objects(manifests []*Manifest) []*Object {
	objects := make([]*Object, len(manifests))
	for i, m := range manifests {
		objects[i] = m.Object
	}
	return objects
}

// In returns the manifest in a namespace: itself if it is there already, and else a copy.
func (m *Manifest) In(namespace string) *Manifest {
	if m.GetNamespace() == namespace {
		return m
	}
	placed := *m
	placed.Object = m.DeepCopy()
	placed.SetNamespace(namespace)
	return &placed
}

// Same reports whether both objects exist and have the same fields.
func Same(a, b *Object) bool { return a != nil && b != nil && (a == b || equal(a.Object, b.Object)) }

// SameButLabels reports whether two objects differ in nothing but labels and annotations. Either may be nil.
func SameButLabels(a, b *Object) bool {
	return a != nil && b != nil && equal(withoutLabels(a), withoutLabels(b))
}

func withoutLabels(o *Object) map[string]any {
	metadata := maps.Clone(Map(o.Object, "metadata"))
	delete(metadata, "labels")
	delete(metadata, "annotations")
	fields := maps.Clone(o.Object)
	fields["metadata"] = metadata
	return fields
}

// SameSpec reports whether two objects have the same spec.
func SameSpec(a, b *Object) bool { return equal(a.Object["spec"], b.Object["spec"]) }

// equal is reflect.DeepEqual with a short cut for what JSON decodes to. Each object is compared several
// times, and reflection would take a sixth of a large comparison.
func equal(a, b any) bool {
	switch a := a.(type) {
	case string, int64, bool, nil:
		return a == b
	case map[string]any:
		b, isMap := b.(map[string]any)
		return isMap && (a == nil) == (b == nil) && maps.EqualFunc(a, b, equal)
	case []any:
		b, isList := b.([]any)
		return isList && (a == nil) == (b == nil) && slices.EqualFunc(a, b, equal)
	}
	return reflect.DeepEqual(a, b)
}
