package graph

import (
	"bytes"
	"cmp"
	"context"
	"io/fs"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/discover/files"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/internal/source/fetch"
)

// An environment is what one deployer object sees of its cluster.
type environment struct {
	x        *Explorer
	graph    *Graph
	host     plan.Location
	parent   *Node
	deployer *manifest.Manifest

	mu      sync.Mutex
	lookups map[manifest.ID]*manifest.Manifest
	// remarks tell of the guesses that answers rest on.
	remarks []string
}

// A question is about the objects of a kind in a cluster, by their name or by a text.
type question struct {
	graph *Graph
	host  plan.Location
	id    manifest.ID
}

// A match is an object, and the app that deploys it. Without a holder, it is as it stands in a file.
type match struct {
	*manifest.Manifest
	holder *Node
}

// Find implements [deployer.Environment].
func (e *environment) Find(ctx context.Context, id manifest.ID) (*manifest.Manifest, error) {
	now := find(ctx, e.x, e.graph, e.host, e.parent, id)
	e.mu.Lock()
	e.lookups[id] = nil
	if now.holder != nil {
		e.lookups[id] = now.Manifest
	}
	e.mu.Unlock()
	if now.holder != nil {
		return now.Manifest, nil
	}
	absent := deployer.ErrNotInRepository
	if slices.ContainsFunc(e.graph.WrittenAs(id), func(m *manifest.Manifest) bool {
		return m.Object != nil && sameNamespace(m.GetNamespace(), id.Namespace)
	}) {
		absent = deployer.ErrUndecided
	}
	if !e.graph.IsHead() {
		return now.orError(absent)
	}
	was := find(ctx, e.x, e.x.Base, e.host, nil, id)
	// Its file may still be there, though nothing deploys it any more.
	removed := was.Manifest != nil && (now.Manifest == nil || was.holder != nil && now.Origin.File == was.Origin.File)
	switch {
	case removed && was.holder != nil && stays(e.x, was.holder, was.Manifest) != "":
		return was.Manifest, nil
	case !removed && (now.Manifest != nil || !e.isNewNearMiss(id)):
		return now.orError(absent)
	case mayBeMadeByOperator(e.graph, id):
		return nil, deployer.ErrNotInRepository
	}
	return nil, deployer.ErrMissing
}

func (m match) orError(err error) (*manifest.Manifest, error) {
	if m.Manifest == nil {
		return nil, err
	}
	return m.Manifest, nil
}

// find looks for an object first beside the one that names it, then in its cluster, then in one that may
// be its cluster, and last in any file. It builds only the apps whose files hold the name, or could make it.
func find(ctx context.Context, x *Explorer, g *Graph, host plan.Location, parent *Node, id manifest.ID) match {
	if parent != nil {
		if m := parent.Objects.Find(id); m != nil {
			return match{m, parent}
		}
	}
	return x.step.found.Value(question{g, host, id}, func() match { return findInCluster(ctx, x, g, host, id) })
}

func findInCluster(ctx context.Context, x *Explorer, g *Graph, host plan.Location, id manifest.ID) match {
	written := g.WrittenAs(id)
	for _, same := range []func(plan.Location) bool{host.Is, host.MayBe} {
		var found []match
		for _, a := range g.Nodes {
			if !same(a.Location()) {
				continue
			}
			holds := slices.ContainsFunc(written, func(m *manifest.Manifest) bool { return a.Inputs.Files[m.Origin.File] })
			mayMake := len(written) == 0 && a.Objects == nil && mayCompose(a.App, id.Name) && holdsKinds(a, []schema.GroupKind{id.GroupKind})
			if a.Objects != nil || (holds || mayMake) && !a.RendersChart() {
				if m := heldObjects(ctx, x, a).Find(id); m != nil {
					found = append(found, match{m, a})
				}
			}
		}
		if len(found) > 0 {
			return agreed(found)
		}
	}
	var nearby, all []match
	for _, m := range written {
		if m.Object != nil && sameNamespace(m.GetNamespace(), id.Namespace) {
			all = append(all, match{Manifest: m})
			if strings.HasPrefix(m.Origin.File, host.Entry+"/") {
				nearby = append(nearby, match{Manifest: m})
			}
		}
	}
	return cmp.Or(agreed(nearby), agreed(all))
}

func heldObjects(ctx context.Context, x *Explorer, a *Node) *Objects {
	if a.Objects != nil {
		return a.Objects
	}
	return objectsOf(ctx, x, a)
}

func sameNamespace(a, b string) bool { return a == b || a == "" || b == "" }

// isNewNearMiss reports whether this change makes the deployer object name something that is nearly another's name.
func (e *environment) isNewNearMiss(id manifest.ID) bool {
	if e.deployer == nil || e.parent == nil || !names(e.deployer, id.Name) {
		return false
	}
	if before := counterpart(e.x, e.parent); before != nil {
		if was := before.Objects.Find(e.deployer.ID()); was != nil && names(was, id.Name) {
			return false
		}
	}
	candidates := slices.Clone(e.parent.Objects.All)
	for _, file := range e.graph.Index().ByKind[id.GroupKind] {
		candidates = append(candidates, e.graph.Written(file, id.GroupKind, "")...)
	}
	return slices.ContainsFunc(candidates, func(m *manifest.Manifest) bool {
		other := m.ID()
		return other.GroupKind == id.GroupKind && sameNamespace(other.Namespace, id.Namespace) && manifest.NearMiss(id.Name, other.Name)
	})
}

func names(m *manifest.Manifest, name string) (found bool) {
	manifest.EachString(m.Object.Object["spec"], func(value string) { found = found || value == name })
	return found
}

// mayBeMadeByOperator reports whether a custom resource, such as an ExternalSecret, names a Secret or a ConfigMap.
func mayBeMadeByOperator(g *Graph, id manifest.ID) bool {
	for kind, paths := range g.Index().ByKind {
		if manifest.MayMake(kind, id.GroupKind) && slices.ContainsFunc(paths, func(file string) bool {
			return slices.ContainsFunc(g.Written(file, kind, id.Name), func(m *manifest.Manifest) bool {
				return m.GetName() == id.Name || names(m, id.Name)
			})
		}) {
			return true
		}
	}
	return false
}

// List implements [deployer.Environment].
func (e *environment) List(ctx context.Context, kind schema.GroupKind, text string) []*manifest.Manifest {
	asked := question{e.graph, e.host, manifest.ID{GroupKind: kind, Name: text}}
	return slices.Clone(e.x.step.listed.Value(asked, func() []*manifest.Manifest { return e.list(ctx, kind, text) }))
}

func (e *environment) list(ctx context.Context, kind schema.GroupKind, text string) []*manifest.Manifest {
	g := e.graph
	paths := slices.DeleteFunc(slices.Clone(g.Index().ByKind[kind]), func(file string) bool {
		// A match in a comment, such as a schema's URL, is not worth a build.
		return !slices.ContainsFunc(g.Written(file, kind, text), func(m *manifest.Manifest) bool { return holdsText(m, text) })
	})
	// Of several copies, the first one counts.
	slices.SortStableFunc(paths, func(a, b string) int { return likeness(b, e.host.Entry) - likeness(a, e.host.Entry) })
	var found []*manifest.Manifest
	seen := map[manifest.ID]bool{}
	add := func(manifests []*manifest.Manifest) {
		for _, m := range manifests {
			if m.GetKind() == kind.Kind && manifest.KindOf(m.Object) == kind && !seen[m.ID()] && holdsText(m, text) {
				seen[m.ID()] = true
				found = append(found, m)
			}
		}
	}
	for _, a := range g.Nodes {
		holds := slices.ContainsFunc(paths, func(file string) bool { return a.Inputs.Manifests[file] })
		if (a.Objects != nil || holds && !a.RendersChart()) && e.host.MayBe(a.Location()) {
			add(heldObjects(ctx, e.x, a).All)
		}
	}
	for _, file := range paths {
		reads := func(a *Node) bool { return a.Inputs.Files[file] }
		if !slices.ContainsFunc(allNodes(e.x), reads) && e.host.MayBe(plan.At(path.Dir(file), false)) {
			add(g.Written(file, kind, text))
		}
	}
	return found
}

func holdsText(m *manifest.Manifest, text string) bool {
	encoded, err := m.MarshalJSON()
	return err == nil && bytes.Contains(encoded, []byte(text))
}

// Search implements [deployer.Searcher].
func (e *environment) Search(text string) [][]byte {
	var found [][]byte
	for _, name := range slices.Sorted(maps.Keys(e.graph.Mentioning(text))) {
		if files.IsYAML(name) {
			found = append(found, e.graph.Summary(name).Text)
		}
	}
	return found
}

// Open implements [deployer.Environment].
func (e *environment) Open(ctx context.Context, ref fetch.Ref) (fs.FS, error) {
	switch {
	case ref == fetch.Ref{}:
		return e.graph.FS, nil
	case ref.URL == "":
		return e.x.history.Files(ctx, ref.Revision)
	}
	opened, err := e.x.Fetcher.Open(ctx, ref, e.x.NoRemote != "")
	return opened.FS, err
}

// Clusters implements [deployer.Environment].
func (e *environment) Clusters() []deployer.Cluster { return e.x.Config.Clusters }

// agreed returns the first of some copies of an object, or nothing if they differ.
func agreed(copies []match) match {
	if len(copies) == 0 || slices.ContainsFunc(copies, func(other match) bool { return !sameContent(copies[0].Manifest, other.Manifest) }) {
		return match{}
	}
	return copies[0]
}

func sameContent(a, b *manifest.Manifest) bool {
	return a == b || !slices.ContainsFunc([]string{"spec", "data", "stringData"}, func(field string) bool {
		return !reflect.DeepEqual(a.Object.Object[field], b.Object.Object[field])
	})
}
