package deployer

import (
	"regexp"
	"slices"

	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
)

// An App is what one deployer object deploys. Two apps that encode to the same JSON, and whose sources
// read the same files, deploy the same objects in the same way.
type App struct {
	// Sources are built one by one. Where several hold the same object, the last one wins.
	Sources []Source
	// Cluster names the destination, or is empty for the cluster that the deployer runs in.
	Cluster string
	// Credentials is the object with which the deployer reaches that cluster, if the repository has it.
	// Without it, the deployer gives up deleting the app's objects.
	Credentials *manifest.ID `json:"-"`
	// Namespace is where objects go that name none.
	Namespace string
	// NeedsNamespace says why an object must name its namespace where Namespace is empty, if it must.
	NeedsNamespace string
	// NewNamespace is the Namespace that the deployer creates or labels before it syncs, if it does.
	NewNamespace *manifest.Object
	Sync         Sync
	// Installation tells one installation of a release from another. When it changes, the deployer
	// uninstalls the old one before it installs the new one.
	Installation string
	// ChartRenames means that a chart with another name is another installation too.
	ChartRenames bool
	// ChartVersionStrategy is set under Flux's reconcileStrategy ChartVersion. It is a remark for a change
	// that edits the app's chart and keeps its version.
	ChartVersionStrategy string
	// NoAllowEmpty says why a sync that would prune all of the app's objects does nothing, if that is so.
	NoAllowEmpty string
	// Bootstrap means that a cluster starts from this app, though it does not deploy its own deployer object.
	Bootstrap bool
	// OwnURL is a URL that the deployer object proves to be that of the repository under review.
	OwnURL string
	// Branches are those of the repository under review that its sources name.
	Branches []string
	// StrictSubstitution says whether a variable with no value and no default fails the build.
	StrictSubstitution Feature

	// Error says why the deployer fails on it, and so changes nothing.
	Error string
	// Interrupted means that Error is about a job of diffbot's that was cut short, so the object may be sound.
	Interrupted bool
	// Unknown says why diffbot cannot tell what it deploys, as in "a plugin builds it, which was not run".
	Unknown string
	// NeedsPlugin means that Unknown is about a plugin.
	NeedsPlugin bool
	// Fix is the setting that would make it known, if there is one.
	Fix finding.Fix
	// Definition holds what an Unknown app is made from, so that an edit of that changes the app.
	Definition []any
	// MayRead holds the start of each path that the unknown part of the app may read.
	MayRead []string
	// Hint is said once for the whole report, if the change reaches the app or a path of MayRead.
	Hint finding.Warning
	// WantedClusters are examples, without names, of the unknown clusters that Hint is about.
	WantedClusters []Cluster
	// UnmatchedPaths are those that a generator names without a wildcard, and that give nothing.
	UnmatchedPaths []string
	// Remarks are sentences that are shown whenever one of its objects changes.
	Remarks []string
}

// A Sync is how an app's objects are applied. Its settings are exported fields, so that they can be compared.
type Sync interface {
	// Policy returns what happens to an object, which has its final namespace.
	Policy(o *manifest.Object) Policy
}

// IsDefaultBranch reports whether a branch has one of the usual names of the one that changes join.
func IsDefaultBranch(name string) bool { return name == "main" || name == "master" }

// Follow records a branch of the repository under review that an app follows through an object of some kind.
func (a *App) Follow(kind, branch string) {
	if branch == "" || slices.Contains(a.Branches, branch) {
		return
	}
	a.Branches = append(a.Branches, branch)
	if !IsDefaultBranch(branch) {
		remark := "Its " + kind + " follows " + branch + ", which was not read. It is shown as it would be with this change there."
		a.Remarks = append(slices.Clip(a.Remarks), remark)
	}
}

// NamespaceNamed returns a Namespace that has nothing but its name.
func NamespaceNamed(name string) *manifest.Object {
	namespace := &manifest.Object{}
	namespace.SetGroupVersionKind(manifest.Namespace.WithVersion("v1"))
	namespace.SetName(name)
	return namespace
}

var leadingDots = regexp.MustCompile(`^(\.{0,2}(/|$))+`)

// PathPrefix returns the fixed start of a path in the form of [App.MayRead].
func PathPrefix(fixed string) string { return leadingDots.ReplaceAllString(fixed, "") }
