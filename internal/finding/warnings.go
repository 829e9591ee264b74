package finding

const (
	notChecked   = "{subject} were not checked: "
	undefined    = "These variables have no value and no default, so "
	unreadBranch = " the branch {subject}, which was not read, so what that changes or deletes is unknown."
)

// The warnings about what a sync may do.
var (
	EmptyVariables       = warning("undefined-variable", Risky, undefined+"they become empty: {subject}.")
	StillUndefined       = warning("undefined-variable", Risky, undefined+"Flux fails to build it, as in the base: {subject}.")
	EmptyOrFailVariables = warning("undefined-variable", Risky,
		undefined+"they become empty, or fail the build from Flux 2.9 on, where substitution is strict: {subject}.")
	HandOver = warning("may-delete", Risky, "{cause}, and may delete these objects before they are taken over: {subject}. "+
		"To be safe, first merge a change that keeps the old owner from deleting them.")
	GuessedMove = warning("guessed-cluster", Risky,
		"Only by their names, {cause} are taken to be one cluster. If they are two, these lose their data: {subject}.")
	GuessedDelete = warning("guessed-cluster", Risky,
		"Only by their names, {cause} are taken to be different clusters. If they are one, these move and are not deleted: {subject}.")
	KeptTooLate  = warning("may-delete", Risky, "{subject}: {cause}. To be safe, first upgrade to a chart that has the policy on the template.")
	OtherCluster = warning("other-cluster", Changes,
		"Its deployer now names another cluster, where all of it is taken to be new. The old cluster keeps what it has.")
	NotDeployed       = warning("not-deployed", Changes, "No kustomization or deployer uses these changed manifests, so they were not checked: {subject}.")
	FolderNotDeployed = warning("not-deployed", Changes, "No deployer deploys these changed folders, so they were not checked: {subject}.")
	NewFolder         = warning("not-deployed", Changes,
		"No deployer in the repository names these new folders, so they take effect only if something outside it does: {subject}.")
	UnmatchedPath = warning("unmatched-path", Changes,
		"{cause} makes no Application for these paths of its git generator, as they match nothing: {subject}. Correct or remove them.")
	NoNamespace = warning("no-namespace", Changes, "{cause}. These were checked in the default one: {subject}.")
	RefusedHook = warning("tool-version", Changes,
		"{subject} {cause}, which fails the release since helm-controller 1.6, as that passes hooks through kustomize too")
	NullDefault = warning("tool-version", Changes, "the chart {subject} sets {cause} to null, which removes the subchart's default "+
		"only before Helm 4.2 (up to Argo CD 3.4 and Flux 2.8.7), and it is shown with the default kept")
	FluxMayRefuse  = warning("may-be-refused", Changes, "{subject} {cause}, which Flux refuses, but {detail}")
	CatalogRefuses = warning("may-be-refused", Changes, "The catalogue's schema refuses {subject}. Check it, though the schema may be out of date.")
	StaleLock      = warning("stale-lock", Changes,
		"the Chart.lock of {subject} is out of date for {cause}, so the deployer may refuse the chart or take another version")
	KubeVersion = warning("kube-version", Changes,
		"the chart needs Kubernetes {subject}, and the sandbox has {cause}")
	NoKubeconfig = warning("no-kubeconfig", Changes, "No kubeconfig was found, so the cluster that this pod runs in was used: {subject}.")
	// NoBase is not unchecked: such a push brings no commit that is waiting to be merged.
	NoBase = warning("no-base", Changes,
		"Nothing was compared: this push has no previous commit, and its own is already on the default branch, as with a tag or a first push.")
)

// The warnings about what was not seen.
var (
	Plugin          = warning("plugin", Unchecked, notChecked+"{cause}.")
	KSOPS           = warning("plugin", Unchecked, "the Secrets that KSOPS decrypts for {subject} (version {detail}) were not checked, because their names cannot be read")
	NotRendered     = warning("not-rendered", Unchecked, notChecked+"{cause}.")
	UnknownApps     = warning("not-rendered", Unchecked, "{subject} may deploy changed files, but {cause}.")
	Unavailable     = warning("unavailable", Unchecked, notChecked+"{cause}.")
	BaseUnavailable = warning("unavailable", Unchecked, notChecked+"what the base deployed is unknown, as {cause}.")
	StaleCache      = warning("stale-cache", Unchecked, "{subject} was taken from the cache, where it is {detail} old, so a newer one was not checked: {cause}.")
	NoValuesSchema  = warning("no-schema", Unchecked, "the values were not checked against the schema of {subject}, which needs {detail}: {cause}")
	NoCatalogSchema = warning("no-schema", Unchecked, "{subject} was not validated: {cause}.")
	BrokenBase      = warning("broken-base", Unchecked, "The base does not build, so the head is shown on its own and no delete can be seen: {cause}.")
	BrokenChart     = warning("broken-base", Unchecked, notChecked+"its chart fails to render in the base too, so this change is not the cause: {cause}.")
	UnknownDeletes  = warning("broken-base", Unchecked, notChecked+"what it deletes is unknown, as {cause}.")
	ToBranch        = warning("other-branch", Unchecked, "It switches to"+unreadBranch)
	FromBranch      = warning("other-branch", Unchecked, "It switches away from"+unreadBranch)
	BetweenBranches = warning("other-branch", Unchecked,
		"It switches from the branch {detail} to {subject}. Only one was read, so what that changes or deletes is unknown.")
	UnusedTemplates = warning("not-installed", Unchecked,
		"These changed files go into Helm charts or Jsonnet, but nothing known uses them, so they were not rendered: {subject}.")
	ReadByChartOfApps = warning("not-installed", Unchecked, "The apps of the chart {subject} may read {cause}, but it gives none with the values that were guessed.")
	IdleTemplates     = warning("not-installed", Unchecked, "Nothing in the repository installs this chart, and with its default values "+
		"these edited templates render nothing, so they were not checked: {subject}.")
	IdleEverywhere = warning("not-installed", Unchecked, "Nothing in the repository installs this chart, and with each values file that was guessed "+
		"these edited templates render nothing, so they were not checked: {subject}.")
	IdleValues = warning("not-installed", Unchecked,
		"The edit of {subject} changes no object of this chart, but only its place suggests that it is for this chart.")
	EditedHelmCall = warning("not-rendered", Unchecked, "A call of helm in {subject} changes, and what it then deploys was not checked.")
	ComputedValues = warning("secret-values", Unchecked,
		"What it takes from an environment variable, a secret store, a hook or a missing file changes, and the effect is unknown.")
	OutsideApp        = warning("not-rendered", Unchecked, "These changed files go into {cause}, which diffbot does not render, so they were not checked: {subject}.")
	OutsideRelease    = warning("not-installed", Unchecked, "These changed files go into {cause}, and were not checked: {subject}.")
	UnknownClusters   = warning("unknown-clusters", Unchecked, "ApplicationSets deploy to clusters that the repository does not show.")
	NoClusterSelected = warning("unknown-clusters", Unchecked, "{subject} generates nothing for the clusters in .diffbot.yaml, "+
		"so what it deploys to others was not checked.")
	Submodule       = warning("submodule", Unchecked, "These submodules change, but the checkout lacks one of their commits, so they were not read: {subject}.")
	EncryptedValues = warning("secret-values", Unchecked, "The encrypted values in {subject} change, and their effect is unknown.")
	NeedsSecret     = warning("secret-values", Unchecked, "an object of {subject} exists only with the real value of a Secret, so it is not shown")
	SecretInName    = warning("placeholder", Changes, "a Secret's value goes into a name or a key in {subject}, which is shown and checked with a placeholder")
	TooManyApps     = warning("incomplete", Unchecked, "The repository has more than the limit of {detail} apps. The rest were not checked.")
	CheckFailed     = warning("incomplete", Unchecked, "A check did not finish: {cause}.")
	Interrupted     = warning("incomplete", Unchecked, "Some targets may be missing: {cause}.")
	PruneNeedsBase  = warning("prune-needs-base", Unchecked,
		"--prune does not search the cluster, so no delete is shown. Give --base or --base-dir to see what is removed.")
	ChartsOff = warning("not-rendered", Unchecked, "The charts of Helm releases were not rendered, so what they deploy is not shown.")
)
