package shard

import (
	"bytes"
	"maps"
	"reflect"
	"regexp"
	"slices"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/yaml"
	sigsyaml "sigs.k8s.io/yaml"

	"github.com/org/diffbot/internal/kube/manifest"
)

// actsOnEachObject reports whether a kustomization has only fields whose reach the graph can tell.
//
//nolint:staticcheck // Deprecated fields are still in use.
func actsOnEachObject(k types.Kustomization) bool {
	hasOptions := func(patch types.Patch) bool { return patch.Options != nil }
	if slices.ContainsFunc(slices.Concat(k.Patches, k.PatchesJson6902), hasOptions) ||
		slices.ContainsFunc(k.Labels, func(label types.Label) bool { return len(label.FieldSpecs) > 0 }) {
		return false
	}
	return reflect.DeepEqual(k, types.Kustomization{
		TypeMeta: k.TypeMeta, MetaData: k.MetaData, SortOptions: k.SortOptions, Resources: k.Resources, Components: k.Components,
		Namespace: k.Namespace, NamePrefix: k.NamePrefix, NameSuffix: k.NameSuffix,
		Labels: k.Labels, CommonLabels: k.CommonLabels, CommonAnnotations: k.CommonAnnotations,
		Images: k.Images, Replicas: k.Replicas, Replacements: k.Replacements,
		Patches: k.Patches, PatchesJson6902: k.PatchesJson6902, PatchesStrategicMerge: k.PatchesStrategicMerge,
		ConfigMapGenerator: k.ConfigMapGenerator, SecretGenerator: k.SecretGenerator, GeneratorOptions: k.GeneratorOptions,
	})
}

// addSettings adds the entries of a kustomization that make objects or change them.
//
//nolint:staticcheck // Deprecated fields are still in use.
func (g *graph) addSettings(f *Folder) bool {
	g.addSetting(slot{folder: f}, nil, slices.Collect(maps.Values(f.Kustomization.CommonAnnotations)))
	addGenerator := func(at slot, kind string, args types.GeneratorArgs) {
		n := g.addSetting(at, []string{args.Name}, nil)
		n.cost = 1
		g.generated[f] = append(g.generated[f], objectNode{node: n, kind: kind, namespace: args.Namespace})
	}
	for i, generator := range f.Kustomization.ConfigMapGenerator {
		addGenerator(slot{f, "configMapGenerator", i}, manifest.ConfigMap.Kind, generator.GeneratorArgs)
	}
	for i, generator := range f.Kustomization.SecretGenerator {
		addGenerator(slot{f, "secretGenerator", i}, manifest.Secret.Kind, generator.GeneratorArgs)
	}
	for i, replicas := range f.Kustomization.Replicas {
		g.addSetting(slot{f, "replicas", i}, []string{replicas.Name}, nil)
	}
	ok := true
	for i, patch := range f.Kustomization.Patches {
		ok = ok && g.addPatch(slot{f, "patches", i}, patch)
	}
	for i, patch := range f.Kustomization.PatchesJson6902 {
		ok = ok && g.addPatch(slot{f, "patchesJson6902", i}, patch)
	}
	for i, entry := range f.Kustomization.PatchesStrategicMerge {
		patch := types.Patch{Path: string(entry)}
		if _, isFile := f.Settings[patch.Path]; !isFile {
			patch = types.Patch{Patch: string(entry)}
		}
		ok = ok && g.addPatch(slot{f, "patchesStrategicMerge", i}, patch)
	}
	for i, replacement := range f.Kustomization.Replacements {
		ok = ok && g.addReplacement(slot{f, "replacements", i}, replacement)
	}
	return ok
}

// addSetting adds an entry that acts on the objects of some names. With no name it acts on any, so it
// stays in its kustomization in every shard.
func (g *graph) addSetting(at slot, names, mentions []string) *node {
	if len(names) == 0 {
		n := g.loaded[at.folder]
		n.mentions = slices.Concat(n.mentions, g.stems.all(mentions), sampleNames(mentions))
		return n
	}
	n := &node{
		needs: []*node{g.reached[at.folder]}, slot: &at,
		names: g.stems.all(names), mentions: append(g.stems.all(mentions), sampleNames(mentions)...),
	}
	g.seeds = append(g.seeds, n)
	g.optional[at] = true
	return n
}

var (
	// literal matches a name that selects only itself, though kustomize takes it for a regular expression.
	literal = regexp.MustCompile(`^[\w:-]+$`)
	// identityPointer matches the path of a JSON patch that could change an object's identity.
	identityPointer = regexp.MustCompile(`^(/|/apiVersion|/kind|/metadata/?|/metadata/name|/metadata/namespace)?$`)
)

func (g *graph) addPatch(at slot, patch types.Patch) bool {
	text, readable := []byte(patch.Patch), true
	if patch.Path != "" {
		text, readable = at.folder.Settings[patch.Path]
	}
	var operations []struct{ Op, Path string }
	if sigsyaml.Unmarshal(text, &operations) == nil {
		for _, operation := range operations {
			if identityPointer.MatchString(operation.Path) || operation.Op == "copy" || operation.Op == "move" {
				return false
			}
		}
	}
	names, mentions, valid := readPatch(text, len(operations) > 0)
	if patch.Target != nil {
		names = nil
		if literal.MatchString(patch.Target.Name) {
			names = []string{patch.Target.Name}
		}
	}
	n := g.addSetting(at, names, mentions)
	if slices.Contains(mentions, "$patch") && slices.Contains(mentions, "delete") {
		g.deleted[""] = g.deleted[""] || len(names) == 0
		for _, name := range n.names {
			g.deleted[name] = true
		}
	}
	return readable && valid
}

// readPatch returns the names of the objects in a strategic merge patch, and all text in any patch.
func readPatch(text []byte, isJSONPatch bool) (names, mentions []string, valid bool) {
	if isJSONPatch {
		var root yaml.Node
		valid = yaml.Unmarshal(text, &root) == nil
		return nil, scalars(&root), valid
	}
	reader := kio.ByteReader{Reader: bytes.NewReader(text), OmitReaderAnnotations: true, DisableUnwrapping: true}
	nodes, err := reader.Read()
	for _, object := range nodes {
		name, plain := nameOf(object)
		if !plain {
			return nil, nil, false
		}
		names = append(names, name)
		mentions = append(mentions, scalars(object.YNode())...)
	}
	return names, mentions, err == nil
}

var (
	// plainField matches fields that kustomize never takes for the name of an object.
	plainField = regexp.MustCompile(`(^|\.)(image|value|host|replicas|schedule|(hosts|hostnames|dnsNames|args|command)\.[\w*]+)$` +
		`|^(data|stringData)\.|(^|\.)(labels|matchLabels|annotations)\.`)
	// secretField matches the exception, which is an Ingress's annotation that names a Secret.
	secretField   = regexp.MustCompile(`annotations\..*secret`)
	identityField = regexp.MustCompile(`^\.?(apiVersion|kind|metadata|metadata\.name)?$|namespace\]?$|\[name\]`)
)

// addReplacement accepts one that cannot make up a name: it copies an object's own, or writes where none is looked for.
func (g *graph) addReplacement(at slot, field types.ReplacementField) bool {
	replacements, ok := readReplacements(at.folder, field)
	var names, sources []string
	everywhere := false
	for _, r := range replacements {
		if r.Source == nil || r.Source.Name == "" {
			return false
		}
		sources = append(sources, r.Source.Name)
		copiesName := (r.Source.FieldPath == "" || r.Source.FieldPath == types.DefaultReplacementFieldPath) && r.Source.Options == nil
		for _, target := range r.Targets {
			if target == nil || target.Select == nil || len(target.FieldPaths) == 0 {
				return false
			}
			isWhole := copiesName && (target.Options == nil || target.Options.Delimiter == "")
			for _, path := range target.FieldPaths {
				copiesWholeName := isWhole && !identityField.MatchString(path)
				holdsNoName := plainField.MatchString(path) && !secretField.MatchString(path)
				ok = ok && (copiesWholeName || holdsNoName)
			}
			names = append(names, target.Select.Name)
			everywhere = everywhere || !literal.MatchString(target.Select.Name)
		}
	}
	if everywhere {
		names = nil
	}
	g.addSetting(at, names, sources)
	return ok
}

func readReplacements(f *Folder, field types.ReplacementField) ([]types.Replacement, bool) {
	if field.Path == "" {
		return []types.Replacement{field.Replacement}, true
	}
	text, readable := f.Settings[field.Path]
	var list []types.Replacement
	if sigsyaml.Unmarshal(text, &list) == nil {
		return list, readable
	}
	list = make([]types.Replacement, 1)
	err := sigsyaml.Unmarshal(text, &list[0])
	return list, readable && err == nil
}
