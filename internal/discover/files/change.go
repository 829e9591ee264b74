// Package files reads the two revisions of a change as they are written, without building anything.
//
//	change.go                     the paths in which the revisions differ
//	revision.go, index.go         the files of one revision, and the objects that they hold
//	inputs.go, kustomizations.go  the files that building a source reads
//	text.go                       where a name stands as text
//
// Every answer depends on the files alone, and is worked out at most once.
package files

import (
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/source/tree"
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
