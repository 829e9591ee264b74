package flux

import "github.com/org/diffbot/internal/deployer"

// upgrade returns the settings that take the place of the install's once the release exists.
func (spec helmReleaseSpec) upgrade() deployer.Upgrade {
	return deployer.Upgrade{
		SkipCRDs:    spec.Install.skipsCRDs() && spec.Upgrade.skipsCRDs(),
		SkipSchema:  spec.Upgrade.DisableSchemaValidation,
		ReuseValues: spec.Upgrade.PreserveValues,
	}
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
