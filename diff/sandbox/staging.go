//go:build staging

package sandbox

// k8s.io/kubernetes asks for these modules at v0.0.0, which does not exist, and so "go list -m all" fails
// unless go.mod names a real version. Nothing builds this file; it keeps "go mod tidy" from dropping them.
import (
	_ "k8s.io/cri-streaming/pkg/streaming"
	_ "k8s.io/sample-apiserver/pkg/apis/wardle"
)
