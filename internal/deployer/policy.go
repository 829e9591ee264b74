package deployer

import (
	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/internal/kube/manifest"
)

// A Policy is what a deployer does with one object. The zero value is what kubectl apply --prune does.
// Each reason is a clause such as "Flux is told to skip it", and is empty where it does not hold.
type Policy struct {
	Apply   ApplyPolicy
	Prune   PrunePolicy
	Compare ComparePolicy
}

// An ApplyPolicy says whether, when and how an object is sent to the server.
type ApplyPolicy struct {
	// Skip is the reason why it is never applied, and CreateOnly why one that exists is left alone.
	Skip, CreateOnly string
	// SkipStored are labels or annotations that have the same effect as Skip on the stored object.
	SkipStored map[string]string
	// NotOnInstall is the reason why the install of its release passes over it, and NotOnUpgrade why an upgrade does.
	NotOnInstall, NotOnUpgrade string
	// Reject is the reason why the deployer refuses it, without asking the server.
	Reject string
	// OutOfSyncOnly is Argo CD's ApplyOutOfSyncOnly: a sync leaves out an unchanged object, even under ForceAlways.
	OutOfSyncOnly bool
	// StartsNoSync, if set, opens a remark that goes on with its name, for a change that edits only such objects.
	StartsNoSync string

	// Hook means that it is created anew at each sync. Test means that it is no part of what is deployed.
	Hook, Test bool
	// Transient means that it is a hook which is deleted once it has run.
	Transient bool
	// Expires means that it deletes itself, and that nothing puts it back before the next change.
	Expires bool
	// Membership is what it is to its Helm release.
	Membership Membership

	// SyncWave comes before the kind in the order in which a deployer applies objects.
	SyncWave int
	// Steps say what is there when it is applied, and what waits for it.
	Steps Steps
	// DryRunsFirst means that the deployer dry-runs all objects before it applies any, so that one cannot
	// take a node port or a default that another gives up, or use a ServiceAccount that another adds.
	DryRunsFirst bool
	// ResolvesKindsFirst means that the deployer looks up the kinds of all objects that have it before it applies any.
	ResolvesKindsFirst bool
	// ServiceAccount is the one that the deployer impersonates, or the zero value.
	ServiceAccount manifest.ID

	// Strategy is empty as far as it is unknown.
	Strategy apply.Strategy
	Force    Force
	// ForceAdvice is a sentence on how to get past an immutable field with this deployer.
	// It is never given for an object that holds data.
	ForceAdvice string
	// OnFailure is a sentence on what the deployer does with the rest of the app when the server refuses this object.
	OnFailure string
	// DeployerUnknown means that nothing shows which tool applies it, so Force is a guess.
	DeployerUnknown bool
	// ForceAnnotation means that Strategy and Force come from Flux's force or Argo CD's sync-options annotation.
	// The deployer reads that from the stored object too, so it holds for the sync that takes it out of the manifest.
	ForceAnnotation bool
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
}

// Skipped reports whether the object is no part of any sync.
func (p ApplyPolicy) Skipped() bool { return p.Skip != "" || p.Test }

// A PrunePolicy says what becomes of an object that is no longer deployed.
type PrunePolicy struct {
	// Disabled is the reason why it stays when it leaves the manifests, and Orphan why it stays when the
	// deployer object is deleted.
	Disabled, Orphan string
	// Confirm and ConfirmDelete, if set, open a remark that goes on with its name: a person must confirm
	// before it is pruned, or deleted with the deployer object.
	Confirm, ConfirmDelete string
	// OwnerLabels are on each object that the deployer owns. It prunes no stored object whose values differ.
	OwnerLabels map[string]string
}

// A ComparePolicy says which differences between a manifest and the stored object are no change.
type ComparePolicy struct {
	// IgnoreDifferences are the paths of the fields, and ManagedFieldsManagers the managers of those, in which the
	// deployer overlooks differences. With RespectIgnoreDifferences it also applies their stored values.
	IgnoreDifferences, ManagedFieldsManagers []string
	RespectIgnoreDifferences                 bool
	// AppliesIgnored, if set, opens a remark that goes on ", the sync also applies the ignored fields of".
	AppliesIgnored string
	// Tracking are the paths of the labels and annotations that the deployer adds as it applies.
	Tracking []string
	// AnyFinalNewline means that the deployer's versions differ in whether a text block keeps its last newline.
	AnyFinalNewline bool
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

// A Membership is what an object is to the Helm release that renders it. It is zero where Helm installs nothing.
//
// Helm keeps a list of a release's objects, and deletes whatever leaves that list, whoever else applies it.
// Hooks and the files under crds/ are applied, and are not on the list.
type Membership struct {
	// Listed means that it is on the list. Otherwise Outside says where it is, as in "a hook".
	Listed  bool
	Outside string
	// Applied says when an upgrade applies an object that is not listed.
	Applied Moment
	// Kept means that Helm spares a stored object that has this manifest's annotations.
	Kept bool
	// SparedHook means that it is a hook whose stored object an upgrade does not delete in order to run it.
	SparedHook bool

	// Owner holds the annotations that tie a stored object to the release.
	Owner map[string]string
	// InstallNeedsOwner and UpgradeNeedsOwner mean that the action fails on a stored object without them.
	InstallNeedsOwner, UpgradeNeedsOwner bool
	// UninstallsOnFailure means that the deployer answers a failed upgrade with an uninstall and an install.
	UninstallsOnFailure bool
}

// A Moment is a point of an upgrade, in relation to its deletes.
type Moment int

// The moments.
const (
	Never Moment = iota
	BeforeDeletes
	AfterDeletes
)

// Owns reports whether some annotations tie an object to the release.
func (m Membership) Owns(annotations map[string]string) bool {
	for key, value := range m.Owner {
		if annotations[key] != value {
			return false
		}
	}
	return true
}

// ServerSideOnlyIf holds the conditions under which the install and the upgrade of a release are applied
// server-side, as in "Flux is 2.8 or later". One is empty where the method is certain.
type ServerSideOnlyIf struct {
	Install, Upgrade string
}
