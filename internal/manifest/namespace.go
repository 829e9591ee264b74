package manifest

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

// DefinesNamespaced reports whether the objects of a CRD's kind have a namespace.
func DefinesNamespaced(crd *Object) bool { return String(crd.Object, "spec", "scope") != "Cluster" }
