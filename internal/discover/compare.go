package discover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/discover/files"
	"github.com/org/diffbot/internal/discover/graph"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/input"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/internal/source/tree"
	"github.com/org/diffbot/render"
	"github.com/org/diffbot/render/kustomize"
)

// Compare builds paths that stand on their own, and the releases among their objects.
func Compare(ctx context.Context, comparisons []input.Comparison, options Options) []Target {
	return slices.Concat(graph.Parallel(comparisons, func(c input.Comparison) []Target {
		parts := graph.Parallel(c.Parts, func(part input.Part) []Target { return comparePart(ctx, c, part, options) })
		if len(parts) == 1 {
			return parts[0]
		}
		return []Target{join(slices.Concat(parts...))}
	})...)
}

func comparePart(ctx context.Context, c input.Comparison, part input.Part, options Options) []Target {
	was, now := cmp.Or(part.Base, part.Head), cmp.Or(part.Head, part.Base)
	if part.Head != nil && lacksKustomization(*part.Head) {
		return []Target{failed(part.Name, "-k needs a folder with a kustomization.yaml")}
	}
	options.NoChildren = c.Kubectl
	x := graph.NewExplorer(files.Unrelated(was.Files, now.Files, was.Top, now.Top), nil, options)
	// Both sides are one root, whatever their folders are called.
	place := func(root *graph.App) { root.Path, root.Host = now.Source.Path, plan.At(part.Name, false) }

	var root pair
	if part.Base != nil {
		root.base = x.NewRoot(ctx, x.Base, part.Base.Source, graph.PlainRoot).With(place)
	}
	if part.Head != nil {
		root.head = x.NewRoot(ctx, x.Head, part.Head.Source, graph.PlainRoot).With(place)
	}
	x.Expand(ctx, x.Add(root.sides()))

	first := buildTarget(ctx, x, &target{pair: root, name: part.Name, path: now.Source.Path})
	first.Path = part.Name
	if c.Kubectl && part.Base == nil && first.Err == nil {
		first.Err = checkAsKubectl(x.Build(ctx, root.head), c, *part.Head)
		if first.Err != nil {
			first.Head = &plan.Build{Incomplete: true}
		}
	}
	releases := slices.DeleteFunc(matchApps(slices.Clone(x.Base.Nodes), slices.Clone(x.Head.Nodes)), func(p pair) bool {
		return p.app().Deployer == nil || !isAffected(p) && !options.UsesCluster(part.Name)
	})
	if options.ReleasesOff {
		if slices.ContainsFunc(releases, isAffected) {
			first.Warnings = append(first.Warnings, finding.ChartsOff.Warn("", ""))
		}
		releases = nil
	}
	targets := append([]Target{first}, graph.Parallel(mergeAlike(x, releases), func(t *target) Target { return buildTarget(ctx, x, t) })...)
	for i := range targets {
		targets[i].Named, targets[i].Locations = true, []plan.Location{root.app().Host}
	}
	return targets
}

func lacksKustomization(at input.Place) bool {
	return at.Source.Format == deployer.FormatKustomize && tree.IsDir(at.Files, at.Source.Path) && kustomize.Find(at.Files, at.Source.Path) == ""
}

// checkAsKubectl refuses the slips that kubectl does, which would otherwise read as "no changes" or go unnoticed.
func checkAsKubectl(given graph.Output, c input.Comparison, at input.Place) error {
	if at.Source.Format != deployer.FormatKustomize && len(given.Files) == 0 && len(given.Manifests) == 0 && len(c.Parts) == 1 {
		return errors.New("there is no .yaml, .yml or .json file there; -R also reads subfolders")
	}
	for _, m := range given.Manifests {
		id := m.ID()
		if c.Namespace != "" && id.Namespace != "" && id.Namespace != c.Namespace && !manifest.ClusterScoped(id.GroupKind) {
			message := fmt.Sprintf("%s names another namespace than --namespace %s", id, c.Namespace)
			return &render.Error{File: m.Origin.File, Line: m.Origin.Line, Message: message}
		}
	}
	return nil
}

// join makes one target of several, as kubectl does with several -f.
func join(parts []Target) Target {
	joined := parts[0]
	names := []string{joined.Name}
	for _, part := range parts[1:] {
		names = append(names, part.Name)
		joined.Base, joined.Head = joinBuilds(joined.Base, part.Base), joinBuilds(joined.Head, part.Head)
		joined.Err, joined.BaseUnknown = cmp.Or(joined.Err, part.Err), cmp.Or(joined.BaseUnknown, part.BaseUnknown)
		joined.Warnings = slices.Concat(joined.Warnings, part.Warnings)
	}
	joined.Name = strings.Join(names, ", ")
	return joined
}

func joinBuilds(a, b *plan.Build) *plan.Build {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return &plan.Build{App: a.App, Manifests: slices.Concat(a.Manifests, b.Manifests), Incomplete: a.Incomplete || b.Incomplete}
}
