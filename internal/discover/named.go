package discover

import (
	"context"
	"path"
	"slices"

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
		if s.head.isChartFolder(given.Name) {
			s.followReleases(ctx, []string{path.Base(given.Name)})
		}
		pairs := s.pairs()
		known := slices.ContainsFunc(pairs, func(p pair) bool { return p.isAt(given.Name) && (p.base != nil || !isMissing(p.head)) })
		switch {
		case given.Err != nil:
			found.Targets = append(found.Targets, failed(given.Name, given.Err.Error()))
		case known && !losesKustomization(s.head, given.Name):
			exact = append(exact, given.Name)
		case !known && holdsOnlyRoots(s.head, given.Name, pairs):
			folders = append(folders, given.Name)
		case !tree.Exists(s.base.fsys, given.Name) && !tree.Exists(s.head.fsys, given.Name):
			found.Targets = append(found.Targets, failed(given.Name, "no such file or folder, in the base or the head"))
		default:
			descend(ctx, namedRoot(ctx, s.base, s.head, given))
			exact = append(exact, given.Name)
		}
	}
	isExact := func(p pair) bool { return slices.ContainsFunc(exact, p.isAt) }
	isBelow := func(p pair) bool {
		at := p.app().path
		return slices.ContainsFunc(folders, func(dir string) bool { return tree.Within(at, dir) }) && !s.head.Config.Excludes(at)
	}
	wanted := func(p pair) bool {
		if s.isSwitchedOff(p) && !p.isRoot() {
			return false
		}
		// A release that nothing changes can differ only from a cluster.
		always := all && p.head != nil || isExact(p) && (len(p.app().folders()) > 0 || s.head.UsesCluster(p.app().path))
		return (isExact(p) || isBelow(p)) && (always || isAffected(p))
	}
	// The releases of a root show only once it is built.
	s.follow(ctx, func(p pair) bool { return (isExact(p) || isBelow(p)) && holdsReleases(p.app()) })
	selected := s.follow(ctx, wanted)
	var others []pair
	if slices.ContainsFunc(selected, func(p pair) bool { return mayMove(ctx, p) }) {
		// Without the other affected roots, a job of a matrix would take a move for a loss.
		others, _, _ = s.affected(ctx, true)
		selected = s.follow(ctx, wanted)
	}
	for _, t := range s.build(ctx, selected) {
		t.Named = !slices.ContainsFunc(folders, func(dir string) bool { return tree.Within(t.Path, dir) }) || slices.Contains(exact, t.Path)
		if slices.Contains(s.repository.Named, input.Path{Name: t.Path, Ignored: true}) {
			t.Moves = append(t.Moves, "Git ignores it, so it has no base and all of it is new.")
		}
		found.Targets = append(found.Targets, t)
	}
	found.Targets = append(found.Targets, unselected(s.build(ctx, others))...)
	return found
}

// namedRoot returns a path as a root on each side that has it.
func namedRoot(ctx context.Context, base, head *graph, given input.Path) []*app {
	var apps []*app
	for _, g := range []*graph{base, head} {
		// The base would read what Git ignores from the same folder on disk, and nothing would ever differ.
		if tree.Exists(g.fsys, given.Name) && (g.isHead || !given.Ignored) {
			a := newPlain(ctx, g, folderSource(given.Name), plainRoot)
			a.named = true
			apps = append(apps, a)
		}
	}
	return apps
}

// losesKustomization reports whether a plain root is still there without its kustomization, or as a part of another.
func losesKustomization(head *graph, dir string) bool {
	at := func(a *app) bool { return a.start == plainRoot && a.path == dir }
	return slices.ContainsFunc(head.other.apps, at) && !slices.ContainsFunc(head.apps, at) && tree.IsDir(head.fsys, dir)
}

// holdsOnlyRoots reports whether a folder holds several kustomizations and nothing else, as "overlays" does.
// They are not deployed together, and may hold the same objects.
func holdsOnlyRoots(head *graph, dir string, pairs []pair) bool {
	for _, g := range []*graph{head, head.other} {
		entries, _ := directory.List(g.fsys, folderSource(dir))
		isFile := func(entry string) bool { return !tree.IsDir(g.fsys, entry) && !inChart(g.revision, entry) }
		if kustomize.Find(g.fsys, dir) != "" || g.isChartFolder(dir) || slices.ContainsFunc(entries, isFile) {
			return false
		}
	}
	below := slices.DeleteFunc(slices.Clone(pairs), func(p pair) bool { return !p.isRoot() || !tree.Within(p.app().path, dir) })
	return len(below) > 1
}

func inChart(r *revision, name string) bool {
	_, _, found := r.chartOf(name)
	return found
}

// mayMove reports whether a pair is new or loses an object.
func mayMove(ctx context.Context, p pair) bool {
	if p.base == nil || p.head == nil {
		return true
	}
	kept := map[manifest.ID]bool{}
	for _, m := range buildApp(ctx, p.head).manifests {
		kept[m.ID()] = true
	}
	return slices.ContainsFunc(buildApp(ctx, p.base).manifests, func(m *manifest.Manifest) bool { return !kept[m.ID()] })
}
