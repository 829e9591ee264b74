package finding

// The notes on how pods start, roll and leave.
var (
	CannotStart = note(Row{Code: "cannot-start", Outcome: Fails, Wording: "{cause}",
		Rank: RankRefusedPods, Lead: "%s will fail to start"})
	RolloutStuck = note(Row{Code: "rollout-stuck", Outcome: Risky, Rank: RankUnseen, AboutOne: true, Lead: "The rollout of %s may hang",
		Wording: "Its new pod needs {subject}, which the old pod holds until the new one is ready. " +
			"Set the strategy to Recreate, or maxSurge to 0 and maxUnavailable to 1."})
	BlocksDrain = note(Row{Code: "blocks-drain", Outcome: Risky, Rank: RankUnseen, AboutOne: true, Lead: "%s will block node drains",
		Wording: "It allows no eviction, because {cause}. Give it maxUnavailable: 1, or a minAvailable below the number of replicas."})
	// MajorUpgradeWithData stands for [MajorUpgrade] where the old version leaves data that the new one must read.
	MajorUpgradeWithData = note(Row{Code: "major-upgrade", Variant: "with-data", Outcome: Risky, Rank: RankWarning,
		Lead:    "Major upgrade with stored data: %s",
		Wording: "{cause} Back up the data first."})
)

// The ways in which an object gains privilege.
var (
	Privileged    = privilege("privileged", "a privileged container")
	HostNetwork   = privilege("host-network", "the host's network")
	HostProcesses = privilege("host-processes", "the host's PID or IPC namespace")
	HostPath      = privilege("host-path", "a path on the host")
	Wildcard      = privilege("wildcard", "a wildcard rule")
	SecretAccess  = privilege("secrets", "access to Secrets")
	ClusterAdmin  = privilege("cluster-admin", "a subject bound to cluster-admin")
)

// privilege keeps the gain in Count, from which a comment makes one sentence for many objects.
func privilege(variant, gain string) Row {
	return note(Row{Code: "more-privilege", Variant: variant, Outcome: Risky, Rank: RankWarning, AboutOne: true,
		Lead: "More privilege: %s", Count: gain, Wording: "It gains " + gain + "."})
}
