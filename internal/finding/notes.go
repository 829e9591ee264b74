package finding

// A Rank is the place that a comment gives a finding.
type Rank int

// The ranks of risks, which order those of one outcome, and then those of the notes that are no risk by themselves.
const (
	RankFailure Rank = iota
	RankRejection
	RankDataLoss
	RankRefusedPods
	RankBrokenReference
	RankTwoOwners
	RankRecreation
	RankDeletion
	RankWarning
	RankUnseen  // about an edit that no diff shows, so first among the notes
	RankNote    // told with its object's risk, or else among the notes
	RankCaveat  // folded away
	RankRoutine // one line for the whole change, or none
	RankDrift   // told with the diff
)

// The notes. Where a wording is only {cause}, the causes are too many for one pattern, and each is a whole sentence.
var (
	DataLoss = note(Row{Code: "data-loss", Outcome: Risky, Wording: "{cause}", AboutOne: true,
		Rank: RankDataLoss, Lead: "Data loss is possible: %s"})
	PodsRefused = note(Row{Code: "pods-refused", Outcome: Fails, Wording: "The server refuses the pods: ",
		Rank: RankRefusedPods, Lead: "%s will fail to create pods"})
	ImageMissing = note(Row{Code: "image-missing", Outcome: Fails, Rank: RankRefusedPods, Lead: "%s will fail to pull an image",
		Wording: "The registry has no {subject}, though it {cause}. Correct the image, or push it and run the check again."})
	BrokenReference = note(Row{Code: "broken-reference", Outcome: Fails, Wording: "{cause}", AboutOne: true,
		Rank: RankBrokenReference, Lead: "%s will have a broken reference"})
	// MayBreakReference stands for BrokenReference where what is missing may come from outside the repository.
	MayBreakReference = note(Row{Code: "broken-reference", Variant: "unproved", Outcome: Risky, AboutOne: true,
		Wording: "{cause} Check that the cluster has what it needs.",
		Rank:    RankBrokenReference, Lead: "%s may have a broken reference"})
	MissingConfig = note(Row{Code: "missing-config", Outcome: Risky, AboutOne: true,
		Wording: "It needs {subject}, which no manifest makes. Add that or correct the name, unless the cluster has it.",
		Rank:    RankBrokenReference, Lead: "%s may not start"})
	UnmountedClaim = note(Row{Code: "unmounted-claim", Outcome: Risky, AboutOne: true,
		Wording: "No workload mounts it, so the app's data may be lost with its pod. Check the volume's claimName, or the chart's value for it.",
		Rank:    RankUnseen, Lead: "%s will be unused"})
	// LateServiceAccount is PodsRefused where the order of the sync shows it, and no server does.
	LateServiceAccount = note(Row{Code: "pods-refused", Variant: "late", Outcome: Fails, Wording: "{cause}", AboutOne: true,
		Rank: RankRefusedPods, Lead: "%s will fail to create pods"})
	MayComeLate = note(Row{Code: "broken-reference", Variant: "late", Outcome: Risky, AboutOne: true,
		Wording: "{cause}", Rank: RankBrokenReference, Lead: "%s may not get in time what it needs"})
	// MayLoseTarget stands for BrokenReference where what leads nowhere, such as a monitor or a URL, may do no harm.
	MayLoseTarget = note(Row{Code: "broken-reference", Variant: "no-target", Outcome: Risky, Wording: "{cause}", AboutOne: true,
		Rank: RankBrokenReference, Lead: "%s may point to nothing"})
	InvalidConfig = note(Row{Code: "invalid-config", Outcome: Fails, Wording: "{cause}", AboutOne: true,
		Rank: RankBrokenReference, Lead: "%s will hold configuration that does not parse"})
	// DoubtfulConfig stands for InvalidConfig where some of the programs that may read it accept it.
	DoubtfulConfig = note(Row{Code: "invalid-config", Variant: "some-readers", Outcome: Risky, Wording: "{cause}", AboutOne: true,
		Rank: RankBrokenReference, Lead: "%s will hold configuration that may not parse"})
	OwnedTwice = note(Row{Code: "owned-twice", Outcome: Risky, Wording: "{subject} deploy it differently, so each undoes the other's changes.",
		Rank: RankTwoOwners, Lead: "%s will be deployed twice"})
	Reinstalls = note(Row{Code: "reinstalls", Outcome: Risky, AboutOne: true,
		Wording: "Its release gets another name, namespace or chart, so it is uninstalled and installed again.",
		Rank:    RankRecreation, Lead: "%s will be reinstalled"})

	StaysLive = note(Row{Code: "stays-live", Outcome: Changes, Rank: RankUnseen, AboutOne: true, Wording: "{cause}"})
	Encrypted = note(Row{Code: "encrypted", Outcome: Changes, Rank: RankUnseen, AboutOne: true,
		Wording: "Its SOPS-encrypted values cannot be compared: encrypting again changes them all."})
	NewlyEncrypted = note(Row{Code: "encrypted", Variant: "new", Outcome: Changes, Rank: RankCaveat, Count: "with new encrypted values", AboutOne: true,
		Wording: "Its values are encrypted with SOPS, so they were not read."})
	UnusedValue = note(Row{Code: "unused-value", Outcome: Risky, Rank: RankUnseen,
		Wording: "These values have no effect on what the chart renders: {subject}. Check their spelling and level against the chart's values."})
	StaleConfig = note(Row{Code: "stale-config", Outcome: Risky, Rank: RankUnseen, AboutOne: true,
		Wording: "Its pods read {subject} only at start, and nothing restarts them, so they keep the old values."})
	StrandsResources = note(Row{Code: "strands-resources", Outcome: Risky, Rank: RankUnseen, AboutOne: true,
		Wording: "It leaves {subject} behind, unused."})

	MajorUpgrade = note(Row{Code: "major-upgrade", Outcome: Risky, Rank: RankUnseen, Lead: "Major upgrade: %s",
		Wording: "The major version rises, so read the release notes: {subject}."})

	ReleaseTooLarge = note(Row{Code: "release-too-large", Outcome: Fails, Rank: RankRejection, Lead: "%s will fail to deploy",
		Wording: "Helm cannot store the release, as its record takes {subject} and the limit is 1 MiB. " +
			"Turn off large parts of the chart, such as dashboards or CRDs, and deploy those apart."})
	// ReleaseMayBeTooLarge stands for ReleaseTooLarge where the real record may be a little smaller.
	ReleaseMayBeTooLarge = note(Row{Code: "release-too-large", Variant: "unsure", Outcome: Risky, Rank: RankUnseen, Lead: "%s may fail to deploy",
		Wording: "Helm may be unable to store the release, as its record takes about {subject} and the limit is 1 MiB."})
	Regenerates = note(Row{Code: "regenerates", Outcome: Risky, Rank: RankUnseen, Lead: "%s will get a new password",
		Wording: "This sync writes a new random value for {subject}, so whatever still has the old one is locked out. " +
			"Set it in the values, or point the chart to an existing Secret."})
	MayBeDenied = note(Row{Code: "may-be-denied", Outcome: Risky, Rank: RankUnseen, AboutOne: true,
		Wording: "{subject} may be refused ({cause}): "})

	// MayNeedForce stands for NeedsForce where no deployer is known.
	MayNeedForce = note(Row{Code: "needs-force", Variant: "unknown-deployer", Outcome: Risky, Rank: RankNote, AboutOne: true,
		Wording: "It cannot be updated in place, and nothing shows whether its deployer recreates it. {detail}"})
	NeedsForce = note(Row{Code: "needs-force", Outcome: Fails, Rank: RankNote, AboutOne: true,
		Wording: "The deployer is not set to recreate it, so the sync fails. {detail}"})
	// NeedsForceUnlessDefault stands for NeedsForce where a claim only names a class, which may be the one that it has.
	NeedsForceUnlessDefault = note(Row{Code: "needs-force", Variant: "unknown-class", Outcome: Fails, MayPass: true, Rank: RankNote, AboutOne: true,
		Wording: "If it has another class now, the sync fails. Compare with kubectl get pvc before you merge."})
	// NeedsForceUnlessAssigned stands for NeedsForce where a Service only pins an address, most likely the one that it has.
	NeedsForceUnlessAssigned = note(Row{Code: "needs-force", Variant: "unknown-address", Outcome: Risky, Rank: RankNote, AboutOne: true,
		Wording: "If it has another address now, the sync fails. Compare with kubectl get service before you merge."})
	DeleteDenied   = note(Row{Code: "delete-denied", Outcome: Fails, Rank: RankNote, AboutOne: true, Wording: "The server refuses to delete it."})
	FixableInPlace = note(Row{Code: "fixable-in-place", Outcome: Harmless, Rank: RankNote,
		Wording: "Nothing is immutable: the apply is refused because the stored object still has {subject}, from defaults or another manager. " +
			"Remove that from the object once, such as with kubectl patch."})
	ServerWarning = note(Row{Code: "server-warning", Outcome: Changes, Rank: RankNote, Wording: "{cause}"})
	DroppedField  = note(Row{Code: "server-warning", Variant: "dropped-field", Outcome: Risky, Rank: RankNote, Wording: "{cause}"})
	Finalizers    = note(Row{Code: "finalizers", Outcome: Harmless, Rank: RankNote, Wording: "The delete waits for these finalizers: {subject}."})
	// Protection is the finalizer that every claim and volume has, which tells a reviewer nothing.
	Protection  = note(Row{Code: "finalizers", Variant: "protection", Outcome: Harmless, Rank: RankRoutine, Wording: Finalizers.Wording})
	Terminating = note(Row{Code: "finalizers", Variant: "terminating", Outcome: Harmless, Rank: RankNote, AboutOne: true,
		Wording: "It is already being deleted, and goes once its finalizers finish."})

	Unverified      = note(Row{Code: "unverified", Outcome: Harmless, Rank: RankCaveat, Count: "partly unverified", AboutOne: true, Wording: "{cause}"})
	SchemaUnchecked = note(Row{Code: "schema-unchecked", Outcome: Harmless, Rank: RankCaveat, Count: "not checked against a schema",
		Wording: "The sandbox has no CRD for {subject}, so its fields were not validated."})
	Restarts = note(Row{Code: "restarts", Outcome: Harmless, Rank: RankRoutine, Wording: "Its pods will be replaced, because {cause}."})
	Hook     = note(Row{Code: "hook", Outcome: Harmless, Rank: RankRoutine, Wording: "It is a hook, which is created anew at each sync."})
	// StaysAtOldVersion is a hook or a CRD that the cluster keeps, and whose new manifest differs only in routine ways.
	StaysAtOldVersion = note(Row{Code: "stays-live", Variant: "old-version", Outcome: Harmless, Rank: RankRoutine, AboutOne: true, Wording: "{cause}"})
	Drift             = note(Row{Code: "drift", Outcome: Changes, Rank: RankDrift, Wording: "{cause}"})
)
