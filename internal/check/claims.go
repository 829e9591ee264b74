package check

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/kube/workload"
	"github.com/org/diffbot/internal/plain"
	"github.com/org/diffbot/internal/plan"
)

func init() { register(leftClaims) }

// leftClaims finds StatefulSets that stop using claims which they made: those stay behind, or a scale-down deletes them.
func leftClaims(_ context.Context, c *change) ([]Finding, error) {
	var findings []Finding
	for _, o := range c.objects {
		wasStatefulSet := o.id.GroupKind == workload.StatefulSet && o.before != nil
		if !wasStatefulSet || !o.selected() || o.opaque || hasUnknownSize(o) {
			continue
		}
		left := without(workload.Claims(o.before), workload.Claims(o.after))
		switch isDeleted := o.removed() || o.action == diff.Recreate; {
		case len(left) == 0:
		case isDeleted && retention(o.before, "whenDeleted") == "Delete":
			// The verdict on the delete says that.
		case !isDeleted && retention(o.after, "whenScaled") == "Delete":
			findings = append(findings, o.finding(finding.DataLoss, "", "Scaling it down deletes "+claims(left)+", as its retention policy says."))
		default:
			if unused := unusedClaims(c, o, left); len(unused) > 0 {
				findings = append(findings, o.finding(finding.StrandsResources, claims(unused), ""))
			}
		}
	}
	return findings, nil
}

// unusedClaims returns those of a StatefulSet's claims that nothing uses or deletes after the change.
func unusedClaims(c *change, set *deployedObject, names []string) []string {
	namespace := manifest.ID{GroupKind: manifest.Namespace, Name: set.id.Namespace}
	losesNamespace := len(c.providers[namespace]) > 0 && len(c.providing(namespace, plan.Head)) == 0
	mayOnlyMove := set.removed() && c.unknownEdit
	if losesNamespace || mayOnlyMove {
		return nil
	}
	var used []string
	for _, o := range c.objects {
		if o.id.Namespace != set.id.Namespace {
			continue
		}
		if o.id.GroupKind == manifest.Claim {
			used = append(used, o.id.Name)
		}
		used = append(used, workload.Claims(o.after)...)
		for _, l := range c.links(o.after) {
			if l.to == set.id && !set.removed() && slices.Contains(scalers, o.id.GroupKind) {
				// Its autoscaler decides how many pods there are.
				return nil
			}
			if l.to.GroupKind == manifest.Claim {
				used = append(used, l.to.Name)
			}
		}
	}
	return without(names, used)
}

func hasUnknownSize(set *deployedObject) bool {
	return slices.ContainsFunc([]*manifest.Object{set.base, set.head}, func(o *manifest.Object) bool {
		return o != nil && manifest.HasVariable(manifest.String(o.Object, "spec", "replicas")+manifest.String(o.Object, "spec", "ordinals", "start"))
	})
}

func retention(set *manifest.Object, when string) string {
	return manifest.String(set.Object, "spec", "persistentVolumeClaimRetentionPolicy", when)
}

func claims(names []string) string {
	if len(names) == 1 {
		return "the PersistentVolumeClaim " + names[0]
	}
	return "the PersistentVolumeClaims " + plain.And(names)
}

// without returns the names that are not among others, in their order.
func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), sets.New(others...).Has)
}
