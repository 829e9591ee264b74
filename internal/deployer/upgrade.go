package deployer

import (
	"cmp"
	"slices"
)

// DeployedRevision stands for the revision of a release that is installed, which only the cluster knows.
// Most releases have been upgraded before, so it is not the first.
const DeployedRevision = 2

// Upgrade holds the settings of a chart that count once its release is installed.
type Upgrade struct {
	// SkipCRDs means that neither the install nor an upgrade applies crds/.
	SkipCRDs   bool
	SkipSchema bool
	// ReuseValues is helm's --reuse-values.
	ReuseValues bool
}

// Upgraded returns the chart as it is rendered for an upgrade to a revision.
func (c Chart) Upgraded(revision int) *Chart {
	c.Revision = revision
	c.SkipCRDs = c.Upgrade.SkipCRDs
	c.SkipSchema = c.Upgrade.SkipSchema
	return &c
}

// Reusing returns the chart with the last release's values under its own, and with the last chart's
// defaults, which are YAML, in place of its own.
func (c Chart) Reusing(last *Chart, defaults string) *Chart {
	c.Defaults = []Values{{YAML: defaults}}
	c.Values = slices.Concat(last.Values, c.Values)
	c.SecretValues = slices.Concat(last.SecretValues, c.SecretValues)
	c.Variables = slices.Concat(last.Variables, c.Variables)
	c.MoreValues = cmp.Or(c.MoreValues, last.MoreValues)
	return &c
}
