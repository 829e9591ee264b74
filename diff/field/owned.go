package field

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	smd "sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// Owned returns the fields that an entry of managedFields owns.
func Owned(entry metav1.ManagedFieldsEntry) []Path {
	var set smd.Set
	if entry.FieldsV1 == nil || set.FromJSON(entry.FieldsV1.GetRawReader()) != nil {
		return nil
	}
	var paths []Path
	for owned := range set.Leaves().All() {
		if path := fromElements(owned); path != nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// Owners returns the managers that own a field of a stored object, or a part of it.
func Owners(stored metav1.Object, field Path) []string {
	var owners []string
	for _, entry := range stored.GetManagedFields() {
		if slices.ContainsFunc(Owned(entry), func(owned Path) bool { return owned.HasPrefix(field) }) {
			owners = append(owners, entry.Manager)
		}
	}
	return owners
}

// fromElements returns nil for a member of a set of scalars, which a Path cannot name.
func fromElements(elements smd.Path) Path {
	path := make(Path, len(elements))
	for i, element := range elements {
		switch {
		case element.FieldName != nil:
			path[i].Key = *element.FieldName
		case element.Key != nil:
			path[i].Item = true
			for _, key := range *element.Key {
				path[i].Where = append(path[i].Where, Condition{key.Name, fmt.Sprint(key.Value.Unstructured())})
			}
		default:
			return nil
		}
	}
	return path
}
