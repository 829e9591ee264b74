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
