package oracle_test

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/fluxcd/pkg/chartutil"
	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/kube/manifest"
)

type sourceRef struct{ Kind, Namespace, Name string }

type chartSpec struct {
	Chart, Version, ReconcileStrategy string
	ValuesFiles                       []string
	SourceRef                         sourceRef
}

// loadChart returns the chart that source-controller would hand to a release.
func (f *flux) loadChart(ctx context.Context, namespace string, spec releaseSpec) (*chart.Chart, error) {
	wanted := spec.Chart.Spec
	ref := cmp.Or(spec.ChartRef, wanted.SourceRef)
	kind := schema.GroupVersionKind{Group: "source.toolkit.fluxcd.io", Version: "v1", Kind: ref.Kind}
	source, err := f.get(ctx, kind, cmp.Or(ref.Namespace, namespace), ref.Name)
	if err != nil {
		return nil, err
	}
	url := manifest.String(source.Object, "spec", "url")
	switch ref.Kind {
	case "GitRepository":
		return f.gitChart(wanted)
	case "OCIRepository":
		version := cmp.Or(manifest.String(source.Object, "spec", "ref", "semver"), manifest.String(source.Object, "spec", "ref", "tag"))
		found, err := f.publishedChart(path.Base(url), version)
		if err == nil {
			found.Metadata.Version += digestSuffix(found.Metadata.Version)
		}
		return found, err
	}
	if strings.HasPrefix(url, "oci://") != (manifest.String(source.Object, "spec", "type") == "oci") {
		return nil, errors.New("the repository's type does not fit its URL")
	}
	if path.Base(url) != "charts" {
		return nil, fmt.Errorf("nothing is served at %s", url)
	}
	return f.publishedChart(wanted.Chart, wanted.Version)
}

// digestSuffix has the shape of what Flux adds to a version, and changes when that would.
func digestSuffix(content string) string { return fmt.Sprintf("+%.6x", sha256.Sum256([]byte(content))) }

func (f *flux) publishedChart(name, versions string) (*chart.Chart, error) {
	constraint, err := semver.NewConstraint(cmp.Or(versions, "*"))
	if err != nil {
		return nil, err
	}
	dirs, err := filepath.Glob(filepath.Join(f.served, name+"*"))
	if err != nil {
		return nil, err
	}
	version := func(c *chart.Chart) *semver.Version { return semver.MustParse(c.Metadata.Version) }
	var matches []*chart.Chart
	for _, dir := range dirs {
		loaded, err := loader.LoadDir(dir)
		if err != nil {
			return nil, err
		}
		if loaded.Name() == name && constraint.Check(version(loaded)) {
			matches = append(matches, loaded)
		}
	}
	if len(matches) == 0 {
		return nil, fmt.Errorf("chart %s has no version %s", name, versions)
	}
	return slices.MaxFunc(matches, func(a, b *chart.Chart) int { return version(a).Compare(version(b)) }), nil
}

func (f *flux) gitChart(spec chartSpec) (*chart.Chart, error) {
	loaded, err := loader.LoadDir(filepath.Join(f.checkout, spec.Chart))
	if err != nil {
		return nil, err
	}
	if spec.ReconcileStrategy == "Revision" {
		loaded.Metadata.Version += digestSuffix(f.checkout)
	}
	if len(spec.ValuesFiles) == 0 || slices.Equal(spec.ValuesFiles, []string{"values.yaml"}) {
		return loaded, nil
	}
	loaded.Values = map[string]any{}
	for _, file := range spec.ValuesFiles {
		text, err := os.ReadFile(filepath.Join(f.checkout, file))
		if err != nil {
			return nil, err
		}
		values, err := common.ReadValues(text)
		if err != nil {
			return nil, err
		}
		loaded.Values = chartutil.MergeMaps(loaded.Values, values)
	}
	return loaded, nil
}
