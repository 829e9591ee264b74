package discover

import (
	"context"
	"path"
	"slices"

	"github.com/org/diffbot/internal/discover/files"
	"github.com/org/diffbot/internal/discover/graph"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/input"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/source/tree"
	"github.com/org/diffbot/render/directory"
	"github.com/org/diffbot/render/kustomize"
)

// named builds the targets at the paths that the user gave, affected or not.
func (s *Search) named(ctx context.Context, all bool) Found {
	var found Found
	var exact, folders []string
	for _, given := range s.repository.Named {
		if s.apps.Head.IsChartFolder(given.Name) {
			followReleases(ctx, s.apps, []string{path.Base(given.Name)})
		}
		pairs := s.pairs()
		known := slices.ContainsFunc(pairs, func(p pair) bool { return p.isAt(given.Name) && (p.base != nil || !isMissing(p.head)) })
		switch {
		case given.Err != nil:
			found.Targets = append(found.Targets, failed(given.Name, given.Err.Error()))
		case known && !losesKustomization(s.apps, given.Name):
			exact = append(exact, given.Name)
		case !known && holdsOnlyRoots(s.apps.Head.Revision, given.Name, pairs):
			folders = append(folders, given.Name)
		case !tree.Exists(s.apps.Base.FS, given.Name) && !tree.Exists(s.apps.Head.FS, given.Name):
			found.Targets = append(found.Targets, failed(given.Name, "no such file or folder, in the base or the head"))
		default:
			s.apps.Descend(ctx, namedRoot(ctx, s.apps, given))
			exact = append(exact, given.Name)
		}
	}
	isExact := func(p pair) bool { return slices.ContainsFunc(exact, p.isAt) }
	isBelow := func(p pair) bool {
		at := p.app().Path
		return slices.ContainsFunc(folders, func(dir string) bool { return tree.Within(at, dir) }) && !s.apps.Config.Excludes(at)
	}
	wanted := func(p pair) bool {
		if s.isSwitchedOff(p) && !p.isRoot() {
			return false
		}
		// A release that nothing changes can differ only from a cluster.
		always := all && p.head != nil || isExact(p) && (len(p.app().Folders()) > 0 || s.apps.UsesCluster(p.app().Path))
		return (isExact(p) || isBelow(p)) && (always || isAffected(p))
	}
	// The releases of a root show only once it is built.
	follow(ctx, s.apps, func(p pair) bool { return (isExact(p) || isBelow(p)) && s.apps.HoldsReleases(p.app()) })
	selected := follow(ctx, s.apps, wanted)
	var others []pair
	if slices.ContainsFunc(selected, func(p pair) bool { return mayMove(ctx, s.apps, p) }) {
		// Without the other affected roots, a job of a matrix would take a move for a loss.
		others, _ = s.affected(ctx, true)
		selected = follow(ctx, s.apps, wanted)
	}
	for _, t := range s.build(ctx, selected) {
		t.Named = !slices.ContainsFunc(folders, func(dir string) bool { return tree.Within(t.Path, dir) }) || slices.Contains(exact, t.Path)
		if slices.Contains(s.repository.Named, input.Path{Name: t.Path, Ignored: true}) {
			t.Moves = append(t.Moves, "Git ignores it, so it has no base and all of it is new.")
		}
		found.Targets = append(found.Targets, t)
	}
	isUnrendered := func(p pair) bool {
		return s.isSwitchedOff(p) && !p.isRoot() && (isExact(p) || isBelow(p)) && isAffected(p)
	}
	if slices.ContainsFunc(s.pairs(), isUnrendered) {
		found.Warnings = append(found.Warnings, finding.ChartsOff.Warn("", ""))
	}
	found.Targets = append(found.Targets, unselected(s.build(ctx, others))...)
	return found
}

// namedRoot returns a path as a root on each side that has it.
func namedRoot(ctx context.Context, x *graph.Explorer, given input.Path) []*graph.Node {
	var apps []*graph.Node
	for _, g := range x.Graphs() {
		// The base would read what Git ignores from the same folder on disk, and nothing would ever differ.
		if tree.Exists(g.FS, given.Name) && (g.IsHead() || !given.Ignored) {
			a := x.NewRoot(ctx, g, graph.FolderSource(given.Name), graph.PlainRoot)
			apps = append(apps, a.With(func(root *graph.App) { root.Named = true }))
		}
	}
	return apps
}

// losesKustomization reports whether a plain root is still there without its kustomization, or as a part of another.
func losesKustomization(x *graph.Explorer, dir string) bool {
	at := func(a *graph.Node) bool { return a.Root == graph.PlainRoot && a.Path == dir }
	return slices.ContainsFunc(x.Base.Nodes, at) && !slices.ContainsFunc(x.Head.Nodes, at) && tree.IsDir(x.Head.FS, dir)
}

// holdsOnlyRoots reports whether a folder holds several kustomizations and nothing else, as "overlays" does.
// They are not deployed together, and may hold the same objects.
func holdsOnlyRoots(head *files.Revision, dir string, pairs []pair) bool {
	for _, r := range []*files.Revision{head, head.Other()} {
		entries, _ := directory.List(r.FS, graph.FolderSource(dir))
		isFile := func(entry string) bool { return !tree.IsDir(r.FS, entry) && !inChart(r, entry) }
		if kustomize.Find(r.FS, dir) != "" || r.IsChartFolder(dir) || slices.ContainsFunc(entries, isFile) {
			return false
		}
	}
	below := slices.DeleteFunc(slices.Clone(pairs), func(p pair) bool { return !p.isRoot() || !tree.Within(p.app().Path, dir) })
	return len(below) > 1
}

func inChart(r *files.Revision, name string) bool {
	_, _, found := r.ChartOf(name)
	return found
}

// mayMove reports whether a pair is new or loses an object.
func mayMove(ctx context.Context, x *graph.Explorer, p pair) bool {
	if p.base == nil || p.head == nil {
		return true
	}
	kept := map[manifest.ID]bool{}
	for _, m := range x.Build(ctx, p.head).Manifests {
		kept[m.ID()] = true
	}
	return slices.ContainsFunc(x.Build(ctx, p.base).Manifests, func(m *manifest.Manifest) bool { return !kept[m.ID()] })
}
