// Package flux says what Flux does with the objects that configure it.
//
// [Tool.App] reads a Kustomization, a HelmRelease or a FluxInstance into a [deployer.App]. Where the repository
// shows the versions and feature gates of the controllers (controllers.go), those decide what it does (versions.go).
//
// A ResourceSet becomes an app whose objects are those that it renders (resourceset.go). Its templates are
// programs from the repository, so they run in a worker (resourceset_render.go).
package flux

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/check"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/render/worker"
)

const (
	kustomizeGroup = "kustomize.toolkit.fluxcd.io"
	sourceGroup    = "source.toolkit.fluxcd.io"
	imageGroup     = "image.toolkit.fluxcd.io"
	operatorGroup  = "fluxcd.controlplane.io"
)

var (
	kustomizationKind     = schema.GroupKind{Group: kustomizeGroup, Kind: "Kustomization"}
	helmReleaseKind       = schema.GroupKind{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}
	instanceKind          = schema.GroupKind{Group: operatorGroup, Kind: "FluxInstance"}
	resourceSetKind       = schema.GroupKind{Group: operatorGroup, Kind: "ResourceSet"}
	inputProviderKind     = schema.GroupKind{Group: operatorGroup, Kind: "ResourceSetInputProvider"}
	gitRepositoryKind     = schema.GroupKind{Group: sourceGroup, Kind: "GitRepository"}
	ociRepositoryKind     = schema.GroupKind{Group: sourceGroup, Kind: "OCIRepository"}
	helmRepositoryKind    = schema.GroupKind{Group: sourceGroup, Kind: "HelmRepository"}
	helmChartKind         = schema.GroupKind{Group: sourceGroup, Kind: "HelmChart"}
	bucketKind            = schema.GroupKind{Group: sourceGroup, Kind: "Bucket"}
	externalArtifactKind  = schema.GroupKind{Group: sourceGroup, Kind: "ExternalArtifact"}
	artifactGeneratorKind = schema.GroupKind{Group: "source.extensions.fluxcd.io", Kind: "ArtifactGenerator"}
	imageRepositoryKind   = schema.GroupKind{Group: imageGroup, Kind: "ImageRepository"}
	imagePolicyKind       = schema.GroupKind{Group: imageGroup, Kind: "ImagePolicy"}
	imageAutomationKind   = schema.GroupKind{Group: imageGroup, Kind: "ImageUpdateAutomation"}
)

// Tool is Flux, with the Flux Operator.
type Tool struct {
	// Workers run the templates of ResourceSets.
	Workers *worker.Pool
}

var _ deployer.Tool = Tool{}

// Kinds returns the kinds that Flux acts on.
func (Tool) Kinds() deployer.Kinds {
	return deployer.Kinds{
		Deployers: []schema.GroupKind{kustomizationKind, instanceKind, resourceSetKind},
		Releases:  []schema.GroupKind{helmReleaseKind},
		Settings: []schema.GroupKind{
			gitRepositoryKind, ociRepositoryKind, helmRepositoryKind, helmChartKind, bucketKind, artifactGeneratorKind, inputProviderKind,
		},
	}
}

// App returns what one of Flux's deployer objects deploys.
func (t Tool) App(ctx context.Context, object *manifest.Manifest, env deployer.Environment) deployer.App {
	switch object.ID().GroupKind {
	case kustomizationKind:
		return kustomization(ctx, object, env)
	case helmReleaseKind:
		return helmRelease(ctx, object, env)
	case instanceKind:
		return instance(ctx, object, env)
	}
	return resourceSet(ctx, object, env, t.Workers)
}

// Plain allows for a Kustomization in another repository, which may fill in variables and has no load restrictions.
func (Tool) Plain(_ context.Context, source deployer.Source, _ deployer.Environment) deployer.Source {
	substitution := *deployer.OrZero(source.Substitution)
	substitution.More = true
	substitution.Guessed = true
	substitution.Disable = substituteKey
	source.Substitution = &substitution
	source.Kustomize.LoadAnywhere = true
	return source
}

var (
	kustomizations = []schema.GroupKind{kustomizationKind}
	helmReleases   = []schema.GroupKind{helmReleaseKind}
	appliers       = []schema.GroupKind{kustomizationKind, helmReleaseKind}
	sources        = []schema.GroupKind{gitRepositoryKind, ociRepositoryKind, helmRepositoryKind, bucketKind}

	// bootstrapped is the name of what "flux bootstrap" or the Flux Operator makes, whether or not the repository holds it.
	bootstrapped = []string{bootstrapName}
)

// References are the ways in which Flux's objects name others. A missing substituteFrom is not among them, as it fails the build.
var References = []check.Reference{
	{From: kustomizations, Path: "spec.dependsOn", To: kustomizationKind, Waits: true, Always: bootstrapped},
	{From: kustomizations, Path: "spec.sourceRef", To: gitRepositoryKind, Always: bootstrapped},
	{From: kustomizations, Path: "spec.decryption.secretRef", To: manifest.Secret},

	{From: helmReleases, Path: "spec.dependsOn", To: helmReleaseKind, Waits: true},
	{From: helmReleases, Path: "spec.chart.spec.sourceRef", To: helmRepositoryKind, Always: bootstrapped},
	{From: helmReleases, Path: "spec.chartRef", To: ociRepositoryKind},
	{From: helmReleases, Path: "spec.valuesFrom", To: manifest.ConfigMap, Part: "valuesKey", DefaultPart: "values.yaml"},

	{From: appliers, Path: "spec.kubeConfig.secretRef", To: manifest.Secret, Part: "key"},
	{From: appliers, Path: "spec.kubeConfig.configMapRef", To: manifest.ConfigMap},

	{From: sources, Path: "spec.secretRef", To: manifest.Secret, Always: bootstrapped},
	{From: []schema.GroupKind{gitRepositoryKind}, Path: "spec.include.repository", To: gitRepositoryKind, Always: bootstrapped},
	{From: []schema.GroupKind{helmChartKind}, Path: "spec.sourceRef", To: helmRepositoryKind, Always: bootstrapped},
	{From: []schema.GroupKind{artifactGeneratorKind}, Path: "spec.sources", To: gitRepositoryKind, Always: bootstrapped},

	{From: []schema.GroupKind{imageRepositoryKind}, Path: "spec.secretRef", To: manifest.Secret, Shared: true},
	{From: []schema.GroupKind{imagePolicyKind}, Path: "spec.imageRepositoryRef", To: imageRepositoryKind},
	{From: []schema.GroupKind{imageAutomationKind}, Path: "spec.sourceRef", To: gitRepositoryKind, Always: bootstrapped},
}
