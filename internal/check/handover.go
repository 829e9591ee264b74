package check

import (
	"context"
	"slices"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
)

func init() { register(handOvers) }

// handOvers finds the objects that hold data and that a move may delete.
func handOvers(_ context.Context, c *change) ([]Finding, error) {
	var findings []Finding
	for _, o := range c.objects {
		// The verdict on a recreate tells of the loss already, and a create shows that the cluster has nothing to lose.
		isSettled := o.action == diff.Recreate || o.action == diff.Create
		if o.pair.AtRisk == "" || o.base == nil || isSettled {
			continue
		}
		if loss := manifest.DataLoss(o.base); loss != "" && !isRetained(c, o) {
			findings = append(findings, o.finding(finding.DataLoss, "", o.pair.AtRisk+". "+loss))
		}
	}
	return findings, nil
}

// isRetained reports whether an object is a volume whose data outlives it, or a claim that names one.
func isRetained(c *change, o *deployedObject) bool {
	if o.id.GroupKind != manifest.Claim {
		return manifest.IsRetainedVolume(o.base)
	}
	id := manifest.ID{GroupKind: manifest.Volume, Name: manifest.String(o.base.Object, "spec", "volumeName")}
	return slices.ContainsFunc(c.providers[id], func(volume *deployedObject) bool { return manifest.IsRetainedVolume(volume.base) })
}

// HandOverMentions is like [Mentions], for the objects that change owners. Its texts find the volume of a claim
// that is at risk, and the owner of an object that a release may not take over.
func HandOverMentions(cluster *plan.Cluster) []string {
	var all []string
	for _, target := range cluster.Targets {
		for _, pair := range target.Pairs {
			if pair.NeedsOwner {
				all = append(all, pair.ID.Name)
			}
			if pair.AtRisk != "" && pair.ID.GroupKind == manifest.Claim {
				all = append(all, manifest.String(pair.Manifest().Object.Object, "spec", "volumeName"))
			}
		}
	}
	return shortest(all)
}
