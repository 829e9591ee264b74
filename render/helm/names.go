package helm

import (
	"fmt"
	"strings"

	"github.com/Masterminds/semver/v3"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/org/diffbot/internal/deployer"
)

// checkNames refuses the release's name, and an artifact whose tag is not the chart's version, as the deployer would.
func (j Job) checkNames(chartVersion string) error {
	err := chartutil.ValidateReleaseName(j.Chart.Release)
	if err != nil && !variables(j.Chart.Variables).usedBy(j.Chart.Release) {
		return fmt.Errorf("%q: %w", j.Chart.Release, err)
	}
	if j.Chart.Build != deployer.BuildDigest {
		return nil
	}
	tag, tagErr := semver.NewVersion(j.Tag)
	version, versionErr := semver.NewVersion(chartVersion)
	if tagErr == nil && versionErr == nil && !tag.Equal(version) {
		return fmt.Errorf("the artifact's tag %s is not the chart's version %s", j.Tag, chartVersion)
	}
	return nil
}

// version returns a chart's version with the build metadata that the deployer adds.
func (j Job) version(chartVersion string, this run) string {
	const digits = 12
	plain, _, _ := strings.Cut(chartVersion, "+")
	_, digest, _ := strings.Cut(j.Digest, ":")
	switch {
	case j.Chart.Build == deployer.BuildDigest && len(digest) >= digits:
		return plain + "+" + digest[:digits]
	case j.Chart.Build == deployer.BuildUnknown:
		return fmt.Sprintf("%s+%d", plain, 1+this.variant)
	case j.Chart.Build == deployer.BuildCommit:
		// The commit is unknown. All that matters is that each upgrade has another.
		return plain + "+" + strings.Repeat(string(rune('a'+this.revision+this.variant)), digits)
	}
	return chartVersion
}
