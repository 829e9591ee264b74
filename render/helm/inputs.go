package helm

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/source/fetch"
	"github.com/org/diffbot/internal/source/tree"
)

func inRepository(ref fetch.Ref) bool { return ref == fetch.Ref{} }

// Inputs returns what a source's chart may read in the repository under review: single files, and
// folders with all that is below them. They need not exist.
func Inputs(fsys fs.FS, source deployer.Source) (files, folders []string) {
	found := inputs{fsys: fsys}
	if inRepository(source.From) {
		found.addChart(path.Clean(source.Path))
	}
	if source.Chart != nil {
		for _, layer := range slices.Concat(source.Chart.Defaults, source.Chart.Values) {
			from := source.From
			if layer.From != nil {
				from = *layer.From
			}
			if layer.File != "" && !isURL(layer.File) && inRepository(from) {
				for _, name := range expand(fsys, path.Join(".", layer.File), layer.IsGlob()) {
					found.add(name)
				}
			}
		}
	}
	slices.Sort(found.files)
	slices.Sort(found.folders)
	return slices.Compact(found.files), slices.Compact(found.folders)
}

type inputs struct {
	fsys           fs.FS
	files, folders []string
}

// add notes a path, the symlinks on the way and what they lead to.
func (in *inputs) add(name string) {
	resolved, info, err := tree.Resolve(in.fsys, name, func(link string) { in.files = append(in.files, link) })
	switch {
	case err != nil:
		in.files = append(in.files, name)
	case info.IsDir():
		in.addFolder(resolved)
	default:
		in.files = append(in.files, resolved)
	}
}

func (in *inputs) addFolder(dir string) {
	if slices.ContainsFunc(in.folders, func(known string) bool { return tree.Within(dir, known) }) {
		return
	}
	in.folders = append(in.folders, dir)
	// What cannot be read fails the render, which then says why.
	_ = fs.WalkDir(in.fsys, dir, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.Name() == ".git":
			return fs.SkipDir
		case entry.Type()&fs.ModeSymlink != 0:
			in.add(name)
		case entry.Name() == "Chart.yaml" || entry.Name() == "requirements.yaml":
			in.addDependencies(name)
		}
		return nil
	})
}

func (in *inputs) addChart(name string) {
	if _, _, err := tree.Resolve(in.fsys, name, nil); err != nil && path.Ext(name) != ".tgz" {
		in.folders = append(in.folders, name)
		return
	}
	in.add(name)
}

func (in *inputs) addDependencies(file string) {
	content, _ := tree.ReadFile(in.fsys, file)
	content = manifest.UTF8(content)
	var metadata struct{ Dependencies []chart.Dependency }
	if manifest.CheckAliases(content) != nil || yaml.Unmarshal(content, &metadata) != nil {
		return
	}
	for _, dependency := range metadata.Dependencies {
		if dir, isLocal := strings.CutPrefix(dependency.Repository, "file://"); isLocal {
			in.addChart(path.Join(path.Dir(file), dir))
		}
	}
}
