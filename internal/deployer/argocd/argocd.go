// Package argocd describes what Argo CD does, in the terms of package deployer.
//
// An Application becomes an app whose sources are folders and charts (application.go, source.go). Its
// sync gives each object a policy (sync.go), within what its AppProject permits (project.go) and what
// argocd-cm sets for all Applications (settings.go). The version of Argo CD decides which Helm renders
// its charts (versions.go).
//
// An ApplicationSet becomes an app whose objects are the Applications that it generates (set.go). Its
// templates are programs from the repository, so they run in a worker (generate.go, template.go), which is
// handed the clusters (clusters.go) and the files (git.go) that the generators ask for.
package argocd

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/render/worker"
)

const group = "argoproj.io"

var (
	applicationKind = schema.GroupKind{Group: group, Kind: "Application"}
	setKind         = schema.GroupKind{Group: group, Kind: "ApplicationSet"}
	projectKind     = schema.GroupKind{Group: group, Kind: "AppProject"}
)

// Tool is Argo CD.
type Tool struct {
	// Workers run the templates of ApplicationSets.
	Workers *worker.Pool
	// Plugins and Generators are the configuration's, and stand in for what is never run.
	Plugins    []deployer.Plugin
	Generators []deployer.Generator
}

// Kinds implements [deployer.Tool].
func (Tool) Kinds() deployer.Kinds {
	return deployer.Kinds{
		Deployers: []schema.GroupKind{applicationKind, setKind},
		Settings:  []schema.GroupKind{projectKind},
	}
}

// App implements [deployer.Tool].
func (t Tool) App(ctx context.Context, object *manifest.Manifest, env deployer.Environment) deployer.App {
	if object.ID().GroupKind == setKind {
		return readSet(ctx, object, env, t.Workers, t.generatorsOf(object.GetName()))
	}
	return readApplication(ctx, object, env, t.Plugins)
}

// Plain implements [deployer.Tool]: the build options in argocd-cm hold for every kustomization.
func (Tool) Plain(ctx context.Context, source deployer.Source, env deployer.Environment) deployer.Source {
	if readSettings(ctx, env, "").loadsAnywhere("") {
		source.Kustomize.LoadAnywhere = true
	}
	return source
}

// decode fills in all that it can, even if it returns an error. Errors call the value by the given name.
func decode[T any](value any, name string) (T, error) {
	var typed T
	encoded, err := json.Marshal(value)
	if err != nil {
		return typed, fmt.Errorf("%s: %w", name, err)
	}
	if kubejson.Unmarshal(encoded, &typed) == nil {
		return typed, nil
	}
	// Only the standard decoder says which field it was.
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(encoded, new(T))); ok && wrong.Field != "" {
		name += "." + wrong.Field
	}
	return typed, fmt.Errorf("%s has the wrong type", name)
}
