package deployer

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
