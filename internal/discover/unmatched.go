package discover

import (
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/plain"
)

// unmatchedPaths warns of the paths of a generator that give nothing since the change.
func unmatchedPaths(p pair) []finding.Warning {
	if p.head == nil || p.head.Deployer == nil {
		return nil
	}
	paths := sets.New(p.head.UnmatchedPaths...)
	if p.base != nil {
		paths.Delete(p.base.UnmatchedPaths...)
	}
	if len(paths) == 0 {
		return nil
	}
	return []finding.Warning{finding.UnmatchedPath.Warn(plain.List(sets.List(paths)), p.head.Deployer.ID().String())}
}
