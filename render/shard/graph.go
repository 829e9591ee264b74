package shard

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/org/diffbot/internal/kube/manifest"
)

// A node is something that a shard has or lacks: a document, an entry of a kustomization, a file or a folder.
// A shard that has a node also has those that it needs, and all that go by one of its names or mentions.
type node struct {
	needs           []*node
	names, mentions []string
	// cost is 1 for an object and for a kustomization.
	cost int

	// A node is at most one of these.
	document *document
	slot     *slot
	file     string
	folder   *Folder
}

type nodeSet map[*node]bool

type document struct {
	file  *File
	index int
}

// A slot is an entry of a list in a kustomization.
type slot struct {
	folder *Folder
	field  string
	index  int
}

// A graph is the dependency graph of a root.
type graph struct {
	stems stems
	// seeds are the nodes of which each must be in some shard, in the order of the build.
	seeds []*node
	named map[string][]*node
	// loaded runs a folder's kustomization. reached also needs each way to it from the root.
	loaded, reached map[*Folder]*node
	// files holds the node of each file, by its path.
	files map[string]*node
	// written holds the objects of each file, and generated those of each folder's generators.
	written   map[string][]objectNode
	generated map[*Folder][]objectNode
	// optional holds the entries that a shard may lack.
	optional map[slot]bool
	// deleted holds the names that a patch may delete, and "" if it may delete any object.
	deleted map[string]bool
}

// An objectNode is the node of a document or a generator.
type objectNode struct {
	*node
	kind, namespace string
	clusterScoped   bool
	// refersAcross means that it may name another object together with a namespace.
	refersAcross bool
}

// newGraph reports false if a root's objects could affect each other in any way but by name.
func newGraph(root *Folder) (*graph, bool) {
	g := &graph{
		named: map[string][]*node{}, loaded: map[*Folder]*node{}, reached: map[*Folder]*node{}, files: map[string]*node{},
		written: map[string][]objectNode{}, generated: map[*Folder][]objectNode{}, optional: map[slot]bool{}, deleted: map[string]bool{},
	}
	var unambiguous bool
	g.stems, unambiguous = newStems(root)
	if !unambiguous || !g.addFolder(root) || !g.addNamespaces(root, nil, map[move]bool{}) {
		return nil, false
	}
	for _, n := range g.seeds {
		for _, name := range n.names {
			if g.stems.runsIntoPrefix(name) {
				return nil, false
			}
			g.named[name] = append(g.named[name], n)
		}
	}
	return g, true
}

func (g *graph) addFolder(f *Folder) bool {
	if f == nil || !actsOnEachObject(*f.Kustomization) {
		return false
	}
	if g.loaded[f] != nil {
		// A folder that is still being added includes itself.
		return g.loaded[f].cost > 0
	}
	g.loaded[f] = &node{folder: f}
	g.reached[f] = &node{needs: []*node{g.loaded[f]}}
	for _, r := range f.Resources {
		if !g.addResource(r) {
			return false
		}
		listed := g.nodeOf(r)
		listed.needs = append(listed.needs, g.reached[f])
	}
	for _, component := range f.Components {
		// A component's namespace would also move objects that it does not list.
		if !g.addFolder(component) || component.Kustomization.Namespace != "" {
			return false
		}
		g.loaded[f].needs = append(g.loaded[f].needs, g.loaded[component])
		g.reached[component].needs = append(g.reached[component].needs, g.reached[f])
	}
	g.loaded[f].cost = 1
	return g.addSettings(f)
}

// nodeOf returns the node that is in a shard if a resource is listed there.
func (g *graph) nodeOf(r Resource) *node {
	if r.File != nil {
		return g.files[r.File.Path]
	}
	return g.reached[r.Folder]
}

func (g *graph) addResource(r Resource) bool {
	switch {
	case r.File == nil:
		if !g.addFolder(r.Folder) {
			return false
		}
	case g.files[r.File.Path] == nil:
		g.files[r.File.Path] = &node{file: r.File.Path}
		for i := range r.File.Documents {
			if !g.addDocument(&document{r.File, i}, g.nodeOf(r)) {
				return false
			}
		}
	}
	g.seeds = append(g.seeds, g.nodeOf(r))
	return true
}

func (g *graph) addDocument(d *document, listed *node) bool {
	text := d.file.Documents[d.index]
	// kustomize splits documents at more lines than these were split at.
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
	object := yaml.NewRNode(root.Content[0])
	name, plain := nameOf(object)
	if !plain {
		return false
	}
	texts := scalars(&root)
	// Its own namespace is the only one that an object can name without referring to anything.
	namespaces := len(texts) - len(slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return text == "namespace" }))
	o := objectNode{
		node: &node{needs: []*node{listed}, names: []string{g.stems.of(name)}, mentions: g.stems.all(texts), cost: 1, document: d},
		kind: object.GetKind(), namespace: object.GetNamespace(), clusterScoped: resid.GvkFromNode(object).IsClusterScoped(),
	}
	o.refersAcross = namespaces > min(1, len(o.namespace)) || slices.Contains(texts, "subjects")
	if o.refersAcross {
		o.mentions = append(o.mentions, sampleNames(texts)...)
	}
	g.written[d.file.Path] = append(g.written[d.file.Path], o)
	g.seeds = append(g.seeds, o.node)
	return true
}

// sampleNames returns the names of namespace samples: objects that stand for all that are written in a namespace.
//
// To follow a reference that has a namespace, kustomize looks among the objects that were written in that
// namespace, and only if there is none among those that are in it now. So it matters whether there is any.
func sampleNames(namespaces []string) []string {
	names := make([]string, len(namespaces))
	for i, namespace := range namespaces {
		names[i] = "\x00" + namespace
	}
	return names
}

// A move is from the namespace that an object is written in to the one that it ends up in.
type move struct{ from, to string }

// addNamespaces adds the two ways in which a namespace connects objects whose names differ. It follows each way
// down from the root, with the namespaces that the kustomizations on that way set.
func (g *graph) addNamespaces(f *Folder, namespaces []string, sampled map[move]bool) bool {
	if f.Kustomization.Namespace != "" {
		namespaces = append(slices.Clip(namespaces), f.Kustomization.Namespace)
	}
	objects := slices.Clone(g.generated[f])
	for _, r := range f.Resources {
		if r.File != nil {
			objects = append(objects, g.written[r.File.Path]...)
		}
	}
	for _, o := range objects {
		if o.kind == manifest.Namespace.Kind {
			// The namespace field renames a Namespace.
			o.names = append(o.names, g.stems.all(namespaces)...)
		}
		if o.refersAcross {
			if g.deleted[""] {
				return false
			}
			o.mentions = append(o.mentions, sampleNames(namespaces)...)
		}
		from := cmp.Or(o.namespace, resid.DefaultNamespace)
		if m := (move{from, cmp.Or(cmp.Or(namespaces...), from)}); !o.clusterScoped && !sampled[m] {
			sampled[m] = !g.deleted[o.names[0]]
			name := sampleNames([]string{from})[0]
			g.named[name] = append(g.named[name], o.node)
		}
	}
	return !slices.ContainsFunc(f.subfolders(), func(inner *Folder) bool { return !g.addNamespaces(inner, namespaces, sampled) })
}

func (f *Folder) subfolders() []*Folder {
	var all []*Folder
	for _, r := range f.Resources {
		all = append(all, r.Folder)
	}
	return slices.DeleteFunc(append(all, f.Components...), func(inner *Folder) bool { return inner == nil })
}

// nameOf reports false for a list, and for an object whose identity is not written out.
func nameOf(object *yaml.RNode) (string, bool) {
	metadata := object.Field("metadata")
	if object.YNode().Kind != yaml.MappingNode || metadata == nil || metadata.Value.YNode().Kind != yaml.MappingNode {
		return "", false
	}
	for _, field := range []*yaml.MapNode{object.Field("kind"), metadata.Value.Field("name"), metadata.Value.Field("namespace")} {
		if field != nil && field.Value.YNode().Kind != yaml.ScalarNode {
			return "", false
		}
	}
	isMerged := object.Field("<<") != nil || metadata.Value.Field("<<") != nil
	return object.GetName(), object.GetName() != "" && !isMerged && !strings.HasSuffix(object.GetKind(), "List")
}

func scalars(object *yaml.Node) []string {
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
	collect(object)
	return texts
}
