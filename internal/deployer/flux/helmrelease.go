package flux

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/render/helm"
)

type helmReleaseSpec struct {
	Chart struct {
		Spec helmChartSpec `json:"spec"`
	} `json:"chart"`
	ChartRef         sourceRef      `json:"chartRef"`
	KubeConfig       kubeConfig     `json:"kubeConfig"`
	ReleaseName      string         `json:"releaseName"`
	TargetNamespace  string         `json:"targetNamespace"`
	StorageNamespace string         `json:"storageNamespace"`
	Suspend          bool           `json:"suspend"`
	Install          helmAction     `json:"install"`
	Upgrade          helmAction     `json:"upgrade"`
	ValuesFrom       []valuesRef    `json:"valuesFrom"`
	Values           map[string]any `json:"values"`
	CommonMetadata   commonMetadata `json:"commonMetadata"`
	PostRenderers    []struct {
		Kustomize struct {
			Patches []types.Patch `json:"patches"`
			Images  []types.Image `json:"images"`
		} `json:"kustomize"`
	} `json:"postRenderers"`
	PostRenderStrategy string `json:"postRenderStrategy"`
	ServiceAccountName string `json:"serviceAccountName"`
	DriftDetection     struct {
		Mode string `json:"mode"`
	} `json:"driftDetection"`
}

// A helmAction holds the settings of an install or of an upgrade.
type helmAction struct {
	CRDs                    string `json:"crds"`
	SkipCRDs                bool   `json:"skipCRDs"`
	CreateNamespace         bool   `json:"createNamespace"`
	DisableHooks            bool   `json:"disableHooks"`
	DisableSchemaValidation bool   `json:"disableSchemaValidation"`
	PreserveValues          bool   `json:"preserveValues"`
	// ServerSideApply is a flag for an install, and enabled, disabled or auto for an upgrade.
	ServerSideApply         any    `json:"serverSideApply"`
	ChartNameChangeStrategy string `json:"chartNameChangeStrategy"`
}

func (a helmAction) skipsCRDs() bool { return a.CRDs == "Skip" || a.CRDs == "" && a.SkipCRDs }

func helmRelease(ctx context.Context, object *manifest.Manifest, env deployer.Environment) deployer.App {
	spec, specErr := decodeSpec[helmReleaseSpec](object.Object)
	id := object.ID()
	features := findHelmFeatures(ctx, env)
	chart := spec.chart(id)
	chart.NullRemovesDefault = features.nullRemovesDefault
	if spec.PostRenderStrategy == "" {
		chart.PlainHooks = features.postRendersHooks == deployer.FeatureOff
	}
	chart.KustomizesHooks = !chart.PlainHooks && features.postRendersHooks == deployer.FeatureOn
	source, sourceErr := spec.findChart(ctx, env, id.Namespace)
	values, valuesErr := spec.findValues(ctx, env, id.Namespace)
	app := deployer.App{
		Cluster:              spec.KubeConfig.cluster(),
		Namespace:            cmp.Or(spec.TargetNamespace, id.Namespace),
		Sync:                 spec.sync(id, features).owning(ownership(object.Object, chart)),
		Installation:         strings.Join([]string{cmp.Or(spec.StorageNamespace, id.Namespace), chart.Namespace, chart.Release}, "/"),
		ChartRenames:         spec.Upgrade.ChartNameChangeStrategy != "InPlaceUpdate",
		OwnURL:               source.OwnURL,
		Remarks:              source.Remarks,
		ChartVersionStrategy: source.unbumped,
	}
	app.Follow(gitRepositoryKind.Kind, source.Branch)
	if invalid, ok := errors.AsType[invalidSourceError](sourceErr); ok {
		app.Error = invalid.Error()
		return app
	}
	if spec.Suspend {
		app.Remarks = append(app.Remarks, "Its HelmRelease is suspended, so nothing happens until that is resumed.")
	}
	if spec.Install.CreateNamespace && app.Namespace != "" {
		app.NewNamespace = &manifest.Object{}
		app.NewNamespace.SetGroupVersionKind(manifest.Namespace.WithVersion("v1"))
		app.NewNamespace.SetName(app.Namespace)
	}
	if specErr != nil && len(object.Variables) > 0 {
		// The field may get its type once the variable is filled in.
		app.Remarks = append(app.Remarks, "A setting of its HelmRelease comes from an unknown variable, and was taken as unset.")
		specErr = nil
	}
	// The server judges the HelmRelease itself, so a field of the wrong type is reported there.
	if unknown := cmp.Or(specErr, sourceErr, valuesErr); unknown != nil {
		app.Unknown = unknown.Error()
		app.Definition = []any{definition(object.Object), source.location, source.chart, values.found}
		return app
	}
	if err := values.mergeInto(ctx, chart, spec.Values); err != nil {
		app.Error = err.Error()
		return app
	}
	chart.Defaults = source.defaults
	chart.Build = source.build
	app.Remarks = slices.Concat(app.Remarks, upgradeRemarks(chart))
	chart.Variables = slices.Compact(slices.Sorted(slices.Values(slices.Concat(object.Variables, values.variables))))
	app.Sources = []deployer.Source{{From: source.From, Path: source.Path, Artifact: source.Artifact, Format: deployer.FormatChart, Chart: chart}}
	return app
}

// chart returns the settings that need no other object.
func (spec helmReleaseSpec) chart(id manifest.ID) *deployer.Chart {
	chart := &deployer.Chart{
		Release:     spec.releaseName(id.Name),
		Namespace:   cmp.Or(spec.TargetNamespace, id.Namespace),
		SkipCRDs:    spec.Install.skipsCRDs(),
		SkipSchema:  spec.Install.DisableSchemaValidation,
		Upgrade:     spec.upgrade(),
		Labels:      spec.CommonMetadata.Labels,
		Annotations: spec.CommonMetadata.Annotations,
		PlainHooks:  spec.PostRenderStrategy == "nohooks",
		Installed:   true,
		Kustomized:  true,
	}
	for _, renderer := range spec.PostRenderers {
		k := types.Kustomization{Patches: renderer.Kustomize.Patches, Images: renderer.Kustomize.Images}
		chart.PostRenderers = append(chart.PostRenderers, k)
	}
	return chart
}

func (spec helmReleaseSpec) releaseName(own string) string {
	const longest, kept, hashed = 53, 40, 6
	name := cmp.Or(spec.ReleaseName, strings.TrimPrefix(spec.TargetNamespace+"-"+own, "-"))
	if len(name) <= longest || manifest.HasVariable(name) {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s-%x", name[:kept], sum[:hashed])
}

// A releaseSync is how helm-controller applies the objects of one HelmRelease.
type releaseSync struct {
	helm.Sync
	Suspended        bool
	ServiceAccount   manifest.ID
	ServerSideOnlyIf deployer.ServerSideOnlyIf
	// ReplacesCRDs means that an upgrade updates crds/ with either method.
	ReplacesCRDs bool
}

func (spec helmReleaseSpec) sync(id manifest.ID, features helmFeatures) releaseSync {
	threeWay := features.isClientSide(spec)
	return releaseSync{
		ServerSideOnlyIf: features.serverSideOnlyIf(spec),
		ReplacesCRDs:     spec.Upgrade.CRDs == "CreateReplace",
		Suspended:        spec.Suspend,
		ServiceAccount:   impersonated(id, spec.ServiceAccountName, spec.KubeConfig),
		Sync: helm.Sync{
			Manager:  "helm-controller",
			ThreeWay: threeWay,
			// Create, which is the default, overwrites a CRD when it is applied server-side.
			UpdatesCRDs:    spec.Upgrade.CRDs == "CreateReplace" || !spec.Upgrade.skipsCRDs() && !threeWay,
			NoInstallHooks: spec.Install.DisableHooks,
			NoUpgradeHooks: spec.Upgrade.DisableHooks,
			NoUpgradeCRDs:  spec.Upgrade.skipsCRDs(),
			CorrectsDrift:  spec.DriftDetection.Mode == "enabled",
		},
	}
}

// Policy returns what helm-controller does with an object.
func (s releaseSync) Policy(o *manifest.Object) deployer.Policy {
	policy := s.Sync.Policy(o)
	policy.Apply.ServiceAccount = s.ServiceAccount
	policy.Apply.ServerSideOnlyIf = s.ServerSideOnlyIf
	if s.ServerSideOnlyIf.Upgrade != "" && policy.Apply.CreateOnly == "" {
		clientSide := s.Sync
		clientSide.UpdatesCRDs = s.ReplacesCRDs
		policy.Apply.CreateOnlyClientSide = clientSide.Policy(o).Apply.CreateOnly
	}
	policy.Compare.Tracking = apply.HelmControllerTracking
	if s.Suspended {
		policy.Prune.Orphan = "Flux does not uninstall a suspended HelmRelease"
	}
	return policy
}
