package helm

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/internal/kube/manifest"
)

// Helm's lookup finds nothing here, so the cluster's objects have values that no render has, and a diff against
// them would print those. To learn where, the chart is rendered again with a lookup that finds everything.

// lookups is what a release knows of its templates' calls of lookup.
type lookups struct {
	called bool
	// keys, if set, are those that each object is found with.
	keys []string
}

// watch returns a template's lookup, which records that it was called. given may be nil.
func (l *lookups) watch(given lookupFunc) lookupFunc {
	return func(apiVersion, kind, namespace, name string) (map[string]any, error) {
		l.called = true
		switch {
		case l.keys != nil && name == "":
			return map[string]any{"items": []any{l.madeUp(apiVersion, kind, namespace, name)}}, nil
		case l.keys != nil:
			return l.madeUp(apiVersion, kind, namespace, name), nil
		case given != nil:
			return given(apiVersion, kind, namespace, name)
		}
		return map[string]any{}, nil
	}
}

func (l *lookups) madeUp(apiVersion, kind, namespace, name string) map[string]any {
	// This is "stored" in base64, as a Secret would have it.
	const value = "c3RvcmVk"
	entries := func() map[string]any {
		all := make(map[string]any, len(l.keys))
		for _, key := range l.keys {
			all[key] = value
		}
		return all
	}
	metadata := entries()
	maps.Copy(metadata, map[string]any{
		"name": cmp.Or(name, "stored"), "namespace": namespace, "labels": entries(), "annotations": entries(),
	})
	return map[string]any{
		"apiVersion": apiVersion, "kind": kind, "metadata": metadata, "data": entries(), "spec": entries(), "status": entries(),
	}
}

var (
	keyInTemplate = regexp.MustCompile(`"([\w./-]+)"|\.(\w+)`)
	lookupCall    = regexp.MustCompile(`\{\{[^}]*\blookup\s+["$.(]`)
)

// possibleKeys returns each word that a template may use as a key of what it looks up.
func (m marker) possibleKeys() []string {
	keys := sets.New("key")
	for _, file := range templatesOf(m.chart) {
		for _, match := range keyInTemplate.FindAllSubmatch(file.Data, -1) {
			keys.Insert(string(bytes.Join(match[1:], nil)))
		}
	}
	manifest.EachString([]any{m.values, m.chart.Values}, func(text string) { keys.Insert(text) })
	for _, o := range m.objects {
		maps.Copy(keys, sets.KeySet(manifest.Map(o.Object.Object, "data")))
	}
	return sets.List(keys)
}

// markLookups says of each object where it may hold what lookup found. Under helm template, that finds nothing.
func (m marker) markLookups() {
	if !m.Chart.Installed || !m.lookups.called {
		return
	}
	// What the chart says about made-up objects is no warning.
	probe := *m.release
	probe.warnings = nil
	probe.lookups = lookups{keys: m.possibleKeys()}
	other, failure := probe.render(m.filled, 0)
	for i, d := range compare(m.objects, other.objects) {
		o := m.objects[i]
		// Its template may look for a value that is not the made-up one.
		missed := len(d.fields) == 0 && callsLookup(m.chart, o.template)
		unplaced := slices.ContainsFunc(d.fields, func(field field.Path) bool { return !hasFixedPlace(o, field) })
		reshaped := failure != nil || d.reshaped
		o.ShapedByLookup = reshaped || missed || unplaced
		if !o.ShapedByLookup {
			o.LookupFields = pathStrings(d.fields)
		}
	}
}

// hasFixedPlace reports whether a field is sure to have the same path in the stored object.
func hasFixedPlace(o chartObject, path field.Path) bool {
	values := path.Find(o.Object.Object)
	inList := slices.ContainsFunc(path, func(step field.Step) bool { return step.Item })
	return !inList && len(values) == 1 && values[0] != nil
}

func callsLookup(top *chart.Chart, name string) bool {
	for _, each := range withDependencies(top) {
		for _, file := range each.Templates {
			if path.Join(each.ChartFullPath(), file.Name) == name {
				return lookupCall.Match(file.Data)
			}
		}
	}
	return false
}
