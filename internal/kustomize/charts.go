package kustomize

import (
	"cmp"
	"fmt"
)

// inflateCharts refuses a kustomization's helmCharts, since a worker has no helm program for kustomize to run.
func (l *loader) inflateCharts(f *folder) error {
	charts := Charts(f.k)
	if len(charts) == 0 {
		return nil
	}
	reason := cmp.Or(l.job.Source.Kustomize.NoCharts, l.job.NoCharts, "it cannot be rendered here")
	return l.errorOn(f.path, "helmCharts:", fmt.Sprintf("Helm chart %s: %s", charts[0].Name, reason))
}
