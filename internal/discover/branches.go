package discover

import (
	"slices"
	"strings"

	"github.com/org/diffbot/internal/deployer"
)

// branchSwitch returns a warning if the change points an app to another branch of this repository, or "".
// Both sides are built from the change's own files, so they show nothing of what the switch does.
func branchSwitch(p pair) string {
	if p.base == nil || p.head == nil || len(p.base.Sources) == 0 || len(p.head.Sources) == 0 {
		return ""
	}
	left, joined := without(p.base.Branches, p.head.Branches), without(p.head.Branches, p.base.Branches)
	isOther := func(branch string) bool { return !deployer.IsDefaultBranch(branch) }
	const unknown = ", which was not read, so what that changes or deletes is unknown."
	switch {
	case slices.ContainsFunc(joined, isOther):
		return "It switches to the branch " + strings.Join(joined, " and ") + unknown
	case slices.ContainsFunc(left, isOther):
		return "It switches away from the branch " + strings.Join(left, " and ") + unknown
	case len(left) > 0 && len(joined) > 0:
		return "It switches from the branch " + left[0] + " to " + joined[0] + ". Only one was read, so what that changes or deletes is unknown."
	}
	return ""
}
