package flux

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/render/helm"
)

// A release is a HelmRelease of any API version.
type release struct {
	helmv2.HelmRelease
	values map[string]any
}

// decodeRelease fills in all that it can, even if it returns an error.
func decodeRelease(o *manifest.Object) (release, error) {
	// Flux's type takes anything for values, and its getter hides that they are no map.
	spec, err := decodeSpec[struct {
		helmv2.HelmReleaseSpec
		Values map[string]any `json:"values"`
	}](o)
	r := release{helmv2.HelmRelease{Spec: spec.HelmReleaseSpec}, spec.Values}
	r.Name, r.Namespace = o.GetName(), o.GetNamespace()
	return r, err
}

func helmRelease(ctx context.Context, object *manifest.Manifest, env deployer.Environment) deployer.App {
	r, specErr := decodeRelease(object.Object)
	features := findHelmFeatures(ctx, env)
	chart := r.chart(features)
	source, sourceErr := r.findChart(ctx, env)
	values, valuesErr := r.findValues(ctx, env)
	app := deployer.App{
		Cluster:              destination(r.Spec.KubeConfig),
		Namespace:            chart.Namespace,
		Sync:                 r.sync(object.ID(), features),
		Installation:         strings.Join([]string{r.GetStorageNamespace(), chart.Namespace, chart.Release}, "/"),
		ChartRenames:         r.GetUpgrade().GetChartNameChangeStrategy() != helmv2.ChartNameChangeStrategyInPlaceUpdate,
		OwnURL:               source.OwnURL,
		Remarks:              source.Remarks,
		ChartVersionStrategy: source.versionRemark,
	}
	app.Follow(gitRepositoryKind.Kind, source.Branch)
	if invalid, ok := errors.AsType[invalidSourceError](sourceErr); ok {
		app.Error = invalid.Error()
		return app
	}
	if r.Spec.Suspend {
		app.Remarks = append(app.Remarks, suspendedRemark("HelmRelease"))
	}
	if r.GetInstall().CreateNamespace && app.Namespace != "" {
		app.NewNamespace = deployer.NamespaceNamed(app.Namespace)
	}
	if specErr != nil && len(object.Variables) > 0 {
		// The field may get its type once the variable is filled in.
		app.Remarks = append(app.Remarks, "A setting of its HelmRelease comes from an unknown variable, and was taken as unset.")
		specErr = nil
	}
	// The dry run of the HelmRelease itself reports a field of the wrong type.
	if unknown := cmp.Or(specErr, sourceErr, valuesErr); unknown != nil {
		app.Unknown = unknown.Error()
		app.Definition = []any{definition(object.Object), source.location, source.chart, values.found, values.encrypted}
		return app
	}
	if err := values.mergeInto(ctx, chart, r.values); err != nil {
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
func (r release) chart(features helmFeatures) *deployer.Chart {
	install, upgrade := r.GetInstall(), r.GetUpgrade()
	skipsCRDs := install.CRDs == helmv2.Skip || install.CRDs == "" && install.SkipCRDs
	chart := &deployer.Chart{
		Release:    shortened(r.GetReleaseName()),
		Namespace:  r.GetReleaseNamespace(),
		SkipCRDs:   skipsCRDs,
		SkipSchema: install.DisableSchemaValidation,
		Upgrade: deployer.Upgrade{
			SkipCRDs:    skipsCRDs && upgrade.CRDs == helmv2.Skip,
			SkipSchema:  upgrade.DisableSchemaValidation,
			ReuseValues: upgrade.PreserveValues,
		},
		NullRemovesDefault: features.nullRemovesDefault,
		Labels:             deployer.OrZero(r.Spec.CommonMetadata).Labels,
		Annotations:        deployer.OrZero(r.Spec.CommonMetadata).Annotations,
		PlainHooks:         r.GetPostRenderStrategy() == helmv2.PostRenderStrategyNoHooks,
		Installed:          true,
		Kustomized:         true,
	}
	if r.GetPostRenderStrategy() == "" {
		chart.PlainHooks = features.postRendersHooks == deployer.FeatureOff
	}
	chart.KustomizesHooks = !chart.PlainHooks && features.postRendersHooks == deployer.FeatureOn
	for _, renderer := range r.Spec.PostRenderers {
		// Flux's patches and images have kustomize's names and types.
		k, _ := convert[types.Kustomization](renderer.Kustomize)
		chart.PostRenderers = append(chart.PostRenderers, k)
	}
	return chart
}

// upgradeRemarks explains what an upgrade does that a reader of the manifests would not expect.
func upgradeRemarks(chart *deployer.Chart) []string {
	var remarks []string
	if chart.Upgrade.ReuseValues {
		remarks = append(remarks, "Its HelmRelease has upgrade.preserveValues, so removed values and the last chart's defaults still apply.")
	}
	if chart.Build == deployer.BuildCommit {
		remarks = append(remarks, "With reconcileStrategy: Revision, Flux appends the commit to the chart's version. A placeholder stands for it.")
	}
	return remarks
}

// shortened cuts a release's name to Helm's limit, as helm-controller does.
func shortened(name string) string {
	const longest, kept, hashed = 53, 40, 6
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
	// Remediates means that a failed upgrade is rolled back or uninstalled.
	Remediates bool
}

func (r release) sync(id manifest.ID, features helmFeatures) releaseSync {
	install, upgrade := r.GetInstall(), r.GetUpgrade()
	threeWay := features.isClientSide(r)
	remediation := upgrade.GetRemediation()
	remediates := upgrade.GetRetry(false) == nil && (remediation.GetRetries() != 0 || remediation.MustRemediateLastFailure())
	return releaseSync{
		ServerSideOnlyIf: features.serverSideOnlyIf(r),
		ReplacesCRDs:     upgrade.CRDs == helmv2.CreateReplace,
		Remediates:       remediates,
		Suspended:        r.Spec.Suspend,
		ServiceAccount:   impersonated(id, r.Spec.ServiceAccountName, r.Spec.KubeConfig),
		Sync: helm.Sync{
			Manager:  helmController,
			ThreeWay: threeWay,
			// Create, which is the default, overwrites a CRD when it is applied server-side.
			UpdatesCRDs:    upgrade.CRDs == helmv2.CreateReplace || upgrade.CRDs != helmv2.Skip && !threeWay,
			NoInstallHooks: install.DisableHooks,
			NoUpgradeHooks: upgrade.DisableHooks,
			InstallWaits:   !install.DisableWait,
			UpgradeWaits:   !upgrade.DisableWait,
			NoUpgradeCRDs:  upgrade.CRDs == helmv2.Skip,
			CorrectsDrift:  r.GetDriftDetection().GetMode() == helmv2.DriftDetectionEnabled,
			Ownership: helm.Ownership{
				Release:             shortened(r.GetReleaseName()),
				Namespace:           r.GetReleaseNamespace(),
				InstallNeedsOwner:   install.DisableTakeOwnership,
				UpgradeNeedsOwner:   upgrade.DisableTakeOwnership,
				UninstallsOnFailure: remediates && remediation.IsUninstallAfterUpgrade(),
				Force:               upgrade.Force,
			},
		},
	}
}

// Policy returns what helm-controller does with an object.
func (s releaseSync) Policy(o *manifest.Object) deployer.Policy {
	policy := s.Sync.Policy(o)
	policy.Apply.ServiceAccount = s.ServiceAccount
	policy.Apply.OnFailure = s.onFailure()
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

func (s releaseSync) onFailure() string {
	switch {
	case s.Ownership.UninstallsOnFailure:
		return "Flux uninstalls the release."
	case s.Remediates:
		return "Helm applies the rest of the release, and Flux then rolls it back."
	}
	return "Helm applies the rest of the release and deletes nothing, so it stays half upgraded."
}
