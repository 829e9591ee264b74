package flux

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/source/fetch"
)

// A helmChartSpec is the spec of a HelmChart, or the template for one in a HelmRelease.
type helmChartSpec helmv2.HelmChartTemplateSpec

// A chartSource is where a release's chart is, and what source-controller does to it.
type chartSource struct {
	location
	chart    helmChartSpec
	defaults []deployer.Values
	build    deployer.BuildMetadata
	// versionRemark is set under reconcileStrategy ChartVersion.
	versionRemark string
}

// findChart follows chart or chartRef. An error is a clause that says why the chart is unknown.
func (r release) findChart(ctx context.Context, env deployer.Environment) (chartSource, error) {
	id := sourceRef(*deployer.OrZero(r.Spec.ChartRef)).id(r.Namespace)
	switch {
	case id.Name == "":
		return helmChartSpec(deployer.OrZero(r.Spec.Chart).Spec).find(ctx, env, r.Namespace)
	case id.GroupKind == helmChartKind:
		found, err := findSource(ctx, env, id)
		if err != nil {
			return chartSource{}, err
		}
		chart, err := decodeSpec[helmChartSpec](found)
		if err != nil {
			return chartSource{chart: chart}, err
		}
		return chart.find(ctx, env, id.Namespace)
	}
	at, err := locate(ctx, env, id, ".")
	source := chartSource{location: at}
	if at.From.Kind == fetch.OCI {
		// The artifact is the packaged chart, to which no ignore rule applies.
		source.Artifact = nil
		source.build = deployer.BuildDigest
	}
	return source, err
}

func (spec helmChartSpec) find(ctx context.Context, env deployer.Environment, namespace string) (chartSource, error) {
	// An edit of these is no edit of the chart.
	spec.Interval, spec.Verify = nil, nil
	source := chartSource{chart: spec}
	files := spec.ValuesFiles
	if len(files) == 1 && path.Clean(files[0]) == "values.yaml" {
		// source-controller takes this for the chart's own.
		files = nil
	}
	for _, file := range files {
		source.defaults = append(source.defaults, deployer.Values{File: cleanPath(file), Optional: spec.IgnoreMissingValuesFiles})
		source.build = deployer.BuildUnknown
	}
	id := sourceRef(spec.SourceRef).id(namespace)
	var err error
	switch {
	case spec.Chart == "" || id.Name == "":
		return source, errors.New("it names no chart")
	case id.GroupKind == helmRepositoryKind:
		source.location, err = spec.inRepository(ctx, env, id)
		return source, err
	case spec.ReconcileStrategy == sourcev1.ReconcileStrategyRevision:
		source.build = deployer.BuildCommit
	default:
		source.versionRemark = "Flux deploys an edit of this chart only with a new version in its Chart.yaml, or with reconcileStrategy: Revision."
	}
	source.location, err = locate(ctx, env, id, spec.Chart)
	if source.build == deployer.BuildCommit && source.From != (fetch.Ref{}) {
		// The merge does not move that source to another commit.
		source.build = deployer.BuildUnknown
	}
	return source, err
}

func (spec helmChartSpec) inRepository(ctx context.Context, env deployer.Environment, id manifest.ID) (location, error) {
	repository, err := findSource(ctx, env, id)
	if err != nil {
		return location{}, err
	}
	// The dry run of the source itself reports a field of the wrong type.
	from, _ := decodeSpec[sourcev1.HelmRepositorySpec](repository)
	isOCI := strings.HasPrefix(from.URL, sourcev1.OCIRepositoryPrefix)
	at := location{Path: ".", From: fetch.Ref{
		Kind:      fetch.HelmRepository,
		URL:       from.URL,
		Chart:     spec.Chart,
		Version:   spec.Version,
		HTTPOnly:  true,
		PlainHTTP: isOCI && from.Insecure,
	}}
	switch {
	case from.URL == "":
		return at, fmt.Errorf("its source %s has no URL", id)
	case manifest.HasVariable(from.URL + from.Type + spec.Chart + spec.Version):
		return at, errors.New("the name, version or URL of its chart has a variable whose value is unknown")
	case isOCI && from.Type != sourcev1.HelmRepositoryTypeOCI:
		return at, invalidSourceError(fmt.Sprintf("its source %s has an oci:// URL, which Flux refuses without type: oci", id))
	case !isOCI && from.Type == sourcev1.HelmRepositoryTypeOCI:
		return at, invalidSourceError(fmt.Sprintf("its source %s has type: oci, so Flux needs an oci:// URL", id))
	}
	return at, nil
}

// An invalidSourceError says why source-controller gives a release no chart.
type invalidSourceError string

func (e invalidSourceError) Error() string { return string(e) }

func findSource(ctx context.Context, env deployer.Environment, id manifest.ID) (*manifest.Object, error) {
	source, err := env.Find(ctx, id)
	switch {
	case errors.Is(err, deployer.ErrMissing):
		return nil, fmt.Errorf("its source %s does not exist", id)
	case err != nil:
		return nil, fmt.Errorf("its source %s is not in the repository", id)
	}
	return source.Object, nil
}
