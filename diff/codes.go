package diff

import "github.com/org/diffbot/diff/verdict"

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
	NoteDataLoss         = verdict.NoteDataLoss       // "data-loss"
	NoteFinalizers       = verdict.NoteFinalizers     // "finalizers"
	NoteDeleteDenied     = verdict.NoteDeleteDenied   // "delete-denied"
	NoteNeedsForce       = verdict.NoteNeedsForce     // "needs-force"
	NoteFixableInPlace   = verdict.NoteFixableInPlace // "fixable-in-place"
	NoteStaysLive        = verdict.NoteStaysLive      // "stays-live"
	NoteDrift            = "drift"
	NoteUnverified       = verdict.NoteUnverified // "unverified"
	NoteSchemaUnchecked  = "schema-unchecked"
	NoteEncrypted        = "encrypted"
	NoteServerWarning    = verdict.NoteServerWarning // "server-warning"
	NoteHook             = verdict.NoteHook          // "hook"
	NoteReinstalls       = "reinstalls"
	NoteUnusedValue      = "unused-value"
	NotePodsRefused      = "pods-refused"
	NoteBrokenReference  = "broken-reference"
	NoteOwnedTwice       = "owned-twice"
	NoteRestarts         = "restarts"
	NoteStaleConfig      = "stale-config"
	NoteStrandsResources = "strands-resources"
)
