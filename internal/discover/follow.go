package discover

import (
	"context"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/org/diffbot/internal/discover/files"
	"github.com/org/diffbot/internal/discover/graph"
	"github.com/org/diffbot/internal/kube/manifest"
)

// This file decides which apps are built to find more apps.

// follow builds the pairs that a function wants, and then those among what they declare, and returns them all.
func follow(ctx context.Context, x *graph.Explorer, wanted func(pair) bool) []pair {
	for {
		pairs := slices.DeleteFunc(currentPairs(x), func(p pair) bool { return !wanted(p) })
		var roots, charts []*graph.Node
		for _, p := range pairs {
			for _, a := range p.sides() {
				if a.Objects == nil && a.RendersChart() {
					charts = append(charts, a)
				} else if a.Objects == nil {
					roots = append(roots, a)
				}
			}
		}
		switch {
		case len(roots)+len(charts) == 0 || ctx.Err() != nil:
			return pairs
		case len(roots) > 0:
			// These may show that a release only moves, or has another source.
			x.Expand(ctx, roots)
		default:
			x.Expand(ctx, charts)
		}
	}
}

// followChanged builds the affected roots, and then those that may hold a release which uses a changed
// source, ConfigMap, Secret, chart or values file.
func followChanged(ctx context.Context, x *graph.Explorer, wanted func(pair) bool, charts []string) {
	pairs := follow(ctx, x, func(p pair) bool { return wanted(p) && !p.app().RendersChart() })
	var words []string
	for _, p := range pairs {
		words = append(words, changedSettings(x, p)...)
	}
	for _, dir := range charts {
		words = append(words, path.Base(dir))
	}
	for _, name := range unread(x.Head, pairs) {
		if files.IsYAML(name) {
			words = append(words, path.Base(name))
		}
	}
	followReleases(ctx, x, sets.List(sets.New(words...)))
}

// followReleases builds the roots that hold a release and may hold one of some names. Their releases
// then look up what they need, and only that decides whether the change affects them.
func followReleases(ctx context.Context, x *graph.Explorer, words []string) {
	follow(ctx, x, func(p pair) bool {
		return p.head != nil && p.head.LeftOut == "" && x.HoldsReleases(p.head) && p.head.MayName(words)
	})
}

// changedSettings returns the names of the objects that a release may use and that the change edits in a root.
func changedSettings(x *graph.Explorer, p pair) []string {
	var words []string
	for i, sides := range [][2]*graph.Node{{p.base, p.head}, {p.head, p.base}} {
		if sides[0] == nil || sides[0].Objects == nil {
			continue
		}
		for _, m := range sides[0].Objects.All {
			id := m.ID()
			if id.GroupKind != manifest.ConfigMap && id.GroupKind != manifest.Secret && !slices.Contains(x.Kinds.Settings, id.GroupKind) {
				continue
			}
			var other *manifest.Manifest
			if sides[1] != nil {
				other = sides[1].Objects.Find(id)
			}
			if other == nil || i == 0 && !manifest.Same(m.Object, other.Object) {
				words = append(words, manifest.Stem(id.Name))
			}
		}
	}
	return words
}

// followChartsOfApps finds the apps of the charts that nothing installs.
func followChartsOfApps(ctx context.Context, x *graph.Explorer) {
	var names []string
	for _, dir := range graph.ChartsOfApps(x) {
		names = append(names, path.Base(dir))
	}
	if len(names) == 0 {
		return
	}
	// A release that installs one shows only once its root is built.
	followReleases(ctx, x, names)
	graph.GuessInstallations(ctx, x)
}
