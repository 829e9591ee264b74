package argocd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
)

type applicationSpec struct {
	Project string `json:"project"`
	// Sources stay untyped until their override files are merged in.
	Source   map[string]any   `json:"source"`
	Sources  []map[string]any `json:"sources"`
	Hydrator struct {
		DrySource map[string]any `json:"drySource"`
	} `json:"sourceHydrator"`
	Destination       destination  `json:"destination"`
	SyncPolicy        syncPolicy   `json:"syncPolicy"`
	IgnoreDifferences []ignoreSpec `json:"ignoreDifferences"`
}

type syncPolicy struct {
	Automated *struct {
		Enabled    *bool `json:"enabled"`
		Prune      bool  `json:"prune"`
		AllowEmpty bool  `json:"allowEmpty"`
	} `json:"automated"`
	Options           options `json:"syncOptions"`
	NamespaceMetadata struct {
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
	} `json:"managedNamespaceMetadata"`
}

func (p syncPolicy) automated() bool {
	return p.Automated != nil && (p.Automated.Enabled == nil || *p.Automated.Enabled)
}

// sources returns those that count, of the three places where an Application can name them.
func (s applicationSpec) sources() []map[string]any {
	switch {
	case s.Hydrator.DrySource != nil:
		return []map[string]any{s.Hydrator.DrySource}
	case len(s.Sources) > 0:
		return s.Sources
	case s.Source != nil:
		return []map[string]any{s.Source}
	}
	return nil
}

// An unknownError says why diffbot cannot tell what an app deploys. Argo CD has no trouble with it.
type unknownError string

func (e unknownError) Error() string { return string(e) }

// A fixableError is an unknownError that a setting would end.
type fixableError struct {
	error
	fix finding.Fix
}

func (e fixableError) Unwrap() error { return e.error }

// fixOf returns the setting that would end an error, if there is one.
func fixOf(err error) finding.Fix {
	fixable, _ := errors.AsType[fixableError](err)
	return fixable.fix
}

// A pluginError is an unknownError about a plugin.
type pluginError struct{ error }

func (e pluginError) Unwrap() error { return e.error }

// failed returns an app that cannot be built, because of an error.
func failed(app deployer.App, err error) deployer.App {
	if unknown, ok := errors.AsType[unknownError](err); ok {
		app.Unknown, app.Fix = string(unknown), fixOf(err)
		_, app.NeedsPlugin = errors.AsType[pluginError](err)
	} else {
		app.Error = err.Error()
	}
	return app
}

func readApplication(ctx context.Context, application *manifest.Manifest, env deployer.Environment, plugins []deployer.Plugin) deployer.App {
	spec, specErr := decode[applicationSpec](application.Object.Object["spec"], "spec")
	spec.Project = cmp.Or(spec.Project, defaultProject)
	settings := readSettings(ctx, env, application.GetNamespace())
	target, credentials := spec.Destination.resolve(ctx, env)
	project := readProject(ctx, env, spec.Project, application.GetNamespace(), settings)
	ignore, remarks := ignoreRules(slices.Concat(spec.IgnoreDifferences, settings.ignoreDifferences()))

	app := deployer.App{
		Cluster:      target.cluster(),
		Credentials:  credentials,
		Namespace:    target.Namespace,
		NewNamespace: newNamespace(spec),
		Remarks:      remarks,
		Sync: applicationSync{
			Options: spec.SyncPolicy.Options,
			// Whoever syncs by hand may tick "prune", so only an automated sync is known to keep objects.
			NoPrune:       spec.SyncPolicy.automated() && !spec.SyncPolicy.Automated.Prune,
			Automated:     spec.SyncPolicy.automated(),
			Cascades:      slices.ContainsFunc(application.GetFinalizers(), isResourcesFinalizer),
			Ignore:        ignore,
			Destination:   target,
			Project:       project,
			Filter:        settings.resourceFilter(),
			TrackingLabel: settings.data["application.instanceLabelKey"],
		},
	}
	if policy := spec.SyncPolicy; policy.automated() && policy.Automated.Prune && !policy.Automated.AllowEmpty {
		app.NoAllowEmpty = "without allowEmpty, Argo CD does not prune all of an Application's objects"
	}
	if annotation(application.Object, "argocd.argoproj.io/skip-reconcile") == "true" {
		app.Remarks = append(app.Remarks, "Its Application has skip-reconcile, so nothing happens until that is removed.")
	}

	reader := sourceReader{env: env, application: application, spec: spec, settings: settings, project: project, plugins: plugins}
	sources, remarks, sourceErr := reader.readAll(ctx)
	app.Sources = sources
	if err := cmp.Or(specErr, spec.Destination.check(), project.checkDestination(target), sourceErr); err != nil {
		app = failed(app, err)
		// A plugin costs only its own source.
		if !app.NeedsPlugin {
			return app
		}
	}
	app.Remarks = slices.Concat(app.Remarks, remarks, reader.pluginRemarks())
	for _, branch := range reader.branches(ctx) {
		app.Follow(applicationKind.Kind, branch)
	}
	return app
}

const resourcesFinalizer = "resources-finalizer.argocd.argoproj.io"

func isResourcesFinalizer(name string) bool {
	return slices.Contains([]string{resourcesFinalizer, resourcesFinalizer + "/foreground", resourcesFinalizer + "/background"}, name)
}

// newNamespace returns the Namespace that a sync creates or labels first, or nil.
func newNamespace(spec applicationSpec) *manifest.Object {
	if spec.Destination.Namespace == "" || !spec.SyncPolicy.Options.has("CreateNamespace=true") {
		return nil
	}
	namespace := deployer.NamespaceNamed(spec.Destination.Namespace)
	namespace.SetLabels(spec.SyncPolicy.NamespaceMetadata.Labels)
	namespace.SetAnnotations(spec.SyncPolicy.NamespaceMetadata.Annotations)
	return namespace
}

// A destination is where an Application deploys to. Its server or its name is empty where that is unknown.
type destination struct {
	Server    string `json:"server"`
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

func (d destination) check() error {
	if d.Server != "" && d.Name != "" {
		return errors.New("its destination has both a name and a server, which Argo CD refuses")
	}
	return nil
}

// resolve fills in the server or the name from the clusters that are known. It also returns the object
// that Argo CD needs to reach the cluster, or nil.
func (d destination) resolve(ctx context.Context, env deployer.Environment) (destination, *manifest.ID) {
	d.Server = trimServer(d.Server)
	if d.Server == "" && d.Name == "" {
		return d, nil
	}
	for _, known := range readClusters(ctx, env, "") {
		isMeant := known.Server == d.Server || known.Name == d.Name
		if !known.readable() || !isMeant {
			continue
		}
		resolved := destination{Server: known.Server, Name: known.Name, Namespace: d.Namespace}
		if isInCluster(known.Server) {
			return resolved, nil
		}
		return resolved, known.registration
	}
	if d.Name == inClusterName {
		d.Server = inClusterServer
	}
	return d, nil
}

// cluster returns what the report calls the destination, or "" for the cluster that Argo CD runs in.
func (d destination) cluster() string {
	if isInCluster(d.Server) {
		return ""
	}
	return cmp.Or(d.Name, d.Server)
}

func (d destination) String() string {
	return fmt.Sprintf("the namespace %q of %s", d.Namespace, cmp.Or(d.cluster(), inClusterName))
}
