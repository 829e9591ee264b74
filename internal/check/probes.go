package check

import (
	"context"
	"fmt"
	"slices"

	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/kube/workload"
)

func init() { register(brokenProbes) }

// brokenProbes finds containers that lose a named port which one of their probes still uses. The server accepts those.
func brokenProbes(_ context.Context, c *change) ([]Finding, error) {
	var findings []Finding
	for _, o := range c.objects {
		if !workload.Is(o.id.GroupKind) || !o.selected() || o.base == nil || !usesLinks(o) {
			continue
		}
		had := map[string][]string{}
		for _, container := range workload.Containers(o.base) {
			had[manifest.String(container, "name")] = values[string](container, "ports.name")
		}
		for _, container := range workload.Containers(o.head) {
			name, has := manifest.String(container, "name"), values[string](container, "ports.name")
			for _, port := range probedPorts(container) {
				if slices.Contains(had[name], port) && !slices.Contains(has, port) && !slices.ContainsFunc(has, manifest.HasVariable) {
					const message = "A probe of container %s uses port %s, which this change removes."
					findings = append(findings, o.finding(finding.BrokenReference, "", fmt.Sprintf(message, name, port)))
				}
			}
		}
	}
	return findings, nil
}

func probedPorts(container map[string]any) []string {
	var ports []string
	for _, probe := range []string{"startupProbe", "readinessProbe", "livenessProbe"} {
		ports = slices.Concat(ports, values[string](container, probe+".httpGet.port"), values[string](container, probe+".tcpSocket.port"))
	}
	return slices.Compact(slices.Sorted(slices.Values(ports)))
}
