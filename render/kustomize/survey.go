package kustomize

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/org/diffbot/internal/kube/manifest"
)

// A part is something that a shard has or lacks: a document, an entry of a kustomization, a file or a folder.
// A shard that has a part also has those that it needs, and all that go by one of its names or mentions.
type part struct {
	needs           []*part
	names, mentions []string
	// cost is 1 for an object and for a kustomization.
	cost int

	// A part is at most one of these.
	document *document
	slot     *slot
	file     *file
	folder   *folder
}

// A slot is an entry of a list in a kustomization.
type slot struct {
	folder *folder
	field  string
	index  int
}

// A survey divides a root into parts.
type survey struct {
	layout *layout
	stems  stems
	// seeds are the parts of which each must be in some shard, in the order of the build.
	seeds []*part
	named map[string][]*part
	// loaded runs a folder's kustomization. reached also needs each way to it from the root.
	loaded, reached map[*folder]*part
	// listed is in a shard if a file or a folder is listed under resources there.
	listed    map[entry]*part
	objects   map[*document]object
	generated map[*folder][]object
	// optional holds the entries that a shard may lack.
	optional map[slot]bool
	// deleted holds the names that a patch may delete, and "" if it may delete any object.
	deleted map[string]bool
}

// An object is what a survey knows of a document or a generator.
type object struct {
	*part
	kind, namespace string
	clusterScoped   bool
	// refersAcross means that it may name another object together with a namespace.
	refersAcross bool
}

// newSurvey reports false if a root's objects could affect each other in any way but by name.
func newSurvey(l *layout, uses []use) (*survey, bool) {
	v := &survey{
		layout: l, named: map[string][]*part{}, loaded: map[*folder]*part{}, reached: map[*folder]*part{},
		listed: map[entry]*part{}, objects: map[*document]object{}, generated: map[*folder][]object{},
		optional: map[slot]bool{}, deleted: map[string]bool{},
	}
	for _, f := range l.files {
		if slices.ContainsFunc(f.documents, func(d *document) bool { return d.isList }) {
			return nil, false
		}
	}
	var unambiguous bool
	v.stems, unambiguous = newStems(l)
	if !unambiguous || !v.addFolder(l.root) || !v.addNamespaces(uses) {
		return nil, false
	}
	for _, p := range v.seeds {
		for _, name := range p.names {
			if v.stems.runsIntoPrefix(name) {
				return nil, false
			}
			v.named[name] = append(v.named[name], p)
		}
	}
	return v, true
}

func (v *survey) addFolder(f *folder) bool {
	if f == nil || v.layout.files[f.path] != nil || !actsOnEachObject(*f.k) {
		return false
	}
	if v.loaded[f] != nil {
		// A folder that is still being surveyed includes itself.
		return v.loaded[f].cost > 0
	}
	v.loaded[f] = &part{folder: f}
	v.reached[f] = &part{needs: []*part{v.loaded[f]}}
	for _, e := range f.resources {
		if e.file != nil && !v.addFile(e.file) || e.file == nil && !v.addFolder(e.folder) {
			return false
		}
		if v.listed[e] == nil {
			v.listed[e] = v.reached[e.folder]
			v.seeds = append(v.seeds, v.listed[e])
		}
		v.listed[e].needs = append(v.listed[e].needs, v.reached[f])
	}
	for _, e := range f.components {
		// A component's namespace would also move objects that it does not list.
		if !v.addFolder(e.folder) || e.folder.k.Namespace != "" {
			return false
		}
		v.loaded[f].needs = append(v.loaded[f].needs, v.loaded[e.folder])
		v.reached[e.folder].needs = append(v.reached[e.folder].needs, v.reached[f])
	}
	v.loaded[f].cost = 1
	return v.addSettings(f)
}

func (v *survey) addFile(f *file) bool {
	if v.listed[entry{file: f}] != nil {
		return true
	}
	listed := &part{file: f}
	v.listed[entry{file: f}] = listed
	for _, d := range f.documents {
		if f.roles != asResource || !v.addDocument(d, listed) {
			return false
		}
	}
	v.seeds = append(v.seeds, listed)
	return true
}

func (v *survey) addDocument(d *document, listed *part) bool {
	text := d.text()
	// kustomize parts documents at more lines than these were parted at.
	if bytes.HasPrefix(text, []byte("---")) || bytes.Contains(text, []byte("\n---")) || bytes.Contains(text, []byte("|+")) {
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
	name, plain := nameOf(node)
	if !plain {
		return false
	}
	texts := scalars(&root)
	// Its own namespace is the only one that an object can name without referring to anything.
	namespaces := len(texts) - len(slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return text == "namespace" }))
	o := object{
		part: &part{needs: []*part{listed}, names: []string{v.stems.of(name)}, mentions: v.stems.all(texts), cost: 1, document: d},
		kind: node.GetKind(), namespace: node.GetNamespace(), clusterScoped: resid.GvkFromNode(node).IsClusterScoped(),
	}
	o.refersAcross = namespaces > min(1, len(o.namespace)) || slices.Contains(texts, "subjects")
	if o.refersAcross {
		o.mentions = append(o.mentions, witnessNames(texts)...)
	}
	v.objects[d] = o
	v.seeds = append(v.seeds, o.part)
	return true
}

// nameOf reports false for a list, and for an object whose identity is not written out.
func nameOf(node *yaml.RNode) (string, bool) {
	metadata := node.Field("metadata")
	if node.YNode().Kind != yaml.MappingNode || metadata == nil || metadata.Value.YNode().Kind != yaml.MappingNode {
		return "", false
	}
	for _, field := range []*yaml.MapNode{node.Field("kind"), metadata.Value.Field("name"), metadata.Value.Field("namespace")} {
		if field != nil && field.Value.YNode().Kind != yaml.ScalarNode {
			return "", false
		}
	}
	isMerged := node.Field(mergeKey) != nil || metadata.Value.Field(mergeKey) != nil
	return node.GetName(), node.GetName() != "" && !isMerged && !strings.HasSuffix(node.GetKind(), "List")
}

func scalars(node *yaml.Node) []string {
	var texts []string
	var collect func(*yaml.Node)
	collect = func(n *yaml.Node) {
		if n.Kind == yaml.ScalarNode {
			texts = append(texts, n.Value)
		}
		for _, inner := range n.Content {
			collect(inner)
		}
	}
	collect(node)
	return texts
}

// witnessNames returns the names of the objects that stand for all that are written in some namespaces.
//
// To follow a reference that has a namespace, kustomize looks among the objects that were written in that
// namespace, and only if there is none among those that are in it now. So it matters whether there is any.
func witnessNames(namespaces []string) []string {
	names := make([]string, len(namespaces))
	for i, namespace := range namespaces {
		names[i] = "\x00" + namespace
	}
	return names
}

// addNamespaces adds the two ways in which a namespace connects objects whose names differ.
func (v *survey) addNamespaces(uses []use) bool {
	type move struct{ from, to string }
	witnessed := map[move]bool{}
	for _, u := range uses {
		for _, o := range v.objectsIn(u.folder) {
			if o.kind == manifest.Namespace.Kind {
				// The namespace field renames a Namespace.
				o.names = append(o.names, v.stems.all(u.namespaces)...)
			}
			if o.refersAcross {
				if v.deleted[""] {
					return false
				}
				o.mentions = append(o.mentions, witnessNames(u.namespaces)...)
			}
			written := cmp.Or(o.namespace, resid.DefaultNamespace)
			if m := (move{written, u.namespace(written)}); !o.clusterScoped && !witnessed[m] {
				witnessed[m] = !v.deleted[o.names[0]]
				name := witnessNames([]string{written})[0]
				v.named[name] = append(v.named[name], o.part)
			}
		}
	}
	return true
}

func (v *survey) objectsIn(f *folder) []object {
	objects := slices.Clone(v.generated[f])
	for _, e := range f.resources {
		if e.file == nil {
			continue
		}
		for _, d := range e.file.documents {
			if o, found := v.objects[d]; found {
				objects = append(objects, o)
			}
		}
	}
	return objects
}
