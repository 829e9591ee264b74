// Package discover finds a repository's roots, how each is deployed, and which a change affects.
//
//	reach.go      the files that building a path reads
//	scan.go       the files that hold deployer objects, sources, ConfigMaps and CRDs
//	roots.go      the roots of one revision
//	source.go     whether a deployer object names a folder of this repository
//	variables.go  the values of Flux's variables
//	match.go      the same root at two revisions: a Target
//	home.go       whether two roots go to the same cluster
//	overrides.go  Argo CD's settings that a folder holds itself
//	strays.go     changed files that no root reads
//	schemas.go    CRDs from anywhere in the repository
package discover

import (
	"context"
	"io/fs"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kustomize"
	"github.com/org/diffbot/internal/manifest"
	"github.com/org/diffbot/internal/once"
	"github.com/org/diffbot/internal/tree"
	"github.com/org/diffbot/render"
)

// A Root is a path that is deployed as a whole, at one revision.
type Root struct {
	Path string
	// Deployer is the object that names the path, if one does. Spec is what it says.
	Deployer *manifest.Object
	Spec     deployer.Spec
	// Variables are the known values for Flux's substitution. MoreVariables means that there are others.
	Variables     map[string]string
	MoreVariables bool
	// LoadAnywhere lifts kustomize's load restrictions.
	LoadAnywhere bool
	// Missing means that the deployer names a path that is not there.
	Missing bool
	// Unrendered says why diffbot cannot build it.
	Unrendered string

	home Home
}

// A Target is a root before and after a change. A side is nil where it is no root.
type Target struct {
	Name, Path string
	Base, Head *Root
	Affected   bool
	// Homes are the clusters that it is deployed to.
	Homes []Home
}

// A BuildFunc renders a root. Finding the roots takes building those that hold deployer objects.
type BuildFunc func(ctx context.Context, fsys fs.FS, root Root) (render.Result, error)

// A Change is a repository at two revisions.
type Change struct {
	base, head *revision
	changed    map[string]bool
	// changedFolders are submodules and the like, which change as a whole.
	changedFolders []string
	remotes        []string
	build          BuildFunc
	built          once.Map[string, render.Result]
}

// NewChange takes both revisions, the paths in which they differ, and the URLs of the repository.
func NewChange(base, head fs.FS, changed, remotes []string, build BuildFunc) *Change {
	c := &Change{changed: map[string]bool{}, remotes: remotes, build: build}
	c.base, c.head = newRevision(c, base), newRevision(c, head)
	c.base.other, c.head.other = c.head, c.base
	for _, name := range changed {
		c.changed[name] = true
		if slices.ContainsFunc([]fs.FS{base, head}, func(fsys fs.FS) bool {
			info, err := fs.Lstat(fsys, name)
			return err == nil && info.IsDir()
		}) {
			c.changedFolders = append(c.changedFolders, name)
		}
	}
	return c
}

// Targets returns every root of either revision, in the order of their names.
func (c *Change) Targets(ctx context.Context) []Target {
	return c.match(c.base.roots(ctx), c.head.roots(ctx))
}

// Named returns the targets at a path: those that deployers make of it, or else the path as it is.
func (c *Change) Named(all []Target, path string) []Target {
	named := slices.DeleteFunc(slices.Clone(all), func(t Target) bool {
		return t.Path != path && (t.Base == nil || t.Base.Path != path) || t.root().Missing && t.Base == nil
	})
	if len(named) > 0 {
		return named
	}
	return []Target{{Name: path, Path: path, Base: c.base.plainRoot(path), Head: c.head.plainRoot(path)}}
}

// Below returns the targets in a folder that holds nothing but kustomizations, such as "overlays".
// They are not deployed together, and may hold the same objects.
func (c *Change) Below(all []Target, dir string) []Target {
	for _, r := range []*revision{c.base, c.head} {
		entries, _ := kustomize.ListFolder(r.fsys, deployer.Build{Directory: deployer.Directory{Recurse: true}}.Source(dir))
		if kustomize.Find(r.fsys, dir) != "" || slices.ContainsFunc(entries, func(entry string) bool { return !tree.IsDir(r.fsys, entry) }) {
			return nil
		}
	}
	if slices.ContainsFunc(all, func(t Target) bool { return t.Path == dir }) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(all), func(t Target) bool { return !tree.Within(t.Path, dir) })
}

// UsesApplicationSets reports whether the head has any. What they deploy is not followed.
func (c *Change) UsesApplicationSets() bool { return c.head.scan().usesApplicationSets }

// Build renders a side of a target, or returns what finding the roots has already built.
func (c *Change) Build(ctx context.Context, root Root, head bool) (render.Result, error) {
	side := c.base
	if head {
		side = c.head
	}
	if known := c.built.Known(side.buildKey(root)); known != nil {
		return known()
	}
	return c.build(ctx, side.fsys, root)
}

// Schema returns a function that finds a CRD anywhere in a revision, the nearer to a path the better.
func (c *Change) Schema(near string, head bool) func(schema.GroupVersionKind) *manifest.Object {
	side := c.base
	if head {
		side = c.head
	}
	return func(gvk schema.GroupVersionKind) *manifest.Object { return side.schema(gvk, near) }
}

// ChangesCluster reports whether the deployer is pointed at another cluster.
func (t Target) ChangesCluster() bool {
	return t.keepsDeployer() && t.Base.Spec.Cluster != t.Head.Spec.Cluster
}

// ReplacesDeployer reports whether one deployer object takes the place of another that deletes its objects as it goes.
func (t Target) ReplacesDeployer() bool {
	return t.keepsDeployer() && !t.Base.Spec.Sync.Orphan && manifest.IDOf(t.Base.Deployer) != manifest.IDOf(t.Head.Deployer)
}

func (t Target) keepsDeployer() bool {
	return t.Base != nil && t.Head != nil && t.Base.Deployer != nil && t.Head.Deployer != nil
}

func (t Target) root() *Root {
	if t.Head != nil {
		return t.Head
	}
	return t.Base
}
