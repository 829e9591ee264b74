package discover

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// settings holds all that decides what deploying a root's path does.
func (root *Root) settings() string {
	if root == nil {
		return ""
	}
	encoded, _ := json.Marshal([]any{root.Spec.Build, root.Spec.Sync, root.Variables, root.MoreVariables, root.Missing, root.Unrendered})
	return string(encoded)
}

// match pairs the roots of two revisions.
func (c *Change) match(base, head []*Root) []Target {
	var targets []Target
	for _, likeness := range []func(*Root) string{
		func(r *Root) string { return r.identity() + " " + r.Path },
		// The deployer object points elsewhere, moved to another file, or has another name.
		(*Root).identity,
		func(r *Root) string {
			return deployedOnly(r, func() string { return r.Path + " " + r.Deployer.GetName() })
		},
		func(r *Root) string { return deployedOnly(r, func() string { return r.Path + " " + r.home.Entry }) },
	} {
		waiting := map[string][]*Root{}
		for _, root := range base {
			waiting[likeness(root)] = append(waiting[likeness(root)], root)
		}
		paired := map[*Root]bool{}
		for _, root := range head {
			key := likeness(root)
			if i := slices.IndexFunc(waiting[key], func(was *Root) bool { return c.sameEntry(was.home, root.home) }); key != "" && i >= 0 {
				was := waiting[key][i]
				targets, waiting[key] = append(targets, Target{Base: was, Head: root}), slices.Delete(waiting[key], i, i+1)
				paired[was], paired[root] = true, true
			}
		}
		isPaired := func(root *Root) bool { return paired[root] }
		base, head = slices.DeleteFunc(base, isPaired), slices.DeleteFunc(head, isPaired)
	}
	for _, root := range base {
		// One that is no longer a root of its own is now reported by the root that took it up.
		if c.head.counterpart(root) == nil {
			targets = append(targets, Target{Base: root})
		}
	}
	for _, root := range head {
		targets = append(targets, Target{Base: c.base.counterpart(root), Head: root})
	}
	return c.finish(targets)
}

func deployedOnly(root *Root, key func() string) string {
	if root.Deployer == nil {
		return ""
	}
	return key()
}

// counterpart returns this side of a plain root of the other. A kustomization that only became a root,
// or stopped being one, because another dropped or took it up, is neither added nor removed.
func (r *revision) counterpart(root *Root) *Root {
	if root.Deployer != nil || !slices.Contains(r.folders(), root.Path) {
		return nil
	}
	return r.plainRoot(root.Path)
}

// finish merges the targets that several clusters deploy alike, and names them.
func (c *Change) finish(pairs []Target) []Target {
	merged := map[string]*Target{}
	for _, t := range pairs {
		t.Path, t.Affected = t.root().Path, c.affects(t)
		if t.root().Missing && !t.Affected || t.Head == nil && t.Base.Missing {
			continue
		}
		key := fmt.Sprintln(t.Path, t.Base != nil && t.Base.Path != t.Path, t.ChangesCluster(), t.ReplacesDeployer(), t.Base.settings(), "→", t.Head.settings())
		if merged[key] == nil {
			merged[key] = &t
		}
		merged[key].Homes = append(merged[key].Homes, t.root().home)
	}
	var targets []Target
	atPath := map[string]int{}
	for _, key := range slices.Sorted(maps.Keys(merged)) {
		targets = append(targets, *merged[key])
		atPath[merged[key].Path]++
	}
	for i, t := range targets {
		if targets[i].Name = t.Path; atPath[t.Path] > 1 && t.root().Deployer != nil {
			targets[i].Name = fmt.Sprintf("%s (%s in %s)", t.Path, t.root().Deployer.GetName(), t.Homes[0].Entry)
		}
	}
	slices.SortStableFunc(targets, func(a, b Target) int { return cmp.Compare(a.Name, b.Name) })
	return targets
}

func (c *Change) affects(t Target) bool {
	return t.Base == nil || t.Head == nil || t.Base.Path != t.Head.Path || t.ChangesCluster() || t.ReplacesDeployer() ||
		t.Base.settings() != t.Head.settings() || c.differs(*t.Base, *t.Head)
}
