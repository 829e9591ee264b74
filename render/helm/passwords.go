package helm

import (
	"slices"

	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/internal/kube/manifest"
)

// markPasswords says of each Secret which keys get new random text at each sync. It needs the marks of
// markRandom and markLookups, and renders only where those leave a doubt.
func (m marker) markPasswords(first output) {
	if !first.draws || !slices.ContainsFunc(m.objects, func(o chartObject) bool { return len(randomKeys(o)) > 0 }) {
		return
	}
	findsStored := m.Chart.Installed && m.lookups.called
	if first.onlyDraws && !findsStored {
		for _, o := range m.objects {
			o.RandomPasswords = randomKeys(o)
		}
		return
	}
	next := run{redraws: true, revision: m.Chart.Revision}
	if findsStored {
		next.lookup = (&storedObjects{objects: m.objects, namespace: m.Chart.Namespace}).lookup
	}
	other, failure := m.renderRun(m.filled, next)
	if failure != nil {
		return
	}
	for i, d := range compare(m.objects, other.objects) {
		redrawn := dataKeys(d.fields)
		m.objects[i].RandomPasswords = slices.DeleteFunc(randomKeys(m.objects[i]), func(key string) bool { return !slices.Contains(redrawn, key) })
	}
}

// randomKeys returns the keys of a Secret that vary from render to render, and that no lookup may fill.
func randomKeys(o chartObject) []string {
	if o.ID().GroupKind != manifest.Secret || o.ShapedByLookup {
		return nil
	}
	// These paths were printed from parsed ones.
	random, _ := field.ParseAll(slices.DeleteFunc(slices.Clone(o.RandomFields), func(path string) bool {
		return slices.Contains(o.LookupFields, path)
	})...)
	return dataKeys(random)
}

func dataKeys(paths []field.Path) []string {
	var keys []string
	for _, path := range paths {
		if len(path) == 2 && (path[0].Key == "data" || path[0].Key == "stringData") {
			keys = append(keys, path.LastKey())
		}
	}
	return keys
}
