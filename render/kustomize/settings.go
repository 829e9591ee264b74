package kustomize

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
)

// actsOnEachObject reports whether a kustomization has only fields whose reach a survey can tell.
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
func (v *survey) addSettings(f *folder) bool {
	v.addSetting(slot{folder: f}, nil, slices.Collect(maps.Values(f.k.CommonAnnotations)))
	for _, g := range generators(f.k) {
		p := v.addSetting(slot{f, g.field, g.index}, []string{g.Name}, nil)
		p.cost = 1
		v.generated[f] = append(v.generated[f], object{part: p, kind: g.kind, namespace: g.Namespace})
	}
	for i, replicas := range f.k.Replicas {
		v.addSetting(slot{f, "replicas", i}, []string{replicas.Name}, nil)
	}
	ok := true
	for i, patch := range f.k.Patches {
		ok = ok && v.addPatch(slot{f, "patches", i}, patch)
	}
	for i, patch := range f.k.PatchesJson6902 {
		ok = ok && v.addPatch(slot{f, "patchesJson6902", i}, patch)
	}
	for i, entry := range f.k.PatchesStrategicMerge {
		patch := types.Patch{Path: string(entry)}
		if Inline(patch.Path) {
			patch = types.Patch{Patch: string(entry)}
		}
		ok = ok && v.addPatch(slot{f, "patchesStrategicMerge", i}, patch)
	}
	for i, replacement := range f.k.Replacements {
		ok = ok && v.addReplacement(slot{f, "replacements", i}, replacement)
	}
	return ok
}

// addSetting adds an entry that acts on the objects of some names. With no name it acts on any, so it
// stays in its kustomization in every shard.
func (v *survey) addSetting(at slot, names, mentions []string) *part {
	if len(names) == 0 {
		p := v.loaded[at.folder]
		p.mentions = slices.Concat(p.mentions, v.stems.all(mentions), witnessNames(mentions))
		return p
	}
	p := &part{
		needs: []*part{v.reached[at.folder]}, slot: &at,
		names: v.stems.all(names), mentions: append(v.stems.all(mentions), witnessNames(mentions)...),
	}
	v.seeds = append(v.seeds, p)
	v.optional[at] = true
	return p
}

var (
	// literal matches a name that selects only itself, though kustomize takes it for a regular expression.
	literal = regexp.MustCompile(`^[\w:-]+$`)
	// identityPointer matches the path of a JSON patch that could change an object's identity.
	identityPointer = regexp.MustCompile(`^(/|/apiVersion|/kind|/metadata/?|/metadata/name|/metadata/namespace)?$`)
)

func (v *survey) addPatch(at slot, patch types.Patch) bool {
	text, readable := v.setting(at.folder, patch.Path, patch.Patch)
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
	p := v.addSetting(at, names, mentions)
	if slices.Contains(mentions, "$patch") && slices.Contains(mentions, "delete") {
		v.deleted[""] = v.deleted[""] || len(names) == 0
		for _, name := range p.names {
			v.deleted[name] = true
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
	for _, node := range nodes {
		name, plain := nameOf(node)
		if !plain {
			return nil, nil, false
		}
		names = append(names, name)
		mentions = append(mentions, scalars(node.YNode())...)
	}
	return names, mentions, err == nil
}

// setting returns the text of an entry that is inline or in a file.
func (v *survey) setting(f *folder, path, inline string) ([]byte, bool) {
	if path == "" {
		return []byte(inline), true
	}
	resolved, _, err := v.layout.follow(f.path.dir(), path)
	if err != nil || v.layout.files[resolved] == nil {
		return nil, false
	}
	return v.layout.files[resolved].text, true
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
func (v *survey) addReplacement(at slot, field types.ReplacementField) bool {
	replacements, ok := v.readReplacements(at.folder, field)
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
				ok = ok && (isWhole && !identityField.MatchString(path) || plainField.MatchString(path) && !secretField.MatchString(path))
			}
			names = append(names, target.Select.Name)
			everywhere = everywhere || !literal.MatchString(target.Select.Name)
		}
	}
	if everywhere {
		names = nil
	}
	v.addSetting(at, names, sources)
	return ok
}

func (v *survey) readReplacements(f *folder, field types.ReplacementField) ([]types.Replacement, bool) {
	if field.Path == "" {
		return []types.Replacement{field.Replacement}, true
	}
	text, readable := v.setting(f, field.Path, "")
	var list []types.Replacement
	if sigsyaml.Unmarshal(text, &list) == nil {
		return list, readable
	}
	list = make([]types.Replacement, 1)
	err := sigsyaml.Unmarshal(text, &list[0])
	return list, readable && err == nil
}
