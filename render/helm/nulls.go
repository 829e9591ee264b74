package helm

import (
	"slices"
	"strings"

	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
)

// removeNulled takes those defaults of subcharts out of all values that the parent chart sets to null,
// as Helm did before 4.2. The linked Helm keeps them. given are the release's own values.
func (r *release) removeNulled(parent *chart.Chart, given, all map[string]any) {
	if r.Chart.NullRemovesDefault == deployer.FeatureOff {
		return
	}
	nulls := FindValues(parent.Values, func(at deployer.ValuePath, value any) bool {
		isSubchart := func(sub *chart.Chart) bool { return sub.Name() == at[0] }
		inSubchart := len(at) > 1 && slices.ContainsFunc(parent.Dependencies(), isSubchart)
		return value == nil && inSubchart && !slices.Contains(at, "global")
	})
	for _, at := range nulls {
		_, isGiven := ValueAt(given, at)
		holder, key := manifest.Map(all, at[:len(at)-1]...), at[len(at)-1]
		switch {
		case isGiven || holder[key] == nil:
		case r.Chart.NullRemovesDefault == deployer.FeatureOn:
			delete(holder, key)
		default:
			r.warn(finding.NullDefault.Warn(parent.Name(), strings.Join(at, ".")))
		}
	}
}
