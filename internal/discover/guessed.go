package discover

import (
	"context"
	"slices"

	"github.com/org/diffbot/internal/discover/graph"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/plain"
)

// guessedValuesWarnings names the edits that show in no render with guessed values, as a guess is no proof that they do nothing.
func guessedValuesWarnings(ctx context.Context, x *graph.Explorer, a *graph.Node, base, head graph.Output) []finding.Warning {
	var warnings []finding.Warning
	values := graph.GuessedValues(a)
	areComplete := base.Complete() && head.Complete()
	if x.Change.Paths[values] && areComplete && sameObjects(base, head) {
		warnings = append(warnings, finding.IdleValues.Warn(values, ""))
	}
	idle := idleTemplates(a, base, head)
	for _, other := range slices.Concat(x.Base.Nodes, x.Head.Nodes) {
		if len(idle) > 0 && other.Root == graph.GuessedRelease && other.Path == a.Path {
			for _, m := range x.Build(ctx, other).Manifests {
				idle = slices.DeleteFunc(idle, func(name string) bool { return name == m.Origin.File })
			}
		}
	}
	if len(idle) > 0 {
		warnings = append(warnings, finding.IdleEverywhere.Warn(plain.List(idle), "").With(chartFix(a.Path)))
	}
	return warnings
}
