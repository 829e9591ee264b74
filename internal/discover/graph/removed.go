package graph

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/org/diffbot/internal/kube/manifest"
)

// stays says why an object that leaves one of the base's apps stays in the cluster, or returns "".
func stays(x *Explorer, holder *Node, m *manifest.Manifest) string {
	if now := counterpart(x, holder); now != nil {
		if now.Objects != nil && len(now.Objects.All) == 0 {
			return cmp.Or(now.policy(m).Prune.Disabled, now.NoAllowEmpty)
		}
		return now.policy(m).Prune.Disabled
	}
	if holder.Deployer == nil {
		return holder.policy(m).Prune.Disabled
	}
	return cmp.Or(holder.policy(m).Prune.Orphan, x.DeployerStays(holder))
}

// DeployerStays says why a removed app lives on, or returns "".
func (x *Explorer) DeployerStays(a *Node) string {
	for _, at := range append([]*Node{a}, a.Ancestors()...) {
		if at.Parent == nil || at.Parent == at {
			break
		}
		if counterpart(x, at.Parent) != nil || at.Parent.Deployer == nil {
			if stays(x, at.Parent, at.Deployer) == "" {
				break
			}
		} else if at.Parent.policy(at.Deployer).Prune.Orphan == "" {
			continue
		}
		return fmt.Sprintf("%s is not deleted", a.Deployer.ID())
	}
	// For an app that is written by hand it is a race, which the deletes may win.
	if a.Credentials != nil && a.Parent != nil && a.Parent.generates() && isRemoved(x, *a.Credentials) {
		return fmt.Sprintf("its cluster can no longer be reached without %s", a.Credentials)
	}
	return ""
}

// isRemoved reports whether the change takes an object of the base out of the cluster.
func isRemoved(x *Explorer, id manifest.ID) bool {
	holds := func(a *Node) bool { return a.Objects.Find(id) != nil }
	i := slices.IndexFunc(x.Base.Nodes, holds)
	if i < 0 {
		return len(x.Head.WrittenAs(id)) == 0
	}
	holder := x.Base.Nodes[i]
	return !slices.ContainsFunc(x.Head.Nodes, holds) && holder.policy(holder.Objects.Find(id)).Prune.Disabled == ""
}
