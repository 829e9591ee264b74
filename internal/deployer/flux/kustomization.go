package flux

import (
	"cmp"
	"context"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
)

type kustomizationSpec struct {
	Path                    string         `json:"path"`
	SourceRef               sourceRef      `json:"sourceRef"`
	KubeConfig              kubeConfig     `json:"kubeConfig"`
	ServiceAccountName      string         `json:"serviceAccountName"`
	TargetNamespace         string         `json:"targetNamespace"`
	NamePrefix              string         `json:"namePrefix"`
	NameSuffix              string         `json:"nameSuffix"`
	Components              []string       `json:"components"`
	IgnoreMissingComponents bool           `json:"ignoreMissingComponents"`
	Patches                 []types.Patch  `json:"patches"`
	Images                  []types.Image  `json:"images"`
	BuildMetadata           []string       `json:"buildMetadata"`
	CommonMetadata          commonMetadata `json:"commonMetadata"`
	PostBuild               *postBuild     `json:"postBuild"`
	Decryption              *struct{}      `json:"decryption"`
	Ignore                  []driftRule    `json:"ignore"`
	Force                   bool           `json:"force"`
	Prune                   bool           `json:"prune"`
	Suspend                 bool           `json:"suspend"`
	DeletionPolicy          string         `json:"deletionPolicy"`
}

type commonMetadata struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

type localRef struct {
	Name string `json:"name"`
}

type kubeConfig struct {
	SecretRef    localRef `json:"secretRef"`
	ConfigMapRef localRef `json:"configMapRef"`
}

// cluster names the destination, or is empty for the cluster that Flux runs in.
func (k kubeConfig) cluster() string { return cmp.Or(k.SecretRef.Name, k.ConfigMapRef.Name) }

func kustomization(ctx context.Context, object *manifest.Manifest, env deployer.Environment) deployer.App {
	// kustomizationAt reports a field of the wrong type.
	spec, _ := decodeSpec[kustomizationSpec](object.Object)
	at, err := locate(ctx, env, spec.SourceRef.id(object.GetNamespace()), spec.Path)
	return kustomizationAt(ctx, object, env, at, err)
}

// kustomizationAt returns what a Kustomization deploys from a location, unless unlocated says why there is none.
func kustomizationAt(ctx context.Context, object *manifest.Manifest, env deployer.Environment, at location, unlocated error) deployer.App {
	spec, specErr := decodeSpec[kustomizationSpec](object.Object)
	substitution, variablesErr := spec.PostBuild.substitution(ctx, env, object.GetNamespace())
	sync, syncErr := newKustomizationSync(object.ID(), spec)
	app := deployer.App{
		Cluster:   spec.KubeConfig.cluster(),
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
		app.Remarks = append(app.Remarks, "Its Flux Kustomization is suspended, so nothing happens until that is resumed.")
	}
	if specErr != nil && len(object.Variables) > 0 {
		// The field may get its type once the variable is filled in.
		app.Remarks = append(app.Remarks, "A setting of its Flux Kustomization comes from an unknown variable, and was taken as unset.")
		specErr = nil
	}
	if at.Path != "" {
		app.Sources = []deployer.Source{spec.source(at, substitution)}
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

func (spec kustomizationSpec) source(at location, substitution *deployer.Substitution) deployer.Source {
	return deployer.Source{
		From:     at.From,
		Path:     at.Path,
		Artifact: at.Artifact,
		Format:   deployer.FormatKustomize,
		Kustomize: deployer.Kustomize{
			Overlay: types.Kustomization{
				Namespace:     spec.TargetNamespace,
				NamePrefix:    spec.NamePrefix,
				NameSuffix:    spec.NameSuffix,
				Components:    spec.Components,
				Patches:       spec.Patches,
				Images:        spec.Images,
				BuildMetadata: spec.BuildMetadata,
			},
			MergeImages:             true,
			IgnoreMissingComponents: spec.IgnoreMissingComponents,
			Generate:                true,
			LoadAnywhere:            true,
			NoCharts:                "Flux does not render helmCharts; use a HelmRelease",
		},
		Labels:       spec.CommonMetadata.Labels,
		Annotations:  spec.CommonMetadata.Annotations,
		Substitution: substitution,
	}
}
