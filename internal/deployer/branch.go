package deployer

import "slices"

// IsDefaultBranch reports whether a branch has one of the usual names of the one that changes join.
func IsDefaultBranch(name string) bool { return name == "main" || name == "master" }

// Follow records a branch of the repository under review that an app follows through an object of some kind.
func (a *App) Follow(kind, branch string) {
	if branch == "" || slices.Contains(a.Branches, branch) {
		return
	}
	a.Branches = append(a.Branches, branch)
	if !IsDefaultBranch(branch) {
		remark := "Its " + kind + " follows " + branch + ", which was not read. It is shown as it would be with this change there."
		a.Remarks = append(slices.Clip(a.Remarks), remark)
	}
}
