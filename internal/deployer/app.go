package deployer

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/diff/apply"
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
	// Unbumped is a remark for a change that edits the app's chart and keeps its version.
	Unbumped string
	// KeepsLast says why a sync that would prune all of the app's objects does nothing, if that is so.
	KeepsLast string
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
	// Unknown says why diffbot cannot tell what it deploys, as in "a plugin builds it, which was not run".
	Unknown string
	// NeedsPlugin means that Unknown is about a plugin.
	NeedsPlugin bool
	// Definition holds what an Unknown app is made from, so that an edit of that changes the app.
	Definition []any
	// Hint is said once for the whole report, if the change reaches an app that has it, or a file that no
	// known app reads and whose path starts with one of HintPrefixes.
	Hint         finding.Warning
	HintPrefixes []string
	// Remarks are sentences that are shown whenever one of its objects changes.
	Remarks []string
}

// A Sync is how an app's objects are applied. Its settings are exported fields, so that they can be compared.
type Sync interface {
	// Policy returns what happens to an object, which has its final namespace.
	Policy(o *manifest.Object) Policy
}

// A Policy is what a deployer does with one object. The zero value is what kubectl apply --prune does.
// Each reason is a clause such as "Flux is told to skip it", and is empty where it does not hold.
type Policy struct {
	// Strategy is empty as far as it is unknown.
	Strategy apply.Strategy
	Force    Force
	// ForceAdvice is a sentence on how to get past an immutable field with this deployer.
	ForceAdvice string
	// ForceLingers means that the deployer also reads Strategy and Force from the stored object, so they
	// still hold for the sync that takes them out of the manifest.
	ForceLingers bool
	// SkipsUnchanged means that a sync leaves out an object that is unchanged, even under ForceAlways.
	SkipsUnchanged bool
	// Wave comes before the kind in the order in which a deployer applies objects.
	Wave int
	// DryRunsFirst means that the deployer dry-runs all objects before it applies any, so that one cannot
	// take a node port or a default that another gives up, or use a ServiceAccount that another adds.
	DryRunsFirst bool
	// ResolvesKindsFirst means that the deployer looks up the kinds of all objects that have it before it applies any.
	ResolvesKindsFirst bool
	// ServiceAccount is the one that the deployer impersonates, or the zero value.
	ServiceAccount manifest.ID

	// Skip is the reason why it is never applied, and CreateOnly why one that exists is left alone.
	Skip, CreateOnly string
	// NotOnInstall is the reason why the install of its release passes over it, and NotOnUpgrade why an upgrade does.
	NotOnInstall, NotOnUpgrade string
	// Expires means that it deletes itself, and that nothing puts it back before the next change.
	Expires bool
	// AnyFinalNewline means that the deployer's versions differ in whether a text block keeps its last newline.
	AnyFinalNewline bool
	// SkipStored are labels or annotations that have the same effect as Skip on the stored object.
	SkipStored map[string]string
	// Reject is the reason why the deployer refuses it, without asking the server.
	Reject string
	// NoPrune is the reason why it stays when it leaves the manifests, and Orphan why it stays when the
	// deployer object is deleted.
	NoPrune, Orphan string
	// PruneWaits and DeleteWaits, if set, open a remark that goes on with its name: a person must confirm
	// before it is pruned, or deleted with the deployer object.
	PruneWaits, DeleteWaits string
	// StartsNoSync opens such a remark for a change that edits only objects which have it.
	StartsNoSync string
	// Hook means that it is created anew at each sync. Test means that it is no part of what is deployed.
	Hook, Test bool
	// Transient means that it is a hook which is deleted once it has run.
	Transient bool
	// Membership is what it is to its Helm release.
	Membership Membership

	// Typed means that an object of a built-in kind passes through its Go type first, which drops
	// unknown fields and turns stringData into data.
	Typed bool
	// Lenient means that the server is asked to warn of unknown fields, and not to refuse them.
	Lenient bool
	// Partial means that the manifest may hold only some fields of an object that exists.
	Partial bool
	// AdoptsClientSide means that a server-side apply first takes over the fields of kubectl's client-side one.
	AdoptsClientSide bool
	// ThreeWay means that a stored object which its manager never applied server-side gets a three-way patch
	// from the base manifest.
	ThreeWay bool
	// ServerSideOnlyIf is set where the method of Strategy is only the likelier one. CreateOnlyClientSide then
	// takes the place of CreateOnly for an object that is applied client-side.
	ServerSideOnlyIf     ServerSideOnlyIf
	CreateOnlyClientSide string
	// CreatesClientSide means that a new object may well be applied client-side, as kubectl does by default.
	CreatesClientSide bool
	// OwnerLabels are on each object that the deployer owns. It prunes no stored object whose values differ.
	OwnerLabels map[string]string
	// Tracking are the paths of the labels and annotations that the deployer adds as it applies.
	Tracking []string

	// Ignore are the paths of the fields, and IgnoreManagers the managers of those, in which the deployer
	// overlooks differences. With KeepsIgnored it also applies their stored values.
	Ignore, IgnoreManagers []string
	KeepsIgnored           bool
	// AppliesIgnored, if set, opens a remark that goes on ", the sync also applies the ignored fields of".
	AppliesIgnored string
}

// Force says when a deployer deletes an object and creates it again.
type Force int

// The occasions for a recreate.
const (
	ForceNever Force = iota
	// ForceImmutable recreates an object when the server refuses the update for an immutable field.
	ForceImmutable
	// ForceInvalid deletes an object on any answer that it is invalid, even if the create then fails too.
	ForceInvalid
	// ForceAlways recreates an object at every sync.
	ForceAlways
)

// Has reports whether a kind is one of the tool's deployers or releases.
func (k Kinds) Has(kind schema.GroupKind) bool {
	return slices.Contains(k.Deployers, kind) || slices.Contains(k.Releases, kind)
}
