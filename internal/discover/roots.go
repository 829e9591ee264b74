package discover

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"sync"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kustomize"
	"github.com/org/diffbot/internal/manifest"
)

// A search finds the roots of one revision. A deployer object counts as it is built, since overlays
// and parents patch it; so the search follows the deployers down from where each cluster starts.
type search struct {
	*revision
	found []*Root
	keys  map[string]bool
	// explained holds the files whose deployer objects have been seen as built.
	explained map[string]bool
	// pools holds the sources and ConfigMaps that were built so far, by the entry of their cluster.
	pools map[string][]*manifest.Object
}

// A written root is one as its deployer object stands in a file.
type written struct {
	*Root
	file  string
	reads *reach
}

func (r *revision) roots(ctx context.Context) []*Root {
	s := &search{revision: r, keys: map[string]bool{}, explained: map[string]bool{}, pools: map[string][]*manifest.Object{}}
	declared := r.written()
	var start []*Root
	for _, w := range declared {
		if w.reads.manifests[w.file] {
			w.home = Home{Entry: w.Path, Bootstrapped: true}
			start = append(start, w.Root)
		}
	}
	for _, dir := range r.topKustomizations() {
		if !slices.ContainsFunc(declared, func(w written) bool { return w.reads.folders[dir] }) {
			start = append(start, r.plainRoot(dir))
		}
	}
	s.descend(ctx, start)
	// What no build has shown counts as it is written: first that which no other root holds.
	for _, nested := range []bool{false, true} {
		start = nil
		declared = slices.DeleteFunc(declared, func(w written) bool { return s.explained[w.file] })
		for _, w := range declared {
			if nested || !slices.ContainsFunc(declared, func(other written) bool { return other.file != w.file && other.reads.manifests[w.file] }) {
				start, s.explained[w.file] = append(start, w.Root), true
			}
		}
		s.descend(ctx, start)
	}
	for _, root := range s.found {
		s.setVariables(ctx, root)
	}
	return s.withPlainRoots()
}

// written returns the roots that deployer objects name as they stand. A patch only looks like one.
func (r *revision) written() []written {
	named := newReach()
	for _, dir := range r.folders() {
		maps.Copy(named.files, r.directReach(dir).files)
		maps.Copy(named.manifests, r.directReach(dir).manifests)
	}
	var all []written
	for _, d := range r.scan().deployers {
		// Without a path, one that a kustomization includes is a template for an overlay to complete.
		incomplete := manifest.Field(d.manifest.Object, "spec", "path") == nil && d.manifest.GetKind() == "Kustomization"
		if named.files[d.file] && (!named.manifests[d.file] || incomplete) {
			continue
		}
		if root := r.deployedRoot(d.manifest, r.scan().sources, Home{Entry: path.Dir(d.file)}); root != nil {
			all = append(all, written{root, d.file, r.reach(*root)})
		}
	}
	return all
}

// topKustomizations returns the folders of those that no other includes. A Component is none.
func (r *revision) topKustomizations() []string {
	included := map[string]bool{}
	for _, dir := range r.folders() {
		maps.Copy(included, r.directReach(dir).folders)
	}
	return slices.DeleteFunc(slices.Clone(r.folders()), func(dir string) bool {
		k := r.kustomization(dir)
		if k == nil {
			k = r.other.kustomization(dir)
		}
		// A Flux Kustomization is sometimes saved under the same file name.
		notKustomize := len(r.notice(kustomize.Find(r.fsys, dir)).objects) > 0
		return included[dir] && !r.inClosedCycle(dir) || notKustomize || k != nil && k.Kind == types.ComponentKind
	})
}

// inClosedCycle reports whether a kustomization is the first of some that only include each other.
// It has to count as a root, or nothing would report the cycle.
func (r *revision) inClosedCycle(dir string) bool {
	below := newReach()
	maps.Copy(below.folders, r.directReach(dir).folders)
	if len(below.folders) == 0 {
		return false
	}
	if r.follow(below); !below.folders[dir] {
		return false
	}
	for _, other := range r.folders() {
		if r.directReach(other).folders[dir] && !below.folders[other] {
			return false
		}
	}
	return true
}

// descend adds roots, builds those that hold deployer objects, and goes on with the roots that those name.
func (s *search) descend(ctx context.Context, level []*Root) {
	const maxDepth = 12
	for depth := 0; len(level) > 0 && depth < maxDepth; depth++ {
		level = slices.DeleteFunc(level, func(root *Root) bool {
			known := s.keys[root.key()]
			s.keys[root.key()] = true
			return known
		})
		s.found = append(s.found, level...)
		parents := slices.DeleteFunc(level, func(root *Root) bool { return len(s.deployerFiles(root)) == 0 })
		built := make([][]*manifest.Object, len(parents))
		for _, parent := range parents {
			s.setVariables(ctx, parent)
		}
		var building sync.WaitGroup
		for i, parent := range parents {
			building.Go(func() { built[i] = s.objects(ctx, *parent) })
		}
		building.Wait()
		level = nil
		for i, parent := range parents {
			level = append(level, s.children(parent, built[i])...)
		}
	}
}

func (s *search) deployerFiles(root *Root) []string {
	if len(s.scan().deployers) == 0 {
		return nil
	}
	var files []string
	reads := s.reach(*root)
	for _, d := range s.scan().deployers {
		if reads.manifests[d.file] && root.Unrendered == "" {
			files = append(files, d.file)
		}
	}
	return files
}

// objects builds a root. If it is broken on this side only, the other side's objects stand in, or
// everything that it deploys would seem to come or go.
func (s *search) objects(ctx context.Context, root Root) []*manifest.Object {
	result, err := s.build(ctx, root)
	if err != nil {
		if other, err := s.other.build(ctx, root); err == nil {
			return other.Objects
		}
	}
	return result.Objects
}

// children returns the roots that a parent's objects name.
func (s *search) children(parent *Root, objects []*manifest.Object) []*Root {
	if objects == nil {
		return nil
	}
	for _, file := range s.deployerFiles(parent) {
		s.explained[file] = true
	}
	entry := parent.home.Entry
	for _, o := range objects {
		if isSource(o) || manifest.KindOf(o) == manifest.ConfigMap {
			s.pools[entry] = append(s.pools[entry], o)
		}
	}
	sources := slices.Concat(slices.DeleteFunc(slices.Clone(s.pools[entry]), func(o *manifest.Object) bool { return !isSource(o) }), s.scan().sources)
	var children []*Root
	for _, o := range objects {
		if !deployer.Is(o) {
			continue
		}
		for _, single := range deployer.Split(o) {
			child := s.deployedRoot(single, sources, parent.home)
			if child == nil {
				continue
			}
			if parent.Deployer != nil && child.Path == parent.Path && single.GetName() == parent.Deployer.GetName() {
				// It deploys itself, and is now known as built.
				s.found = slices.DeleteFunc(s.found, func(root *Root) bool { return root == parent && parent.key() != child.key() })
			}
			children = append(children, child)
		}
	}
	return children
}

// withPlainRoots returns the deployed roots, and the top kustomizations that none of them builds.
func (s *search) withPlainRoots() []*Root {
	roots := slices.DeleteFunc(s.found, func(root *Root) bool { return root.Deployer == nil })
	deployed := map[string]bool{}
	for _, root := range roots {
		maps.Copy(deployed, s.reach(*root).folders)
	}
	for _, dir := range s.topKustomizations() {
		if !deployed[dir] {
			roots = append(roots, s.plainRoot(dir))
		}
	}
	return roots
}

// identity is the same for one deployer object at two revisions, wherever it points.
func (root *Root) identity() string {
	if root.Deployer == nil {
		return ""
	}
	return fmt.Sprint(root.home.Entry, " ", manifest.IDOf(root.Deployer))
}

// key tells apart the roots of one revision.
func (root *Root) key() string {
	return fmt.Sprint(root.identity(), " ", root.Path, " ", root.settings())
}
