package diff

// The modes of a [Target]: which API server judges it, and against what.
const (
	// ModeSandbox compares with the base revision, on an API server that diffbot starts.
	ModeSandbox = "sandbox"
	// ModeLive sends dry runs to a cluster.
	ModeLive = "live"
	// ModeMirror reads from a cluster, and judges against the copies in the sandbox.
	ModeMirror = "mirror"
)

// The codes of a [Note]. docs/verdicts.md explains each.
const (
	NoteDataLoss         = "data-loss"
	NoteFinalizers       = "finalizers"
	NoteDeleteDenied     = "delete-denied"
	NoteNeedsForce       = "needs-force"
	NoteFixableInPlace   = "fixable-in-place"
	NoteStaysLive        = "stays-live"
	NoteDrift            = "drift"
	NoteUnverified       = "unverified"
	NoteSchemaUnchecked  = "schema-unchecked"
	NoteEncrypted        = "encrypted"
	NoteServerWarning    = "server-warning"
	NoteHook             = "hook"
	NoteReinstalls       = "reinstalls"
	NoteUnusedValue      = "unused-value"
	NotePodsRefused      = "pods-refused"
	NoteBrokenReference  = "broken-reference"
	NoteOwnedTwice       = "owned-twice"
	NoteRestarts         = "restarts"
	NoteStaleConfig      = "stale-config"
	NoteStrandsResources = "strands-resources"
)
