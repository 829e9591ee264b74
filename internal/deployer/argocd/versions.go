package argocd

import (
	"cmp"
	"context"

	"github.com/Masterminds/semver/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/kube/workload"
)

const (
	// firstWithHelm4 runs Helm 4.2. Earlier versions run Helm 3.
	firstWithHelm4 = "3.5.0"
	ownChart       = "argo-cd"
	// lastKnownChart installs Argo CD 3.4. What later charts install is not known here.
	lastKnownChart = "10.1.1"
)

var helmReleaseKind = schema.GroupKind{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}

// nullRemovesDefault says whether the Helm that Argo CD runs lets a parent chart remove a subchart's default.
func nullRemovesDefault(ctx context.Context, env deployer.Environment) deployer.Feature {
	return deployer.FeatureOf(findVersions(ctx, env), func(version *semver.Version) bool { return !deployer.AtLeast(version, firstWithHelm4) })
}

// findVersions returns the versions of Argo CD that the repository shows.
func findVersions(ctx context.Context, env deployer.Environment) []*semver.Version {
	var versions []*semver.Version
	add := func(version *semver.Version) {
		if version != nil {
			versions = append(versions, version)
		}
	}
	for _, m := range env.List(ctx, workload.Deployment, "repo-server") {
		for _, container := range workload.Containers(m.Object) {
			if name, version := deployer.ImageVersion(manifest.String(container, "image")); name == "argocd" {
				add(version)
			}
		}
	}
	for _, m := range env.List(ctx, operatorKind, "version") {
		add(deployer.ExactVersion(manifest.String(m.Object.Object, "spec", "version")))
	}
	for _, m := range env.List(ctx, applicationKind, ownChart) {
		spec := manifest.Map(m.Object.Object, "spec")
		for _, source := range append(manifest.Maps(spec, "sources"), manifest.Map(spec, "source")) {
			if source["chart"] == ownChart {
				add(inChart(manifest.String(source, "targetRevision"), manifest.Map(source, "helm", "valuesObject")))
			}
		}
	}
	for _, m := range env.List(ctx, helmReleaseKind, ownChart) {
		if chart := manifest.Map(m.Object.Object, "spec", "chart", "spec"); chart["chart"] == ownChart {
			add(inChart(manifest.String(chart, "version"), manifest.Map(m.Object.Object, "spec", "values")))
		}
	}
	return versions
}

// inChart returns the newest version that a release of Argo CD's chart may install, or nil if that is unknown.
func inChart(chartVersion string, values map[string]any) *semver.Version {
	if tag := cmp.Or(manifest.String(values, "repoServer", "image", "tag"), manifest.String(values, "global", "image", "tag")); tag != "" {
		return deployer.ExactVersion(tag)
	}
	if chart := deployer.ExactVersion(chartVersion); chart != nil && chart.LessThanEqual(semver.MustParse(lastKnownChart)) {
		return semver.MustParse("3.4.4")
	}
	return nil
}
