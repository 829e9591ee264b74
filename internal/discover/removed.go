package discover

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/org/diffbot/internal/kube/manifest"
)

// stays says why an object that leaves one of the base's apps stays in the cluster, or returns "".
func stays(holder *app, m *manifest.Manifest) string {
	if now := holder.counterpart(); now != nil {
		if now.objects != nil && len(now.objects.all) == 0 {
			return cmp.Or(now.policy(m).Prune.Disabled, now.NoAllowEmpty)
		}
		return now.policy(m).Prune.Disabled
	}
	if holder.deployer == nil {
		return holder.policy(m).Prune.Disabled
	}
	return cmp.Or(holder.policy(m).Prune.Orphan, deployerStays(holder))
}

// deployerStays says why a removed app lives on, or returns "".
func deployerStays(a *app) string {
	for _, at := range append([]*app{a}, a.ancestors()...) {
		if at.parent == nil || at.parent == at {
			break
		}
		if at.parent.counterpart() != nil || at.parent.deployer == nil {
			if stays(at.parent, at.deployer) == "" {
				break
			}
		} else if at.parent.policy(at.deployer).Prune.Orphan == "" {
			continue
		}
		return fmt.Sprintf("%s is not deleted", a.deployer.ID())
	}
	// For an app that is written by hand it is a race, which the deletes may win.
	if a.Credentials != nil && a.parent != nil && a.parent.generates() && isRemoved(a.graph, *a.Credentials) {
		return fmt.Sprintf("its cluster can no longer be reached without %s", a.Credentials)
	}
	return ""
}

// isRemoved reports whether the change takes an object of the base out of the cluster.
func isRemoved(base *graph, id manifest.ID) bool {
	holds := func(a *app) bool { return a.objects.find(id) != nil }
	i := slices.IndexFunc(base.apps, holds)
	if i < 0 {
		return len(base.other.writtenAs(id)) == 0
	}
	holder := base.apps[i]
	return !slices.ContainsFunc(base.other.apps, holds) && holder.policy(holder.objects.find(id)).Prune.Disabled == ""
}
