package git

import (
	"context"
	"path"
	"slices"
	"strings"
)

// Changed lists the paths that differ between two commits. An empty head is the working tree, with its
// untracked files. For a submodule it lists the files that differ, or the folder if those are unknown.
func (r *Repo) Changed(ctx context.Context, base, head string) ([]string, error) {
	args := []string{"diff", "--raw", "-z", "--no-abbrev", "--no-renames", "--no-ext-diff", "--no-relative", "--ignore-submodules=none"}
	args = append(args, "--end-of-options", base)
	if head != "" {
		args = append(args, head)
	}
	fields, err := r.paths(ctx, append(args, "--")...)
	if err != nil {
		return nil, err
	}
	var changed []string
	for record := range slices.Chunk(fields, 2) {
		// A record is ":OLDMODE NEWMODE OLDID NEWID STATUS" and a path.
		about := strings.Fields(strings.TrimPrefix(record[0], ":"))
		name := record[len(record)-1]
		switch {
		case len(about) < 4 || about[0] != submoduleMode || about[1] != submoduleMode:
			changed = append(changed, name)
		case head == "":
			changed = append(changed, r.changedInSubmodule(ctx, name, about[2], "")...)
		default:
			changed = append(changed, r.changedInSubmodule(ctx, name, about[2], about[3])...)
		}
	}
	if head != "" {
		return changed, nil
	}
	untracked, err := r.paths(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	return append(changed, untracked...), err
}

func (r *Repo) changedInSubmodule(ctx context.Context, dir, base, head string) []string {
	submodule, err := r.submoduleAt(ctx, dir, base)
	if err == nil && head != "" {
		_, err = r.submoduleAt(ctx, dir, head)
	}
	if err != nil {
		return []string{dir}
	}
	changed, err := submodule.Changed(ctx, base, head)
	if err != nil {
		return []string{dir}
	}
	for i, name := range changed {
		changed[i] = path.Join(dir, name)
	}
	return changed
}
