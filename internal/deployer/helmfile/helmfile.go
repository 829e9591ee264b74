// Package helmfile reads helmfiles into one app for each release and environment.
//
// find.go tells a helmfile from other files. The rest runs in a worker: read.go goes through the environments,
// state.go layers a file's parts, bases and values, and release.go completes each release with chart.go and values.go.
// template.go has the templates, and unknown.go keeps track of what only a command or an environment variable could tell.
// placeholders.go lets a chart render without that, and syntax.go tells which faults helmfile would fail on too.
package helmfile

import (
	"context"
	"encoding/json"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/render/helm"
	"github.com/org/diffbot/render/worker"
)

// No cluster has these kinds. Their objects stand for a release, and for a file whose releases are unknown.
var (
	releaseKind = schema.GroupKind{Group: "helmfile.diffbot", Kind: "Release"}
	fileKind    = schema.GroupKind{Group: "helmfile.diffbot", Kind: "Helmfile"}
)

// Tool is helmfile, as a [deployer.FileTool].
type Tool struct {
	// Workers run the templates.
	Workers *worker.Pool
}

// Kinds implements [deployer.Tool].
func (Tool) Kinds() deployer.Kinds {
	return deployer.Kinds{Releases: []schema.GroupKind{releaseKind, fileKind}}
}

// Annotated implements [deployer.Tool]. helmfile has no annotations.
func (Tool) Annotated(_ *manifest.Object, policy deployer.Policy) deployer.Policy { return policy }

// Plain implements [deployer.Tool]. helmfile deploys only what it lists.
func (Tool) Plain(_ context.Context, source deployer.Source, _ deployer.Environment) deployer.Source {
	return source
}

// A release is an entry of releases in one environment, with its templates filled in.
type release struct {
	// File is the helmfile that lists it. With WholeFile, it stands for all releases there.
	File      string
	WholeFile bool

	Name, Namespace, KubeContext string
	Source                       deployer.Source
	// Uninstalled means that it has installed: false.
	Uninstalled                             bool
	CreatesNamespace, TakesOwnership, Force bool
	// Unknown says why its objects cannot be told, and Digest then changes with all that they may depend on.
	Unknown, Digest string
	// Broken means that helmfile fails for that reason too.
	Broken bool
	// MayBeAbsent means that the environment decides whether it is installed.
	MayBeAbsent bool
}

func (r release) object() *manifest.Manifest {
	// It is plain data, which always encodes.
	encoded, _ := json.Marshal(r)
	o := &manifest.Object{Object: map[string]any{"spec": map[string]any{"release": string(encoded)}}}
	o.SetGroupVersionKind(releaseKind.WithVersion("v1"))
	o.SetName(r.Name)
	o.SetNamespace(r.Namespace)
	if r.WholeFile {
		o.SetKind(fileKind.Kind)
		o.SetName(r.File)
	}
	return &manifest.Manifest{Object: o, Origin: manifest.Origin{File: r.File}}
}

// App implements [deployer.Tool].
func (Tool) App(_ context.Context, object *manifest.Manifest, _ deployer.Environment) deployer.App {
	var r release
	if json.Unmarshal([]byte(manifest.String(object.Object.Object, "spec", "release")), &r) != nil {
		return deployer.App{Unknown: "no helmfile lists it"}
	}
	app := deployer.App{Cluster: r.KubeContext, Namespace: r.Namespace}
	app.Sync = releaseSync{helm.Sync{Ownership: helm.Ownership{
		Release:           r.Name,
		Namespace:         r.Namespace,
		InstallNeedsOwner: !r.TakesOwnership,
		UpgradeNeedsOwner: !r.TakesOwnership,
		Force:             r.Force,
	}}}
	if r.MayBeAbsent {
		app.Remarks = []string{"Whether helmfile installs it is decided outside the repository, and it is shown as installed."}
	}
	switch {
	case r.Broken:
		app.Error, app.Definition = r.Unknown, []any{r.Digest}
	case r.Unknown != "":
		app.Unknown, app.Definition = r.Unknown, []any{r.Digest}
	case !r.Uninstalled:
		app.Sources = []deployer.Source{r.Source}
		if r.CreatesNamespace && r.Namespace != defaultNamespace {
			app.NewNamespace = deployer.NamespaceNamed(r.Namespace)
		}
	}
	return app
}

// A releaseSync is how helmfile applies a release: with helm upgrade --install.
type releaseSync struct{ helm.Sync }

// Policy implements [deployer.Sync].
func (s releaseSync) Policy(o *manifest.Object) deployer.Policy {
	policy := s.Sync.Policy(o)
	policy.Prune.Orphan = "helmfile uninstalls a release only if it is listed with installed: false"
	return policy
}
