package build

import (
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/org/diffbot/internal/kustomization"
	"github.com/org/diffbot/internal/manifest"
)

// A survey is what sharding needs to know about a root.
type survey struct {
	manifests      []place
	documents      []document
	kustomizations int
	// mentions is all text in the kustomizations and patches that could name an object.
	mentions           []byte
	prefixes, suffixes []string
}

// A document is one object in a manifest, with every scalar in it.
type document struct {
	file  place
	text  []byte
	name  string
	texts []string
}

// survey reports false if the root is small, or if its objects could affect each other except by name.
func (s *session) survey() (*survey, bool) {
	v := &survey{}
	if !s.surveyFolder(v, s.root, nil) || s.documents < shardFrom || overlap(v.prefixes, strings.HasPrefix) || overlap(v.suffixes, strings.HasSuffix) {
		return nil, false
	}
	slices.SortFunc(v.manifests, place.compare)
	v.manifests = slices.Compact(v.manifests)
	for _, file := range v.manifests {
		for _, text := range manifest.Documents(s.prepared[file]) {
			if !v.add(file, text) {
				return nil, false
			}
		}
	}
	return v, true
}

// overlap reports whether one affix holds another, which would make a name's stem ambiguous.
func overlap(affixes []string, has func(s, affix string) bool) bool {
	return slices.ContainsFunc(affixes, func(a string) bool {
		return slices.ContainsFunc(affixes, func(b string) bool { return a != b && has(a, b) })
	})
}

func (s *session) surveyFolder(v *survey, dir place, above []place) bool {
	const maxKustomizations = 1000
	file := place{dir.tree, kustomization.Find(s.tree(dir.tree), dir.name)}
	if generated := dir.join(konfig.DefaultKustomizationFileName()); s.isGenerated(generated) {
		file = generated
	}
	if v.kustomizations++; file.name == "" || slices.Contains(above, dir) || v.kustomizations > maxKustomizations {
		return false
	}
	content, err := s.kustomizationAt(file)
	if err != nil {
		return false
	}
	k, err := kustomization.Parse(content)
	if err != nil || !actsOnEachObject(*k) || !s.surveyMentions(v, dir, k) {
		return false
	}
	for _, entry := range slices.Concat(kustomization.Includes(k)...) {
		resolved, isDir, err := s.resolve(dir.join(entry))
		if err != nil || isDir && !s.surveyFolder(v, resolved, append(above, dir)) || !isDir && (s.roles[resolved] != resourceFile || s.shared[resolved]) {
			return false
		}
		if !isDir {
			v.manifests = append(v.manifests, resolved)
		}
	}
	return true
}

// actsOnEachObject reports whether a kustomization has only fields that are known to treat objects one by one.
//
//nolint:staticcheck // Deprecated fields are still in use.
func actsOnEachObject(k types.Kustomization) bool {
	hasOptions := func(patch types.Patch) bool { return patch.Options != nil }
	if slices.ContainsFunc(slices.Concat(k.Patches, k.PatchesJson6902), hasOptions) ||
		slices.ContainsFunc(k.Labels, func(label types.Label) bool { return len(label.FieldSpecs) > 0 }) {
		return false
	}
	return reflect.DeepEqual(k, types.Kustomization{
		TypeMeta: k.TypeMeta, MetaData: k.MetaData, SortOptions: k.SortOptions,
		Resources: k.Resources, Bases: k.Bases, Components: k.Components,
		Namespace: k.Namespace, NamePrefix: k.NamePrefix, NameSuffix: k.NameSuffix,
		Labels: k.Labels, CommonLabels: k.CommonLabels, CommonAnnotations: k.CommonAnnotations,
		Images: k.Images, Replicas: k.Replicas,
		Patches: k.Patches, PatchesJson6902: k.PatchesJson6902, PatchesStrategicMerge: k.PatchesStrategicMerge,
		ConfigMapGenerator: k.ConfigMapGenerator, SecretGenerator: k.SecretGenerator, GeneratorOptions: k.GeneratorOptions,
	})
}

// renames matches a JSON patch that could change an object's identity, or an escape that could hide a name.
var renames = regexp.MustCompile(`/metadata/name\b|/metadata["'\s,}]|/kind\b|path"?:\s*(""|''|/\s)|\\[xuU]`)

func (s *session) surveyMentions(v *survey, dir place, k *types.Kustomization) bool {
	for _, entry := range kustomization.Patches(k) {
		patch := []byte(entry)
		if !kustomization.Inline(entry) {
			resolved, _, err := s.resolve(dir.join(entry))
			if err != nil || s.roles[resolved] != setting {
				return false
			}
			patch = s.prepared[resolved]
		}
		if renames.Match(patch) {
			return false
		}
		v.mentions = append(v.mentions, patch...)
	}
	if k.NamePrefix != "" {
		v.prefixes = append(v.prefixes, k.NamePrefix)
	}
	if k.NameSuffix != "" {
		v.suffixes = append(v.suffixes, k.NameSuffix)
	}
	naming, err := json.Marshal(types.Kustomization{
		Namespace: k.Namespace, Replicas: k.Replicas, CommonAnnotations: k.CommonAnnotations,
		ConfigMapGenerator: k.ConfigMapGenerator, SecretGenerator: k.SecretGenerator,
	})
	v.mentions = append(v.mentions, naming...)
	return err == nil
}

func (v *survey) add(file place, text []byte) bool {
	// kustomize parts documents at more lines than these were parted at.
	if strings.HasPrefix(string(text), "---") || strings.Contains(string(text), "\n---") || strings.Contains(string(text), "|+") {
		return false
	}
	var root yaml.Node
	if yaml.Unmarshal(text, &root) != nil {
		return false
	}
	if len(root.Content) == 0 || root.Content[0].Tag == yaml.NodeTagNull {
		return true
	}
	node := yaml.NewRNode(root.Content[0])
	name, err := node.Pipe(yaml.Lookup("metadata", "name"))
	if err != nil || name == nil || name.YNode().Kind != yaml.ScalarNode || strings.HasSuffix(node.GetKind(), "List") {
		return false
	}
	d := document{file: file, text: text, name: name.YNode().Value}
	var collect func(*yaml.Node)
	collect = func(n *yaml.Node) {
		if n.Kind == yaml.ScalarNode {
			d.texts = append(d.texts, n.Value)
		}
		for _, inner := range n.Content {
			collect(inner)
		}
	}
	collect(&root)
	v.documents = append(v.documents, d)
	return true
}
