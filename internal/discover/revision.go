package discover

import (
	"io/fs"
	"path"
	"slices"
	"sync"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/once"
	"github.com/org/diffbot/internal/source/tree"
	"github.com/org/diffbot/render/kustomize"
)

// A revision is the files of one side of a change. It reads each thing at most once, and only when asked.
type revision struct {
	fsys    fs.FS
	other   *revision
	isHead  bool
	changes *changes
	// top, if set, is the folder from which paths are shown.
	top string

	// files lists every path, folders those that hold a kustomization, and charts those that hold a chart.
	files, folders, charts func() []string
	index                  func() *index
	// allNamed is what all kustomizations name, whether or not anything builds them.
	allNamed func() *inputs

	parsed         once.Map[string, *types.Kustomization]
	summaries      once.Map[string, *summary]
	decoded        once.Map[[2]string, []*manifest.Manifest]
	direct         once.Map[string, *inputs]
	inputs         once.Map[string, *inputs]
	mentions       once.Map[string, map[string]bool]
	mentionFolders once.Map[string, map[string]bool]
}

// newRevisions returns both sides. Without search, nothing is known of the files that no build names.
func newRevisions(baseFiles, headFiles fs.FS, changed *changes, search bool) (base, head *revision) {
	base = &revision{fsys: baseFiles, changes: changed}
	head = &revision{fsys: headFiles, changes: changed, isHead: true, other: base}
	base.other = head
	for _, r := range []*revision{base, head} {
		r.files = sync.OnceValue(func() []string {
			if !search {
				return nil
			}
			return filesBelow(r.fsys, ".")
		})
		r.folders = sync.OnceValue(func() []string { return foldersOf(r.files(), kustomize.IsFile) })
		r.charts = sync.OnceValue(func() []string {
			return foldersOf(r.files(), func(name string) bool { return path.Base(name) == chartFile })
		})
		r.allNamed = sync.OnceValue(func() *inputs {
			named := newInputs()
			for _, dir := range r.folders() {
				named.merge(r.directInputs(dir))
			}
			return named
		})
		r.index = sync.OnceValue(func() *index { return newIndex(r) })
	}
	return base, head
}

func filesBelow(fsys fs.FS, dir string) []string {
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
	slices.Sort(folders)
	return slices.Compact(folders)
}

// owner returns the revision that keeps what is known of a file: the base, unless the file changed.
func (r *revision) owner(name string) *revision {
	if !r.isHead || r.changes.touches(name) {
		return r
	}
	if resolved, _, err := tree.Resolve(r.fsys, name, nil); err != nil || resolved != name {
		return r
	}
	return r.other
}

// kustomization returns the one in a folder, or nil if there is none that parses.
func (r *revision) kustomization(dir string) *types.Kustomization {
	name := kustomize.Find(r.fsys, dir)
	if name == "" {
		return nil
	}
	k, _ := r.owner(name).parsed.Get(name, func() (*types.Kustomization, error) {
		return kustomize.Parse(r.summary(name).text)
	})
	return k
}

// changes are the paths in which two revisions differ.
type changes struct {
	files map[string]bool
	// folders are submodules and the like, which change as a whole.
	folders []string
}

func newChanges(base, head fs.FS, changed []string) *changes {
	c := &changes{files: map[string]bool{}}
	for _, name := range changed {
		c.files[name] = true
		isFolder := func(fsys fs.FS) bool {
			info, err := fs.Lstat(fsys, name)
			return err == nil && info.IsDir()
		}
		if isFolder(base) || isFolder(head) {
			c.folders = append(c.folders, name)
		}
	}
	return c
}

func (c *changes) touches(name string) bool {
	return c.files[name] || slices.ContainsFunc(c.folders, func(dir string) bool { return tree.Within(name, dir) })
}

func (c *changes) touchesAny(read *inputs) bool {
	for name := range read.files {
		if c.touches(name) {
			return true
		}
	}
	for dir := range read.trees {
		for name := range c.files {
			if tree.Within(name, dir) || tree.Within(dir, name) {
				return true
			}
		}
	}
	return false
}
