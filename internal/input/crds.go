package input

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/source/tree"
	"github.com/org/diffbot/render/directory"
	"github.com/org/diffbot/render/kustomize"
)

// CRDs reads those that --crds and the configuration name for the targets at some paths, by path.
func (c Change) CRDs(paths []string) (map[string][]*manifest.Object, error) {
	byPath := map[string][]*manifest.Object{}
	read := map[string][]*manifest.Object{}
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		for i, given := range slices.Concat(c.options.CRDs, c.Config.For(path).CRDs) {
			fsys, name := c.crdHome(given, i >= len(c.options.CRDs))
			if read[name] == nil {
				crds, err := readCRDs(fsys, name)
				if unreadable, ok := errors.AsType[*tree.Error](err); ok {
					err = unreadable.Cause
				}
				if err != nil {
					return nil, fmt.Errorf("CRDs in %s: %w", given, err)
				}
				read[name] = crds
			}
			byPath[path] = append(byPath[path], read[name]...)
		}
	}
	return byPath, nil
}

// crdHome confines a path in the checkout to it, as the pull request may have made it a symlink.
func (c Change) crdHome(given string, configured bool) (fs.FS, string) {
	if c.checkout != nil && configured {
		return c.checkout.head, filepath.Clean(given)
	}
	if c.checkout != nil {
		if name, err := c.checkout.relative(c.options, given); err == nil {
			return os.DirFS(c.checkout.Root), name
		}
	}
	return tree.Host(), c.options.absolute(given)[1:]
}

func readCRDs(fsys fs.FS, name string) ([]*manifest.Object, error) {
	files := []string{name}
	if tree.IsDir(fsys, name) {
		var err error
		folder := deployer.Source{Path: name, Format: deployer.FormatDirectory, Directory: deployer.Directory{Recurse: true, LikeArgoCD: true}}
		files, err = directory.List(fsys, folder)
		if err != nil {
			return nil, err
		}
	}
	var crds []*manifest.Object
	for _, file := range slices.DeleteFunc(files, kustomize.IsFile) {
		content, err := tree.ReadFile(fsys, file)
		if err != nil {
			return nil, err
		}
		objects, err := manifest.Decode(content)
		if err != nil && !errors.Is(err, manifest.ErrNotManifest) {
			return nil, fmt.Errorf("%s: %w", filepath.Base(file), err)
		}
		crds = append(crds, slices.DeleteFunc(objects, func(o *manifest.Object) bool { return manifest.KindOf(o) != manifest.CRD })...)
	}
	if len(crds) == 0 {
		return nil, errors.New("there is no CustomResourceDefinition there")
	}
	return crds, nil
}
