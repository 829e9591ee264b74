package discover

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/org/diffbot/internal/discover/graph"
	"github.com/org/diffbot/internal/plan"
)

// A target is a pair with all clusters that deploy it alike.
type target struct {
	pair
	name, path string
	// apps holds its app in each of the locations.
	apps      []*graph.Node
	locations []plan.Location
}

// mergeAlike makes one target of the pairs that differ only in their cluster, and names the targets.
func mergeAlike(x *graph.Explorer, pairs []pair) []*target {
	var targets []*target
	merged := map[string]*target{}
	atPath := map[string]int{}
	for _, p := range pairs {
		key := p.app().Name() + " " + p.app().Path
		for _, a := range []*graph.Node{p.base, p.head} {
			key += "\n"
			if a != nil {
				key += a.Settings
			}
		}
		if p.head == nil {
			key += x.DeployerStays(p.base)
		}
		if merged[key] == nil {
			merged[key] = &target{pair: p, path: p.paths()[0]}
			targets = append(targets, merged[key])
			if len(p.app().Folders()) > 0 {
				atPath[merged[key].path]++
			}
		}
		merged[key].apps = append(merged[key].apps, p.app())
		merged[key].locations = append(merged[key].locations, p.app().Location())
	}
	labels := map[string]int{}
	for _, t := range targets {
		labels[t.label(atPath, false)]++
	}
	taken := map[string]int{}
	for _, t := range targets {
		t.name = t.label(atPath, labels[t.label(atPath, false)] > 1)
		taken[t.name]++
		if taken[t.name] > 1 {
			t.name = fmt.Sprintf("%s (%d)", t.name, taken[t.name])
		}
	}
	slices.SortStableFunc(targets, func(a, b *target) int { return cmp.Compare(a.name, b.name) })
	return targets
}

// label is the path, and what it takes to tell the target from the others there.
func (t *target) label(atPath map[string]int, withCluster bool) string {
	a := t.app()
	shown := a.Revision.Shown(t.path)
	switch {
	case len(a.Folders()) == 0 && withCluster:
		return fmt.Sprintf("%s (%s in %s)", shown, a.Deployer.ID(), cmp.Or(a.Location().Name, a.Host.Entry))
	case len(a.Folders()) == 0:
		return fmt.Sprintf("%s (%s)", shown, a.Deployer.ID())
	case atPath[t.path] == 1 || a.Deployer == nil && a.Label == "":
		return shown
	case a.Deployer == nil:
		return fmt.Sprintf("%s (%s)", shown, a.Label)
	}
	return fmt.Sprintf("%s (%s in %s)", shown, a.Deployer.GetName(), a.Host.Entry)
}
