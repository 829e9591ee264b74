package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/deployer/argocd"
	"github.com/org/diffbot/internal/deployer/flux"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/source/fetch"
)

// newSource says how to build a path. The path and the variables are the caller's, whatever a deployer says.
func newSource(ctx context.Context, fsys fs.FS, path string, options Options) (deployer.Source, error) {
	env := environment{fsys}
	source := deployer.Source{Path: path, Directory: deployer.Directory{Recurse: options.Recursive}}
	if options.Deployer != nil {
		var err error
		source, err = deployedSource(ctx, env, path, options.Deployer)
		if err != nil {
			return source, err
		}
	}
	source.Kustomize.LoadAnywhere = source.Kustomize.LoadAnywhere || options.LoadAnywhere
	if source.Substitution == nil {
		source.Substitution = flux.Tool{}.Plain(ctx, source, env).Substitution
	}
	source.Substitution.Variables = options.Variables
	source.Substitution.More = options.MoreVariables
	return source, nil
}

func deployedSource(ctx context.Context, env environment, path string, object *manifest.Object) (deployer.Source, error) {
	tool, spec := pointAt(object, path)
	if tool == nil {
		return deployer.Source{}, fmt.Errorf("%s is not a Flux Kustomization or an Argo CD Application", manifest.IDOf(object))
	}
	pointed := &manifest.Object{Object: maps.Clone(object.Object)}
	pointed.Object["spec"] = spec
	app := tool.App(ctx, &manifest.Manifest{Object: pointed}, env)
	if app.Error != "" || len(app.Sources) == 0 {
		return deployer.Source{}, errors.New(cmp.Or(app.Error, app.Unknown))
	}
	source := app.Sources[0]
	source.Path = path
	return source, nil
}

// pointAt returns a deployer's tool, and its spec with the path in place of whatever source it names.
func pointAt(object *manifest.Object, path string) (deployer.Tool, map[string]any) {
	spec := overridden[any](manifest.Map(object.Object, "spec"), nil)
	switch manifest.KindOf(object).String() {
	case "Kustomization.kustomize.toolkit.fluxcd.io":
		return flux.Tool{}, overridden(spec, map[string]any{
			"path":      path,
			"sourceRef": map[string]any{"kind": "GitRepository", "name": "flux-system"},
			"postBuild": map[string]any{"substituteStrategy": manifest.String(spec, "postBuild", "substituteStrategy")},
		})
	case "Application.argoproj.io":
		source := overridden(manifest.Map(spec, "source"), map[string]any{"path": path, "repoURL": "."})
		delete(source, "chart")
		delete(source, "plugin")
		delete(spec, "sources")
		delete(spec, "sourceHydrator")
		spec["source"] = source
		spec["destination"] = map[string]any{"name": "in-cluster", "namespace": manifest.String(spec, "destination", "namespace")}
		return argocd.Tool{}, spec
	}
	return nil, nil
}

// overridden returns a copy of some fields, with others set.
func overridden[V any](fields map[string]any, overrides map[string]V) map[string]any {
	copied := map[string]any{}
	maps.Copy(copied, fields)
	for key, value := range overrides {
		copied[key] = value
	}
	return copied
}

// An environment holds one repository, and no objects.
type environment struct{ files fs.FS }

func (environment) Find(context.Context, manifest.ID) (*manifest.Manifest, error) {
	return nil, deployer.ErrNotInRepository
}

func (environment) List(context.Context, schema.GroupKind, string) []*manifest.Manifest { return nil }

func (environment) Git(context.Context, string, deployer.Revision, string) fetch.Ref {
	return fetch.Ref{}
}

func (e environment) Open(context.Context, fetch.Ref) (fs.FS, error) { return e.files, nil }

func (environment) Clusters() []deployer.Cluster { return nil }
