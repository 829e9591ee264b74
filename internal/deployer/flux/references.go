package flux

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/check"
	"github.com/org/diffbot/internal/kube/manifest"
)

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
}
