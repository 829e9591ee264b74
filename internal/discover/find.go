package discover

import (
	"bytes"
	"cmp"
	"context"
	"io/fs"
	"path"
	"reflect"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/once"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/internal/source/fetch"
	"github.com/org/diffbot/render/kustomize"
)

// An environment is what one deployer object sees of its cluster.
type environment struct {
	graph    *graph
	host     plan.Location
	parent   *app
	deployer *manifest.Manifest

	mu       sync.Mutex
	notFound []manifest.ID
	// remarks tell of the guesses that answers rest on.
	remarks []string
}

// lookups are answers that many deployer objects ask for, such as a project or the cluster Secrets.
type lookups struct {
	found  once.Map[question, match]
	listed once.Map[question, []*manifest.Manifest]
}

// A question is about the objects of a kind in a cluster, by their name or by a text.
type question struct {
	host plan.Location
	id   manifest.ID
}

// A match is an object, and the app that deploys it. Without a holder, it is as it stands in a file.
type match struct {
	*manifest.Manifest
	holder *app
}

// Find implements [deployer.Environment].
func (e *environment) Find(ctx context.Context, id manifest.ID) (*manifest.Manifest, error) {
	now := find(ctx, e.graph, e.host, e.parent, id)
	if now.holder != nil {
		return now.Manifest, nil
	}
	e.mu.Lock()
	e.notFound = append(e.notFound, id)
	e.mu.Unlock()
	absent := deployer.ErrNotInRepository
	if slices.ContainsFunc(e.graph.writtenAs(id), func(m *manifest.Manifest) bool {
		return m.Object != nil && sameNamespace(m.GetNamespace(), id.Namespace)
	}) {
		absent = deployer.ErrUndecided
	}
	if !e.graph.isHead {
		return now.orError(absent)
	}
	was := find(ctx, e.graph.other, e.host, nil, id)
	// Its file may still be there, though nothing deploys it any more.
	removed := was.Manifest != nil && (now.Manifest == nil || was.holder != nil && now.Origin.File == was.Origin.File)
	switch {
	case removed && was.holder != nil && stays(was.holder, was.Manifest) != "":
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
// be its cluster, and last in any file. It builds only the apps whose files hold the name.
func find(ctx context.Context, g *graph, host plan.Location, parent *app, id manifest.ID) match {
	if parent != nil {
		if m := parent.objects.find(id); m != nil {
			return match{m, parent}
		}
	}
	found, _ := g.lookups.found.Get(question{host, id}, func() (match, error) { return findInCluster(ctx, g, host, id), nil })
	return found
}

func findInCluster(ctx context.Context, g *graph, host plan.Location, id manifest.ID) match {
	written := g.writtenAs(id)
	for _, same := range []func(plan.Location) bool{host.Is, host.MayBe} {
		var found []match
		for _, a := range g.apps {
			holds := slices.ContainsFunc(written, func(m *manifest.Manifest) bool { return a.inputs.files[m.Origin.File] })
			if (a.objects != nil || holds && !a.rendersChart()) && same(a.cluster()) {
				if m := heldObjects(ctx, a).find(id); m != nil {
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

func heldObjects(ctx context.Context, a *app) *objects {
	if a.objects != nil {
		return a.objects
	}
	return objectsOf(ctx, a)
}

func sameNamespace(a, b string) bool { return a == b || a == "" || b == "" }

// agreed returns the first of some copies of an object, or nothing if they differ.
func agreed(copies []match) match {
	for _, other := range copies {
		for _, field := range []string{"spec", "data", "stringData"} {
			if !reflect.DeepEqual(copies[0].Object.Object[field], other.Object.Object[field]) {
				return match{}
			}
		}
	}
	if len(copies) == 0 {
		return match{}
	}
	return copies[0]
}

// writtenAs returns the objects with a kind and a name as they stand in files. A kustomization that
// generates one counts as a manifest with only an origin.
func (g *graph) writtenAs(id manifest.ID) []*manifest.Manifest {
	id.Namespace = ""
	found, _ := g.named.Get(id, func() ([]*manifest.Manifest, error) {
		var found []*manifest.Manifest
		for _, file := range g.index().byKind[id.GroupKind] {
			for _, m := range g.written(file, id.GroupKind, id.Name) {
				if m.GetName() == id.Name {
					found = append(found, m)
				}
			}
		}
		if id.GroupKind != manifest.ConfigMap && id.GroupKind != manifest.Secret {
			return found, nil
		}
		for _, dir := range g.folders() {
			if k := g.kustomization(dir); k != nil && generates(k, id) {
				found = append(found, &manifest.Manifest{Origin: manifest.Origin{File: kustomize.Find(g.fsys, dir)}})
			}
		}
		return found, nil
	})
	return found
}

func generates(k *types.Kustomization, id manifest.ID) bool {
	name := manifest.Stem(id.Name)
	if id.GroupKind == manifest.Secret {
		return slices.ContainsFunc(k.SecretGenerator, func(g types.SecretArgs) bool { return g.Name == name })
	}
	return slices.ContainsFunc(k.ConfigMapGenerator, func(g types.ConfigMapArgs) bool { return g.Name == name })
}

// isNewNearMiss reports whether this change makes the deployer object name something that is nearly another's name.
func (e *environment) isNewNearMiss(id manifest.ID) bool {
	if e.deployer == nil || e.parent == nil || !names(e.deployer, id.Name) {
		return false
	}
	if before := e.parent.counterpart(); before != nil {
		if was := before.objects.find(e.deployer.ID()); was != nil && names(was, id.Name) {
			return false
		}
	}
	candidates := slices.Clone(e.parent.objects.all)
	for _, file := range e.graph.index().byKind[id.GroupKind] {
		candidates = append(candidates, e.graph.written(file, id.GroupKind, "")...)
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
func mayBeMadeByOperator(g *graph, id manifest.ID) bool {
	if id.GroupKind != manifest.Secret && id.GroupKind != manifest.ConfigMap {
		return false
	}
	for kind, files := range g.index().byKind {
		makes := strings.Contains(kind.Kind, id.Kind) || kind.Kind == "Certificate" || kind.Kind == "Bundle"
		if makes && !manifest.BuiltIn(kind.Group) && slices.ContainsFunc(files, func(file string) bool {
			return slices.ContainsFunc(g.written(file, kind, id.Name), func(m *manifest.Manifest) bool {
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
	asked := question{e.host, manifest.ID{GroupKind: kind, Name: text}}
	listed, _ := e.graph.lookups.listed.Get(asked, func() ([]*manifest.Manifest, error) { return e.list(ctx, kind, text), nil })
	return slices.Clone(listed)
}

func (e *environment) list(ctx context.Context, kind schema.GroupKind, text string) []*manifest.Manifest {
	g := e.graph
	files := slices.DeleteFunc(slices.Clone(g.index().byKind[kind]), func(file string) bool {
		// A match in a comment, such as a schema's URL, is not worth a build.
		return !slices.ContainsFunc(g.written(file, kind, text), func(m *manifest.Manifest) bool { return holdsText(m, text) })
	})
	// Of several copies, the first one counts.
	slices.SortStableFunc(files, func(a, b string) int { return likeness(b, e.host.Entry) - likeness(a, e.host.Entry) })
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
	for _, a := range g.apps {
		holds := slices.ContainsFunc(files, func(file string) bool { return a.inputs.manifests[file] })
		if (a.objects != nil || holds && !a.rendersChart()) && e.host.MayBe(a.cluster()) {
			add(heldObjects(ctx, a).all)
		}
	}
	for _, file := range files {
		reads := func(a *app) bool { return a.inputs.files[file] }
		if !slices.ContainsFunc(g.apps, reads) && !slices.ContainsFunc(g.other.apps, reads) && e.host.MayBe(plan.At(path.Dir(file), false)) {
			add(g.written(file, kind, text))
		}
	}
	return found
}

func holdsText(m *manifest.Manifest, text string) bool {
	encoded, err := m.MarshalJSON()
	return err == nil && bytes.Contains(encoded, []byte(text))
}

// Open implements [deployer.Environment].
func (e *environment) Open(ctx context.Context, ref fetch.Ref) (fs.FS, error) {
	switch {
	case ref == fetch.Ref{}:
		return e.graph.fsys, nil
	case ref.URL == "":
		return e.graph.history.Files(ctx, ref.Revision)
	}
	files, err := e.graph.Fetcher.Open(ctx, ref, e.graph.NoRemote != "")
	return files.FS, err
}

// Clusters implements [deployer.Environment].
func (e *environment) Clusters() []deployer.Cluster { return e.graph.Config.Clusters }
