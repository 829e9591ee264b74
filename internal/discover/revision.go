package discover

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"sync"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/org/diffbot/internal/kustomize"
	"github.com/org/diffbot/internal/manifest"
	"github.com/org/diffbot/internal/once"
	"github.com/org/diffbot/internal/tree"
	"github.com/org/diffbot/render"
)

// A revision is one side of a change. It reads each thing at most once, and only when asked.
type revision struct {
	change *Change
	other  *revision
	fsys   fs.FS

	// files lists every path, and folders those that hold a kustomization.
	files, folders func() []string
	scan           func() *scan
	parsed         once.Map[string, *types.Kustomization]
	notices        once.Map[string, notice]
	decoded        once.Map[[2]string, []*manifest.Object]
	direct         once.Map[string, *reach]
}

func newRevision(change *Change, fsys fs.FS) *revision {
	r := &revision{change: change, fsys: fsys}
	r.files = sync.OnceValue(func() (files []string) {
		// The callback returns no error, and a folder that cannot be read holds no root.
		_ = fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				files = append(files, name)
			}
			return nil
		})
		return files
	})
	r.folders = sync.OnceValue(func() (folders []string) {
		for _, name := range r.files() {
			if kustomize.IsFile(name) {
				folders = append(folders, path.Dir(name))
			}
		}
		slices.Sort(folders)
		return slices.Compact(folders)
	})
	r.scan = sync.OnceValue(r.scanFiles)
	return r
}

// owner returns the revision that keeps what is known of a file: the base, unless the file changed.
func (r *revision) owner(name string) *revision {
	resolved, _, err := tree.Resolve(r.fsys, name, nil)
	if err != nil || resolved != name || r.change.touches(name) {
		return r
	}
	return r.change.base
}

// kustomization returns the one in a folder, or nil if there is none that parses.
func (r *revision) kustomization(dir string) *types.Kustomization {
	name := kustomize.Find(r.fsys, dir)
	if name == "" {
		return nil
	}
	k, _ := r.owner(name).parsed.Get(name, func() (*types.Kustomization, error) {
		content, err := tree.ReadFile(r.fsys, name)
		if err != nil {
			return nil, err
		}
		return kustomize.Parse(content)
	})
	return k
}

// buildKey is the same for two builds that must give the same result, on whichever side.
func (r *revision) buildKey(root Root) string {
	settings, _ := json.Marshal([]any{root.Path, root.Spec.Build, root.Variables, root.MoreVariables})
	return fmt.Sprint(r == r.change.head && r.change.differs(root, root), string(settings))
}

// build renders a root and keeps the result.
func (r *revision) build(ctx context.Context, root Root) (render.Result, error) {
	return r.change.built.Get(r.buildKey(root), func() (render.Result, error) { return r.change.build(ctx, r.fsys, root) })
}

// touches reports whether the change has a file in it.
func (c *Change) touches(name string) bool {
	return c.changed[name] || slices.ContainsFunc(c.changedFolders, func(dir string) bool { return tree.Within(name, dir) })
}

// differs reports whether building two roots, one on each side, could read anything different.
func (c *Change) differs(base, head Root) bool {
	was, now := c.base.reach(base), c.head.reach(head)
	return !maps.Equal(was.files, now.files) || c.touchesAny(was) || c.touchesAny(now)
}

func (c *Change) touchesAny(r *reach) bool {
	for name := range r.files {
		if c.touches(name) {
			return true
		}
	}
	for dir := range r.trees {
		for name := range c.changed {
			if tree.Within(name, dir) || tree.Within(dir, name) {
				return true
			}
		}
	}
	return false
}
