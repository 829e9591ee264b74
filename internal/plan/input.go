package plan

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
)

// An Input is a target as it was built, before its objects are paired.
type Input struct {
	// Target has no pairs yet.
	Target
	// Locations are the clusters that it is deployed to.
	Locations []Location
	// Base is nil for a target that the change adds, and Head for one that it removes.
	Base, Head *Build
	// Keep is the reason why all of a removed target stays in the cluster, or "".
	Keep string
	// Included means that a removed root is now a part of other roots. It deletes nothing.
	Included bool
	// Namespaced says whether each kind has a namespace, as far as that is known without building anything.
	Namespaced map[schema.GroupKind]bool
	Overrides  Overrides
}

// A Build is one side of a target.
type Build struct {
	App       deployer.App
	Manifests []*manifest.Manifest
	// Incomplete means that it may have objects that are not among Manifests.
	Incomplete bool
}

// Overrides are what the flags and the configuration say about a target.
type Overrides struct {
	// Namespace is for objects that name none, where the deployer has no say. ContextNamespace comes after it.
	Namespace, ContextNamespace string
	// AssignedContext is the one that the configuration gives the target.
	AssignedContext string
	Strategy        apply.Strategy
	Force           bool
	// CreatesClientSide is as in [deployer.Policy].
	CreatesClientSide bool
	// Selector, if set, leaves out the objects that it does not match.
	Selector labels.Selector
}

// A Plan is all targets of a change, and the clusters that they form.
type Plan struct {
	Targets  []*Target
	Clusters []*Cluster
}

// Make pairs the objects of each target, follows those that move, and groups the targets by cluster.
func Make(inputs []Input) Plan {
	inventories := make([]*inventory, len(inputs))
	for i, input := range inputs {
		inventories[i] = newInventory(input)
	}
	groups := groupByCluster(inventories)
	moves := findMoves(inventories, groups)

	var made Plan
	targets := map[*inventory]*Target{}
	for _, inv := range inventories {
		targets[inv] = newTarget(inv, moves, inventories)
		made.Targets = append(made.Targets, targets[inv])
	}
	for _, group := range groups {
		cluster := &Cluster{Name: group.locations[0].Name, Locations: group.locations}
		for _, member := range group.members {
			cluster.Targets = append(cluster.Targets, targets[member])
		}
		made.Clusters = append(made.Clusters, cluster)
	}
	return made
}

// ClustersOf returns the clusters that hold a target.
func (p Plan) ClustersOf(target *Target) []*Cluster {
	return slices.DeleteFunc(slices.Clone(p.Clusters), func(c *Cluster) bool { return !slices.Contains(c.Targets, target) })
}
