package directory

import (
	"bytes"
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/source/tree"
	"github.com/org/diffbot/render/kustomize"
)

// List returns what is read in a folder that is not built from a kustomization of its own:
// files and, unless the directory is loose, subfolders that have a kustomization.
func List(fsys fs.FS, source deployer.Source) ([]string, error) {
	l := lister{fsys: kustomize.Artifact(fsys, source.Artifact), root: path.Clean(source.Path), Directory: source.Directory}
	if source.Kustomize.Generate && source.Format != deployer.FormatDirectory {
		l.Directory = deployer.Directory{Recurse: true, DotFiles: true}
		l.onlyYAML = true
	}
	return l.list(l.root)
}

type lister struct {
	deployer.Directory
	fsys     fs.FS
	root     string
	onlyYAML bool
}

func (l lister) list(dir string) ([]string, error) {
	entries, err := tree.ReadDir(l.fsys, dir)
	if err != nil {
		return nil, err
	}
	var found []string
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		switch {
		case isHidden(name) && !l.LikeArgoCD && !l.DotFiles:
			// Tools keep their settings in dot files, diffbot among them.
		case !entry.IsDir():
			if l.hasExtension(name) && l.selects(name) && !l.skips(name, entry) {
				found = append(found, name)
			}
		case !l.Recurse:
		case !l.LikeArgoCD && kustomize.Find(l.fsys, name) != "":
			found = append(found, name)
		default:
			below, err := l.list(name)
			if err != nil {
				return nil, err
			}
			found = append(found, below...)
		}
	}
	return found, nil
}

func isHidden(name string) bool { return strings.HasPrefix(path.Base(name), ".") }

func (l lister) hasExtension(name string) bool {
	switch path.Ext(name) {
	case ".yaml", ".yml":
		return true
	case ".json":
		return !l.onlyYAML
	case jsonnetExtension:
		return l.Jsonnet != nil
	}
	return l.AnyExtension
}

// flatten lets * match a slash.
var flatten = strings.NewReplacer("/", "\x00", "**", "*").Replace

func (l lister) selects(name string) bool {
	matches := func(pattern string) bool {
		matched, _ := doublestar.Match(flatten(pattern), flatten(strings.TrimPrefix(name, l.root+"/")))
		return matched
	}
	included := l.Include == "" || matches(l.Include)
	excluded := l.Exclude != "" && matches(l.Exclude)
	return included && !excluded
}

// skips leaves a file that cannot be read for the build to report.
func (l lister) skips(name string, entry fs.DirEntry) bool {
	if l.LikeArgoCD && entry.Type() == fs.ModeSymlink {
		_, info, err := tree.Resolve(l.fsys, name, nil)
		if errors.Is(err, tree.ErrMissing) || err == nil && info.IsDir() {
			return true
		}
	}
	if l.SkipMarker == "" {
		return false
	}
	content, _ := tree.ReadFile(l.fsys, name)
	return bytes.Contains(manifest.UTF8(content), []byte(l.SkipMarker))
}
