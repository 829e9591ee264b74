package argocd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/source/fetch"
	"github.com/org/diffbot/render/worker"
)

type setSpec struct {
	GoTemplate        bool     `json:"goTemplate"`
	GoTemplateOptions []string `json:"goTemplateOptions"`
	// Generators stay untyped, since a matrix fills in templates in them.
	Generators    []map[string]any `json:"generators"`
	Template      map[string]any   `json:"template"`
	TemplatePatch string           `json:"templatePatch"`
	SyncPolicy    struct {
		PreserveResources bool   `json:"preserveResourcesOnDeletion"`
		ApplicationsSync  string `json:"applicationsSync"`
	} `json:"syncPolicy"`
	IgnoreDifferences []ignoreSpec `json:"ignoreApplicationDifferences"`
	PreservedFields   struct {
		Labels      []string `json:"labels"`
		Annotations []string `json:"annotations"`
	} `json:"preservedFields"`
}

const maxGenerateTime = 20 * time.Second

// readSet returns an app whose objects are the Applications of an ApplicationSet. If only some of its
// generators can be run, it has both their Applications and an Unknown.
func readSet(ctx context.Context, set *manifest.Manifest, env deployer.Environment, workers *worker.Pool, configured []deployer.Generator) deployer.App {
	spec, specErr := decode[setSpec](set.Object.Object["spec"], "spec")
	flags := readControllerFlags(ctx, env, set.GetNamespace())
	sync, remarks := newSetSync(spec, set, flags)
	app := deployer.App{Namespace: set.GetNamespace(), Sync: sync, Remarks: remarks}
	if specErr != nil {
		return failed(app, specErr)
	}

	configureGenerators(spec.Generators, configured)
	repositories := &gitRepositories{env: env, generators: spec.Generators}
	newGlobbing := flags["applicationsetcontroller.enable.new.git.file.globbing"] == "true"
	job := generateJob{Name: set.GetName(), Spec: spec, Listed: len(env.Clusters()) > 0, NewGlobbing: newGlobbing}
	if slices.ContainsFunc(spec.Generators, usesClusters) {
		job.Clusters = readClusters(ctx, env, cmp.Or(readSettings(ctx, env, set.GetNamespace()).namespace, set.GetNamespace()))
	}
	result, err := generateTask.Within(maxGenerateTime).Run(ctx, workers, &worker.Access{Mount: repositories.mount}, job)
	if err != nil {
		app.Interrupted = worker.IsInterruption(err)
		return failed(app, fmt.Errorf("generating its Applications: %w", err))
	}
	if result.LacksClusters {
		app.Hint = finding.UnknownClusters.Warn("", "")
	} else if result.SelectsNoListed {
		app.Hint = finding.NoClusterSelected.Warn(set.ID().String(), "")
		app.Definition = []any{set.Object.Object["spec"]}
	}
	if app.Hint.Code != "" {
		app.WantedClusters = wantedClusters(spec, spec.Generators)
	} else if result.Unknown != "" && mayUseOwnFiles(ctx, env, spec) {
		app.Hint = finding.UnknownApps.Warn(set.ID().String(), result.Unknown).With(result.Fix)
	}
	if app.Hint.Code != "" || result.Unknown != "" {
		app.MayRead = pathPrefixes(spec)
	}
	if result.Error != "" {
		return failed(app, errors.New(result.Error))
	}
	app.Unknown, app.Fix = result.Unknown, result.Fix
	app.UnmatchedPaths = result.Unmatched
	read := repositories.ownFiles(result.Files)
	if app.Unknown != "" {
		read = append(read, parameterFiles(ctx, env, spec.Generators, fileMatcher(newGlobbing))...)
		if len(result.Applications)+len(read) == 0 {
			return app
		}
	}

	source := deployer.Source{Format: deployer.FormatGenerated, AlsoReads: slices.Compact(slices.Sorted(slices.Values(read)))}
	source.Generated, sync.Duplicates = generatedManifests(result.Applications, set)
	app.Sources = []deployer.Source{source}
	app.Sync = sync
	return app
}

func usesClusters(generator map[string]any) bool {
	return generator["clusters"] != nil || slices.ContainsFunc(nestedGenerators(generator), usesClusters)
}

func nestedGenerators(generator map[string]any) []map[string]any {
	return slices.Concat(manifest.Maps(generator, "matrix", "generators"), manifest.Maps(generator, "merge", "generators"))
}

// generatedManifests returns the first Application of each name, in order, and the names that several have.
func generatedManifests(applications []map[string]any, set *manifest.Manifest) (manifests []*manifest.Manifest, duplicates []string) {
	seen := map[string]bool{}
	for _, fields := range applications {
		application := &manifest.Object{Object: fields}
		application.SetNamespace(set.GetNamespace())
		if seen[application.GetName()] {
			duplicates = append(duplicates, application.GetName())
			continue
		}
		seen[application.GetName()] = true
		manifests = append(manifests, &manifest.Manifest{
			Object:    application,
			Origin:    set.Origin,
			Variables: set.Variables,
			Assumed:   set.Assumed,
		})
	}
	slices.SortFunc(manifests, func(a, b *manifest.Manifest) int { return cmp.Compare(a.GetName(), b.GetName()) })
	slices.Sort(duplicates)
	return manifests, slices.Compact(duplicates)
}

// gitRepositories gives a worker the repositories that a set's git generators name.
type gitRepositories struct {
	env        deployer.Environment
	generators []map[string]any
	// own are those that turned out to be the repository under review.
	own []fetch.Ref
}

// mount takes a ref whose URL and revision are as the generator writes them.
func (r *gitRepositories) mount(ctx context.Context, written fetch.Ref) (fs.FS, error) {
	ref := r.env.Git(ctx, written.URL, gitRevision(written.Revision), searchedFolder(r.generators, written.URL))
	if ref == (fetch.Ref{}) {
		r.own = append(r.own, written)
	}
	return r.env.Open(ctx, ref)
}

func (r *gitRepositories) ownFiles(files []generatorFile) []string {
	var names []string
	for _, file := range files {
		if slices.Contains(r.own, file.From) {
			names = append(names, file.Name)
		}
	}
	return names
}
