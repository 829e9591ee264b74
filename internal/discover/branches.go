package discover

import (
	"slices"
	"strings"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/finding"
)

// branchSwitch returns a warning if the change points an app to another branch of this repository.
// Both sides are built from the change's own files, so they show nothing of what the switch does.
func branchSwitch(p pair) (finding.Warning, bool) {
	if p.base == nil || p.head == nil || len(p.base.Sources) == 0 || len(p.head.Sources) == 0 {
		return finding.Warning{}, false
	}
	left, joined := without(p.base.Branches, p.head.Branches), without(p.head.Branches, p.base.Branches)
	isOther := func(branch string) bool { return !deployer.IsDefaultBranch(branch) }
	switch {
	case slices.ContainsFunc(joined, isOther):
		return finding.ToBranch.Warn(strings.Join(joined, " and "), ""), true
	case slices.ContainsFunc(left, isOther):
		return finding.FromBranch.Warn(strings.Join(left, " and "), ""), true
	case len(left) > 0 && len(joined) > 0:
		return finding.BetweenBranches.Warn(joined[0], "", left[0]), true
	}
	return finding.Warning{}, false
}
