package verdict

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/internal/kube/manifest"
)

// A Pair is one object before and after a change, and how it is deployed.
type Pair struct {
	// Base is nil for an added object, and Head for a removed one. If their names differ, Head replaces Base.
	// Both carry their namespace just if their kind has one.
	Base, Head *manifest.Object
	// Resource is where the server keeps the kind, in the version of Head.
	Resource schema.GroupVersionResource
	// Applier is read from the stored object as far as it is empty.
	Applier apply.Applier
	// FromBase means that the server was filled from the base manifests.
	FromBase bool

	// Force means that the deployer recreates the object to get past an immutable field. With ForceInvalid, it
	// deletes the object on any answer that the update is invalid.
	Force, ForceInvalid bool
	// Recreates is the reason why the deployer deletes and creates it without trying an update, or "".
	Recreates string
	// Keep selects fields in which the stored value is applied, and KeepManagers the managers of more.
	Keep         []field.Path
	KeepManagers []string
	// Unknown selects fields whose value in the manifests is made up, so that the stored one takes its place.
	Unknown []field.Path
	// AnyFinalNewline overlooks the newlines at the end of a stored ConfigMap's or Secret's texts.
	AnyFinalNewline bool

	// ServerSideOnlyIf is the condition under which the deployer applies server-side, or "" if its method is certain.
	ServerSideOnlyIf string

	// These are as in deployer.ApplyPolicy and deployer.PrunePolicy.
	ForceAdvice                           string
	Hook, CreatesClientSide, DryRunsFirst bool
	SkipStored, OwnerLabels               map[string]string
}
