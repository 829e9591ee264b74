package pipeline

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/discover"
	"github.com/org/diffbot/internal/kustomize"
	"github.com/org/diffbot/internal/manifest"
	"github.com/org/diffbot/internal/tree"
)

// schemas returns a function that finds a CRD among the given ones, or else in the repository.
func (r *run) schemas(u *unit, given []*manifest.Object, head bool) func(schema.GroupVersionKind) *manifest.Object {
	return func(gvk schema.GroupVersionKind) *manifest.Object {
		if i := slices.IndexFunc(given, func(crd *manifest.Object) bool { return discover.Defines(crd, gvk) }); i >= 0 {
			return given[i]
		}
		if r.repo == nil {
			return nil
		}
		return r.repo.change.Schema(u.Path, head)(gvk)
	}
}

// loadCRDs reads those that --crds and the configuration name.
func (r *run) loadCRDs(settings config.Target) ([]*manifest.Object, error) {
	var crds []*manifest.Object
	for i, given := range slices.Concat(r.CRDs, settings.CRDs) {
		fsys, name := r.crdHome(given, i >= len(r.CRDs))
		found, err := r.crdFiles.Get(name, func() ([]*manifest.Object, error) { return readCRDs(fsys, name) })
		if unreadable := (*tree.Error)(nil); errors.As(err, &unreadable) {
			err = unreadable.Cause
		}
		if err != nil {
			return nil, fmt.Errorf("CRDs in %s: %w", given, err)
		}
		crds = append(crds, found...)
	}
	return crds, nil
}

// crdHome confines a path in the checkout to it, as the pull request may have made it a symlink.
func (r *run) crdHome(given string, configured bool) (fs.FS, string) {
	if r.repo != nil && configured {
		return r.repo.head, filepath.Clean(given)
	}
	if r.repo != nil {
		if name, err := r.inRepository(given); err == nil {
			return os.DirFS(r.repo.Root), name
		}
	}
	return tree.Host(), r.absolute(given)[1:]
}

func readCRDs(fsys fs.FS, name string) ([]*manifest.Object, error) {
	files := []string{name}
	if tree.IsDir(fsys, name) {
		var err error
		if files, err = kustomize.ListFolder(fsys, deployer.Build{Tool: deployer.ArgoCD, Directory: deployer.Directory{Recurse: true}}.Source(name)); err != nil {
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
