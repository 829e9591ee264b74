package flux

import (
	"cmp"
	"context"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
)

// destination names the cluster, or is empty for the one that Flux runs in.
func destination(config *meta.KubeConfigReference) string {
	refs := deployer.OrZero(config)
	return cmp.Or(deployer.OrZero(refs.SecretRef).Name, deployer.OrZero(refs.ConfigMapRef).Name)
}

func kustomization(ctx context.Context, object *manifest.Manifest, env deployer.Environment) deployer.App {
	// kustomizationAt reports a field of the wrong type.
	spec, _ := decodeSpec[kustomizev1.KustomizationSpec](object.Object)
	at, err := locate(ctx, env, sourceRef(spec.SourceRef).id(object.GetNamespace()), spec.Path)
	return kustomizationAt(ctx, object, env, at, err)
}

// kustomizationAt returns what a Kustomization deploys from a location, unless unlocated says why there is none.
func kustomizationAt(ctx context.Context, object *manifest.Manifest, env deployer.Environment, at location, unlocated error) deployer.App {
	spec, specErr := decodeSpec[kustomizev1.KustomizationSpec](object.Object)
	substitution, variablesErr := findVariables(ctx, env, object.Object, spec.PostBuild)
	sync, syncErr := newKustomizationSync(object.ID(), spec)
	app := deployer.App{
		Cluster:   destination(spec.KubeConfig),
		Namespace: spec.TargetNamespace,
		Sync:      sync,
		OwnURL:    at.OwnURL,
		Remarks:   at.Remarks,
	}
	if spec.TargetNamespace == "" {
		app.NeedsNamespace = "Flux refuses an object that has no namespace"
	}
	if substitution != nil {
		app.StrictSubstitution = strictSubstitution(ctx, env)
	}
	app.Follow(gitRepositoryKind.Kind, at.Branch)
	if spec.Suspend {
		app.Remarks = append(app.Remarks, suspendedRemark("Flux Kustomization"))
	}
	if specErr != nil && len(object.Variables) > 0 {
		// The field may get its type once the variable is filled in.
		app.Remarks = append(app.Remarks, "A setting of its Flux Kustomization comes from an unknown variable, and was taken as unset.")
		specErr = nil
	}
	if at.Path != "" {
		app.Sources = []deployer.Source{kustomizationSource(spec, at, substitution)}
	}
	switch err := cmp.Or(specErr, variablesErr, syncErr); {
	case unlocated != nil:
		app.Unknown = unlocated.Error()
		app.Definition = []any{definition(object.Object), at.Definition, substitution}
	case err != nil:
		app.Error = err.Error()
	}
	return app
}

func kustomizationSource(spec kustomizev1.KustomizationSpec, at location, substitution *deployer.Substitution) deployer.Source {
	// Flux gives the other fields that it passes on, such as patches and images, kustomize's names and types.
	overlay, _ := convert[types.Kustomization](spec)
	overlay.Namespace = spec.TargetNamespace
	return deployer.Source{
		From:     at.From,
		Path:     at.Path,
		Artifact: at.Artifact,
		Format:   deployer.FormatKustomize,
		Kustomize: deployer.Kustomize{
			Overlay:                 overlay,
			MergeImages:             true,
			IgnoreMissingComponents: spec.IgnoreMissingComponents,
			Generate:                true,
			LoadAnywhere:            true,
			NoCharts:                "Flux does not render helmCharts; use a HelmRelease",
		},
		Labels:       deployer.OrZero(spec.CommonMetadata).Labels,
		Annotations:  deployer.OrZero(spec.CommonMetadata).Annotations,
		Substitution: substitution,
	}
}
