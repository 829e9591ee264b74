// Package plan works out what a change asks of each cluster. It is pure: it asks no server and reads no file.
//
// [Make] takes each target as it was built, an [Input]. It gives each object its namespace and so its identity, groups
// the targets by cluster, follows the objects that pass from one target to another, and pairs base and head.
package plan

import (
	"cmp"
	"slices"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
)

// A Cluster holds the targets that are deployed to one cluster: those that the change affects, and those
// others that were built because they may refer to what changes. Their pairs are its objects before and after.
type Cluster struct {
	// Name is empty when the repository does not show it.
	Name string
	// Locations are the ways in which the repository leads to it.
	Locations []Location
	Targets   []*Target
}

// A Target is a set of objects that is deployed together. Several clusters may share one.
type Target struct {
	Name, Path string
	// Clusters names those that it is deployed to, as far as they are known.
	Clusters []string
	// Deployer is the object that has it deployed, or nil.
	Deployer *manifest.ID
	// Chart is the chart that it is rendered from, or nil.
	Chart *diff.VersionChange
	// NewRelease means that its chart gets another version or other values, so it is synced even if no object changes.
	NewRelease bool
	// Unselected means that this run does not report on it, and it is only there for the other targets' sake.
	Unselected bool
	Settings   Settings

	// Pairs holds all its objects, edited or not, in the order of kind, namespace and name.
	Pairs []*Pair
	// NewNamespace is the Namespace that its deployer creates or labels before it syncs, or nil.
	NewNamespace *manifest.Object
	// BaseUnknown says why a pair that has no base may exist all the same, as in "the base does not build".
	BaseUnknown string
	// HeadUnknown means that the head could not be built in full. What it lacks has no pair.
	HeadUnknown bool
	// GivenCRDs are those that the user gives. CRDs are those that were looked for in the repository and the
	// cluster's charts, with nil for one that is not there.
	GivenCRDs []*manifest.Object
	CRDs      map[CRDKey]*Definition

	// Err is why the head does not build. Warnings are shown always, and Remarks only beside a change.
	Err      error
	Warnings []finding.Warning
	Remarks  []string
	// Moves say that objects pass to other targets, or that the app follows something new. They are shown always.
	Moves []string
	// Notes are for the deployer object, in whichever target deploys that, or else for its first edited object.
	Notes []finding.Note
}

// A Side is the base or the head of a change.
type Side int

// The sides.
const (
	Base Side = iota
	Head
)

// A Definition is a CRD from outside a target.
type Definition struct {
	CRD *manifest.Object
	// Deployed means that another target deploys it to the same cluster, so the versions that it serves
	// are the cluster's. Any other copy may be out of date.
	Deployed bool
}

// Settings say how a target is checked.
type Settings struct {
	Mode, Context, KubeVersion string
	// Namespaces, if not empty, are the only ones that are read from a cluster.
	Namespaces []string
	// SchemaCatalog is where to find the schema of a kind that has no CRD.
	SchemaCatalog string
	// Forbidden, if set, is why no server may be asked.
	Forbidden error
}

// A Pair is one object before and after the change. Both manifests have their final namespace.
type Pair struct {
	// ID is that of the head, or of the base if there is no head.
	ID manifest.ID
	// Base is nil for an added object, and Head for a removed one. If their names differ, Head is a
	// generated object that replaces Base. An object that moves here has its old target's manifest as Base.
	Base, Head *manifest.Manifest
	// Policy is what the deployer does with it after the change, and BasePolicy what it did before.
	Policy, BasePolicy deployer.Policy
	// Deleted is the reason why the sync deletes the stored object although a manifest of it remains, or "".
	Deleted string
	// AtRisk says how it may be deleted while it, or its deployer object, changes owners, or is "".
	AtRisk string
	// NeedsOwner means that it enters a release which refuses a stored object that is not its own.
	NeedsOwner bool
	// Order is the position of Head in its build, which is the order in which kubectl applies.
	Order int
	// Keep is the reason why Base stays in the cluster although it is removed or renamed, or "".
	Keep string
	// Reinstalled means that its release is uninstalled and installed again, which deletes and creates it.
	Reinstalled bool
	// Upgraded means that its app is deployed already, and stays so.
	Upgraded bool

	keptTooLate bool
}

// Manifest returns the head, or the base if there is no head.
func (p *Pair) Manifest() *manifest.Manifest { return cmp.Or(p.Head, p.Base) }

// Manifests returns those of the base and the head that exist.
func (p *Pair) Manifests() []*manifest.Manifest {
	return slices.DeleteFunc([]*manifest.Manifest{p.Base, p.Head}, func(m *manifest.Manifest) bool { return m == nil })
}

// Objects returns the objects of the base and the head. Either may be nil.
func (p *Pair) Objects() (base, head *manifest.Object) {
	if p.Base != nil {
		base = p.Base.Object
	}
	if p.Head != nil {
		head = p.Head.Object
	}
	return base, head
}

// Edited reports whether the change adds, removes or edits the manifest.
func (p *Pair) Edited() bool { return !manifest.Same(p.Objects()) }
