package kustomize

import (
	"bytes"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/render/yamlnode"
)

// manyKeys is the size from which a ConfigMap or a Secret is slow to read: kustomize compares every two keys of a map.
const manyKeys = 500

// withholdLargeData takes the keys of large ConfigMaps and Secrets out of their documents, if no kustomization
// could read or change them. They go back in after the build.
func withholdLargeData(l *layout, marked []*document) {
	large := slices.DeleteFunc(slices.Clone(marked), func(d *document) bool { return d.end-d.first < manyKeys })
	if len(large) == 0 || slices.ContainsFunc(slices.Collect(maps.Values(l.folders)), mayTouchData) {
		return
	}
	for _, d := range large {
		d.withholdData()
	}
}

// mayTouchData reports whether a kustomization has any setting but those that are known to leave data alone.
//
//nolint:staticcheck // Deprecated fields are still in use.
func mayTouchData(f *folder) bool {
	k := f.k
	harmless := types.Kustomization{
		TypeMeta: k.TypeMeta, MetaData: k.MetaData, Resources: k.Resources, Components: k.Components, SortOptions: k.SortOptions,
		Namespace: k.Namespace, NamePrefix: k.NamePrefix, NameSuffix: k.NameSuffix, Images: k.Images, Replicas: k.Replicas,
		Labels: k.Labels, CommonLabels: k.CommonLabels, CommonAnnotations: k.CommonAnnotations,
		ConfigMapGenerator: k.ConfigMapGenerator, SecretGenerator: k.SecretGenerator, GeneratorOptions: k.GeneratorOptions,
	}
	labelsFields := slices.ContainsFunc(k.Labels, func(label types.Label) bool { return len(label.FieldSpecs) > 0 })
	merges := slices.ContainsFunc(generators(k), func(g generator) bool { return g.Behavior != "" })
	return labelsFields || merges || !bytes.Equal(marshal(harmless), marshal(*k))
}

func (d *document) withholdData() {
	text := d.text()
	hasData := bytes.Contains(text, []byte(manifest.Secret.Kind)) || bytes.Contains(text, []byte(manifest.ConfigMap.Kind))
	// A parser would drop what follows a marker for the start or the end of a document.
	if !hasData || manifest.CheckSeparators(text) != nil || bytes.Contains(text, []byte("\n...")) {
		return
	}
	object, err := yaml.Parse(string(text))
	if err != nil {
		return
	}
	value, isPlain := yamlnode.PlainValue(object.YNode())
	fields, _ := value.(map[string]any)
	if !isPlain || fields["kind"] != manifest.Secret.Kind && fields["kind"] != manifest.ConfigMap.Kind {
		return
	}
	withheld := map[string]any{}
	for _, field := range []string{"data", "stringData", "binaryData"} {
		if entries, _ := fields[field].(map[string]any); len(entries) >= manyKeys && holdsOnlyText(entries) {
			withheld[field] = entries
			object.Field(field).Value.YNode().Content = nil
		}
	}
	rest, err := object.String()
	if err != nil || len(withheld) == 0 {
		return
	}
	d.withheld = withheld
	clear(d.file.lines[d.start:d.end])
	d.file.lines[d.first] = []byte(rest)
}

func holdsOnlyText(entries map[string]any) bool {
	for _, value := range entries {
		if _, isText := value.(string); !isText {
			return false
		}
	}
	return true
}

// withheld returns the fields that were taken out of a built object's document.
func (o origins) withheld(built output) map[string]any {
	if built.mark <= 0 || built.mark > len(o.marked) {
		return nil
	}
	return runtime.DeepCopyJSON(o.marked[built.mark-1].withheld)
}
