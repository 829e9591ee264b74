// Package files reads the two revisions of a change as they are written, without building anything.
// Every answer depends on the files alone, and is worked out at most once.
package files

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/once"
	"github.com/org/diffbot/internal/source/tree"
	"github.com/org/diffbot/render"
	"github.com/org/diffbot/render/kustomize"
)

// A Change is two revisions, and the paths in which they differ.
type Change struct {
	Base, Head *Revision
	Paths      map[string]bool
	// folders are submodules and the like, which change as a whole.
	folders []string
}

// NewChange returns two revisions of a repository.
func NewChange(base, head fs.FS, changed []string) *Change {
	c := &Change{Paths: map[string]bool{}}
	for _, name := range changed {
		c.Paths[name] = true
		isFolder := func(fsys fs.FS) bool {
			info, err := fs.Lstat(fsys, name)
			return err == nil && info.IsDir()
		}
		if isFolder(base) || isFolder(head) {
			c.folders = append(c.folders, name)
		}
	}
	c.Base = newRevision(c, base, "", func() []string { return Below(base, ".") })
	c.Head = newRevision(c, head, "", func() []string { return Below(head, ".") })
	return c
}

// Unrelated returns two sets of files in which anything may differ. They are not searched, so nothing is
// known of a file that no build names. The tops are the folders from which paths are shown.
func Unrelated(base, head fs.FS, baseTop, headTop string) *Change {
	c := &Change{folders: []string{"."}}
	none := func() []string { return nil }
	c.Base, c.Head = newRevision(c, base, baseTop, none), newRevision(c, head, headTop, none)
	return c
}

// Touches reports whether a file may differ.
func (c *Change) Touches(name string) bool {
	return c.Paths[name] || slices.ContainsFunc(c.folders, func(dir string) bool { return tree.Within(name, dir) })
}

// Differs reports whether building a source could read anything different on the two sides.
func (c *Change) Differs(source deployer.Source) bool {
	return c.Differ(c.Base.InputsOf(source), c.Head.InputsOf(source))
}

// Differ reports whether two builds, one on each side, could read anything different.
func (c *Change) Differ(a, b *Inputs) bool {
	return !maps.Equal(a.Files, b.Files) || c.touchesAny(a) || c.touchesAny(b)
}

// Without returns the change as if some files stayed as they were, for comparing inputs.
func (c *Change) Without(isLeftOut func(name string) bool) *Change {
	rest := &Change{Base: c.Base, Head: c.Head, Paths: maps.Clone(c.Paths), folders: c.folders}
	maps.DeleteFunc(rest.Paths, func(name string, _ bool) bool { return isLeftOut(name) })
	return rest
}

func (c *Change) touchesAny(read *Inputs) bool {
	for name := range read.Files {
		if c.Touches(name) {
			return true
		}
	}
	for dir := range read.Trees {
		for name := range c.Paths {
			isIdle := read.broken[dir] && slices.Contains([]string{".md", ".rst", ".adoc"}, path.Ext(name))
			if tree.Within(name, dir) && !isIdle || tree.Within(dir, name) {
				return true
			}
		}
	}
	return false
}

// A Revision is the files of one side of a change.
type Revision struct {
	FS     fs.FS
	Change *Change
	// top, if set, is the folder from which paths are shown.
	top string

	// Files lists every path, Folders those that hold a kustomization, and Charts those that hold a chart.
	Files, Folders, Charts func() []string
	Index                  func() *Index
	// AllNamed is what all kustomizations name, whether or not anything builds them.
	AllNamed func() *Inputs

	summaries  once.Map[string, *Summary]
	decoded    once.Map[[2]string, []*manifest.Manifest]
	named      once.Map[manifest.ID, []*manifest.Manifest]
	direct     once.Map[string, *Inputs]
	inputs     once.Map[string, *Inputs]
	mentions   once.Map[string, map[string]bool]
	opensFiles once.Map[string, bool]
	values     once.Map[string, map[string]any]
}

func newRevision(change *Change, fsys fs.FS, top string, list func() []string) *Revision {
	r := &Revision{FS: fsys, Change: change, top: top, Files: sync.OnceValue(list)}
	r.Folders = sync.OnceValue(func() []string { return foldersOf(r.Files(), kustomize.IsFile) })
	r.Charts = sync.OnceValue(func() []string {
		return foldersOf(r.Files(), func(name string) bool { return path.Base(name) == ChartFile })
	})
	r.AllNamed = sync.OnceValue(func() *Inputs {
		named := NewInputs()
		for _, dir := range r.Folders() {
			named.Merge(directInputs(r, dir))
		}
		return named
	})
	r.Index = sync.OnceValue(func() *Index { return newIndex(r) })
	return r
}

// IsHead reports whether it is the revision after the change.
func (r *Revision) IsHead() bool { return r == r.Change.Head }

// Other returns the other side of the change.
func (r *Revision) Other() *Revision {
	if r.IsHead() {
		return r.Change.Base
	}
	return r.Change.Head
}

// Below returns the files in a folder, at any depth.
func Below(fsys fs.FS, dir string) []string {
	var files []string
	// The callback returns no error, and a folder that cannot be read holds no root.
	_ = fs.WalkDir(fsys, dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, name)
		}
		return nil
	})
	return files
}

func foldersOf(files []string, marks func(string) bool) []string {
	var folders []string
	for _, name := range files {
		if marks(name) {
			folders = append(folders, path.Dir(name))
		}
	}
	return sets.List(sets.New(folders...))
}

// owner returns the revision that keeps what is known of a file: the base, unless the file changed.
func owner(r *Revision, name string) *Revision {
	if !r.IsHead() || r.Change.Touches(name) {
		return r
	}
	if resolved, _, err := tree.Resolve(r.FS, name, nil); err != nil || resolved != name {
		return r
	}
	return r.Other()
}

// Kustomization returns the one in a folder, or nil if there is none that parses.
func (r *Revision) Kustomization(dir string) *types.Kustomization {
	name := kustomize.Find(r.FS, dir)
	if name == "" {
		return nil
	}
	k, _ := r.Summary(name).kustomization()
	return k
}

// IsJsonnet goes by the end of a name.
func IsJsonnet(name string) bool {
	return path.Ext(name) == ".jsonnet" || path.Ext(name) == ".libsonnet"
}

// Shown returns a path as the report names it. Outside a repository, that is from the working folder.
func (r *Revision) Shown(name string) string {
	switch {
	case r.top == "" || path.IsAbs(name):
		return name
	case tree.Within(name, r.top):
		return path.Clean(strings.TrimPrefix(name+"/", r.top+"/"))
	}
	return "/" + name
}

// ShownError returns an error with its paths as the report names them.
func (r *Revision) ShownError(err error) error {
	failed, ok := errors.AsType[*render.Error](err)
	if !ok || r.top == "" || r.top == "." {
		return err
	}
	shown := *failed
	shown.File = r.Shown(failed.File)
	shown.Message = strings.ReplaceAll(failed.Message, r.top+"/", "")
	return &shown
}
