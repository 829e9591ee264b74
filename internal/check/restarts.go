package check

import (
	"context"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/workload"
)

func init() { register(restarts) }

// restarts finds the workloads whose running pods will be replaced.
func restarts(_ context.Context, c *change) ([]Finding, error) {
	var findings []Finding
	for _, o := range c.objects {
		switch {
		case !o.selected() || !keepsRunning(o):
		case o.action == diff.Recreate:
			findings = append(findings, o.finding(finding.Restarts, "", "it is recreated"))
		case o.action == diff.Update && workload.Rolls(o.before, o.after):
			findings = append(findings, o.finding(finding.Restarts, "", "their template changes"))
		}
	}
	return findings, nil
}

// keepsRunning reports whether an object has long-lived pods both before and after the change.
func keepsRunning(o *deployedObject) bool {
	switch o.id.GroupKind {
	case workload.Deployment, workload.StatefulSet, workload.DaemonSet, workload.ReplicaSet, workload.ReplicationController:
		return !o.opaque && o.before != nil && o.after != nil && workload.Replicas(o.before) > 0 && workload.Replicas(o.after) > 0
	}
	return false
}
