package argocd

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/source/fetch"
	"github.com/org/diffbot/render/worker"
)

var generateTask = worker.Define("applicationset", generate)

func init() { generateTask.Register() }

type generateJob struct {
	Name     string
	Spec     setSpec
	Clusters []cluster
	// Listed means that the configuration lists the clusters, so there are no others.
	Listed bool
	// NewGlobbing means that a * in a files generator stops at a slash.
	NewGlobbing bool
}

// knowsRemoteClusters is false if all that is known is the cluster that Argo CD runs in. Its Secret is
// often in Git where the others are not, as it needs no credentials.
func (j generateJob) knowsRemoteClusters() bool {
	return j.Listed || slices.ContainsFunc(j.Clusters, func(c cluster) bool { return !isInCluster(c.Server) })
}

type generateResult struct {
	Applications []map[string]any
	Files        []generatorFile
	// Unmatched are the paths without a wildcard for which a git generator finds nothing.
	Unmatched []string
	// Error stops the whole set. Unknown says why some of its Applications are missing.
	Error, Unknown string
	Fix            finding.Fix
	// LacksClusters means that it may deploy to clusters that are not known.
	LacksClusters bool
	// SelectsNoListed means that a generator gives nothing for the clusters of the configuration.
	SelectsNoListed bool
}

// A generatorFile is one that a files generator read.
type generatorFile struct {
	From fetch.Ref
	Name string
}

const errUnknownClusters = unknownError("its clusters are in neither the repository nor .diffbot.yaml")

// generate does what the ApplicationSet controller does before it writes to the cluster.
func generate(parent *worker.Parent, job generateJob) generateResult {
	templates, err := newTemplates(job.Spec.GoTemplate, job.Spec.GoTemplateOptions)
	if err != nil {
		return generateResult{Error: err.Error()}
	}
	var result generateResult
	for _, written := range job.Spec.Generators {
		run := &generation{generateJob: job, parent: parent, templates: templates}
		applications, err := run.applications(written)
		switch {
		case run.askedForClusters && job.Listed && len(applications) == 0:
			result.SelectsNoListed = result.SelectsNoListed || err == nil
		case !run.askedForClusters || job.knowsRemoteClusters():
		case run.expectsOthers:
			err = errUnknownClusters
		case len(job.Clusters) == 0:
			result.LacksClusters = true
			if err != nil || !run.inClusterIsTypical(written, applications) {
				err = errUnknownClusters
			}
		}
		if _, whileRunning := errors.AsType[executionError](err); whileRunning && run.usedConfigured {
			// The service may give a parameter that the configuration lacks.
			err = unknownError("its template fails with the parameters under generators in .diffbot.yaml: " + err.Error())
		}
		if unknown, ok := errors.AsType[unknownError](err); ok {
			result.Unknown, result.Fix = string(unknown), fixOf(err)
			result.LacksClusters = result.LacksClusters || unknown == errUnknownClusters
			continue
		}
		if err != nil {
			return generateResult{Error: err.Error()}
		}
		result.Applications = append(result.Applications, applications...)
		result.Files = append(result.Files, run.files...)
		result.Unmatched = append(result.Unmatched, writtenPaths(written, run.unmatched)...)
		if len(result.Applications) > maxResults {
			return generateResult{Error: errTooMany.Error()}
		}
	}
	return result
}

// A generation is the run of one of a set's generators.
type generation struct {
	generateJob
	parent    *worker.Parent
	templates *templates

	files            []generatorFile
	unmatched        []string
	askedForClusters bool
	// usedConfigured means that the configuration stood in for an outside generator.
	usedConfigured bool
	// expectsOthers means that it selects by a label that no cluster has, or merges a result that matches none.
	expectsOthers bool
}

func (g *generation) applications(written map[string]any) ([]map[string]any, error) {
	var applications []map[string]any
	for _, kind := range generatorKinds(written) {
		template := mergeTemplates(manifest.Map(written, kind, "template"), g.Spec.Template)
		results, err := g.run(kind, written, nil)
		if err != nil {
			return nil, err
		}
		for _, result := range results {
			application, err := g.application(template, result.params)
			if err != nil {
				return nil, result.explain(err)
			}
			applications = append(applications, application)
		}
	}
	return applications, nil
}

func (g *generation) application(template map[string]any, params params) (map[string]any, error) {
	metadata := map[string]any{}
	for _, key := range []string{"name", "labels", "annotations", "finalizers"} {
		if value := manifest.Field(template, "metadata", key); value != nil {
			metadata[key] = value
		}
	}
	fields, err := g.templates.renderMap(map[string]any{"metadata": metadata, "spec": template["spec"]}, params)
	if err != nil {
		return nil, err
	}
	application := &manifest.Object{Object: fields}
	if !g.Spec.SyncPolicy.PreserveResources && len(application.GetFinalizers()) == 0 {
		application.SetFinalizers([]string{resourcesFinalizer})
	}
	if g.Spec.TemplatePatch != "" {
		application, err = g.templates.patch(application, g.Spec.TemplatePatch, params)
		if err != nil {
			return nil, fmt.Errorf("templatePatch: %w", err)
		}
	}
	if application.GetName() == "" {
		return nil, errors.New("the template gives an Application no name")
	}
	application.SetGroupVersionKind(applicationKind.WithVersion("v1alpha1"))
	return application.Object, manifest.Check(application)
}

var clusterMetadata = regexp.MustCompile(`\{\{[^}]*metadata\W+(labels|annotations)`)

// inClusterIsTypical reports whether the Applications of the built-in cluster stand for those of any other.
// They do not if the set reads its clusters' labels, or has files for each cluster.
func (g *generation) inClusterIsTypical(written map[string]any, applications []map[string]any) bool {
	spec, _ := json.Marshal(g.Spec)
	if len(applications) == 0 || clusterMetadata.Match(spec) {
		return false
	}
	probe := *g
	probe.Clusters = []cluster{{Name: "other", Server: "https://other.invalid"}}
	more, err := probe.applications(written)
	return err == nil && sourcePaths(applications).Equal(sourcePaths(more))
}

// sourcePaths returns each folder and file that some Applications name.
func sourcePaths(applications []map[string]any) sets.Set[string] {
	paths := sets.New[string]()
	for _, application := range applications {
		spec, _ := decode[applicationSpec](application["spec"], "spec")
		for _, source := range spec.sources() {
			named := []any{source["path"], manifest.Field(source, "helm", "valueFiles"), manifest.Field(source, "kustomize", "components")}
			manifest.EachString(named, func(name string) { paths.Insert(name) })
		}
	}
	return paths
}
