package flux

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/render/worker"
)

type resourceSetSpec struct {
	resourceTemplates
	Steps         []resourceTemplates `json:"steps"`
	Inputs        []input             `json:"inputs"`
	InputsFrom    []providerReference `json:"inputsFrom"`
	InputStrategy struct {
		Name                  string `json:"name"`
		IncludeEmptyProviders bool   `json:"includeEmptyProviders"`
	} `json:"inputStrategy"`
	CommonMetadata struct {
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
	} `json:"commonMetadata"`
	ServiceAccountName string `json:"serviceAccountName"`
}

type resourceTemplates struct {
	Resources         []map[string]any `json:"resources"`
	ResourcesTemplate string           `json:"resourcesTemplate"`
}

const (
	maxRenderTime = 20 * time.Second
	copyFromKey   = operatorGroup + "/copyFrom"
)

// resourceSet returns an app whose objects are those that a ResourceSet renders. If only some of its inputs
// are known, it has both their objects and an Unknown.
func resourceSet(ctx context.Context, set *manifest.Manifest, env deployer.Environment, workers *worker.Pool) deployer.App {
	spec, err := decodeSpec[resourceSetSpec](set.Object)
	app := deployer.App{
		Namespace: set.GetNamespace(),
		Sync:      resourceSetSync{ServiceAccount: impersonated(set.ID(), spec.ServiceAccountName, nil)},
	}
	if tellsOperator(set.Object, "reconcile", "disabled") {
		app.Remarks = []string{suspendedRemark("ResourceSet")}
	}
	if err != nil {
		return failedSet(app, set, err.Error())
	}
	providers, err := findProviders(ctx, env, set, spec.InputsFrom)
	if err != nil {
		return failedSet(app, set, err.Error())
	}
	if len(providers.variables) > 0 {
		withInputs := *set
		withInputs.Variables = slices.Compact(slices.Sorted(slices.Values(slices.Concat(set.Variables, providers.variables))))
		set = &withInputs
	}
	if providers.unknown != "" {
		app.Unknown = providers.unknown
		app.Definition = append([]any{definition(set.Object)}, providers.definitions...)
		app = withUnknownInputs(ctx, env, app, set, spec)
		if spec.InputStrategy.Name == permute {
			app.Definition = append(app.Definition, providers.static)
			return app
		}
	}

	own := provider{Kind: set.GetKind(), Namespace: set.GetNamespace(), Name: set.GetName(), Inputs: spec.Inputs}
	job := renderJob{Spec: spec, Providers: append([]provider{own}, providers.static...)}
	result, err := renderTask.Within(maxRenderTime).Run(ctx, workers, nil, job)
	switch {
	case err != nil:
		app.Interrupted = worker.IsInterruption(err)
		app.Error = "rendering its templates: " + err.Error()
	case result.Error != "" && len(spec.Inputs)+len(spec.InputsFrom) == 0:
		// The operator's documentation leaves open whether it renders such a set at all.
		app.Unknown = "it has no inputs, and without any " + result.Error
		app.Definition = []any{definition(set.Object)}
	case result.Error != "":
		app.Definition = append(app.Definition, providers.static)
		return failedSet(app, set, result.Error)
	default:
		source := deployer.Source{Format: deployer.FormatGenerated}
		for _, object := range result.Objects {
			source.Generated = append(source.Generated, setManifest(ctx, env, set, object))
		}
		app.Sources = []deployer.Source{source}
	}
	return app
}

// failedSet blames the set only if diffbot has it as the operator does, with all variables filled in.
func failedSet(app deployer.App, set *manifest.Manifest, cause string) deployer.App {
	if len(set.Variables) == 0 {
		app.Error = cause
		return app
	}
	app.Unknown = "it holds variables whose values are unknown, and without them " + cause
	app.Definition = append(app.Definition, definition(set.Object))
	return app
}

// setManifest returns a rendered object with what is known about how it was made.
func setManifest(ctx context.Context, env deployer.Environment, set *manifest.Manifest, rendered renderedObject) *manifest.Manifest {
	m := &manifest.Manifest{Object: &manifest.Object{Object: rendered.Fields}, Origin: set.Origin, Variables: set.Variables, Assumed: set.Assumed}
	if rendered.HoldsID {
		m.Assumed = "it holds the id of an input, which only the cluster knows"
	}
	if from := m.GetAnnotations()[copyFromKey]; from != "" && !copyData(ctx, env, m.Object, from) {
		m.Assumed = "the Flux Operator copies its data from " + from
	}
	return m
}

// copyData fills a ConfigMap from the one at NAMESPACE/NAME, if the repository has that. It never copies a Secret.
func copyData(ctx context.Context, env deployer.Environment, o *manifest.Object, from string) bool {
	namespace, name, isPair := strings.Cut(from, "/")
	if !isPair || manifest.KindOf(o) != manifest.ConfigMap {
		return false
	}
	original, err := env.Find(ctx, manifest.ID{GroupKind: manifest.ConfigMap, Namespace: namespace, Name: name})
	if err != nil || len(original.Variables) > 0 || len(original.SecretFields) > 0 || original.Object.Object["data"] == nil {
		return false
	}
	o.Object["data"] = maps.Clone(manifest.Map(original.Object.Object, "data"))
	return true
}

// isUnfilledCopy reports whether an object stands for one whose data the operator copies from elsewhere.
func isUnfilledCopy(o *manifest.Object) bool {
	return isFilledElsewhere(o) && o.GetAnnotations()[copyFromKey] != ""
}

// A resourceSetSync is how the Flux Operator applies the objects of one ResourceSet.
type resourceSetSync struct {
	ServiceAccount manifest.ID
}

var resourceSetTracking = []string{
	`metadata.labels["resourceset.` + operatorGroup + `/name"]`,
	`metadata.labels["resourceset.` + operatorGroup + `/namespace"]`,
}

// Policy returns what the Flux Operator does with an object.
func (s resourceSetSync) Policy(o *manifest.Object) deployer.Policy {
	policy := deployer.Policy{
		Apply: deployer.ApplyPolicy{
			Strategy: apply.Strategy{Method: apply.ServerSide, Manager: "flux-operator"},
			ForceAdvice: "To have the Flux Operator recreate it, annotate this one object with " +
				operatorGroup + "/force: enabled, and remove that afterwards.",
			ServiceAccount: s.ServiceAccount,
			Typed:          true,
		},
		Compare: deployer.ComparePolicy{Tracking: resourceSetTracking},
	}
	if tellsOperator(o, "force", "enabled") {
		policy.Apply.Force = deployer.ForceInvalid
		policy.Apply.ForceAnnotation = true
	}
	if tellsOperator(o, "prune", "disabled") {
		policy.Prune.Disabled = "the Flux Operator is told not to prune it"
		policy.Prune.Orphan = policy.Prune.Disabled
	}
	return policy
}

// tellsOperator reports whether an object has one of the Flux Operator's annotations.
func tellsOperator(o *manifest.Object, setting, value string) bool {
	return strings.EqualFold(manifest.String(o.Object, "metadata", "annotations", operatorGroup+"/"+setting), value)
}
