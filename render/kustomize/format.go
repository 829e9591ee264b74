package kustomize

import (
	"io/fs"
	"path"
	"slices"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/source/tree"
)

// FormatOf returns the format in which a source is built, which is never [deployer.Detect].
func FormatOf(fsys fs.FS, source deployer.Source) deployer.Format {
	if source.Format != deployer.Detect {
		return source.Format
	}
	fsys = Artifact(fsys, source.Artifact)
	switch {
	case Find(fsys, source.Path) != "":
		return deployer.FormatKustomize
	case source.Chart != nil && isFile(fsys, path.Join(source.Path, "Chart.yaml")):
		return deployer.FormatChart
	case source.Kustomize.Generate:
		return deployer.FormatKustomize
	}
	return deployer.FormatDirectory
}

func isFile(fsys fs.FS, name string) bool {
	_, info, err := tree.Resolve(fsys, name, nil)
	return err == nil && !info.IsDir()
}

// Parents returns the folders above dir, from the top down.
func Parents(dir string) []string {
	var above []string
	for dir != "." && dir != "/" && dir != ".." {
		dir = path.Dir(dir)
		above = append(above, dir)
	}
	slices.Reverse(above)
	return above
}
