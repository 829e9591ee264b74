package discover

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/org/diffbot/internal/gitops"
	"github.com/org/diffbot/internal/manifest"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/internal/tree"
)

// A pair is one app before and after the change. A side is nil where there is no such app.
type pair struct{ base, head *app }

func (p pair) app() *app { return cmp.Or(p.head, p.base) }

func (p pair) sides() []*app {
	return slices.DeleteFunc([]*app{p.base, p.head}, func(a *app) bool { return a == nil })
}

// matchApps pairs the apps of two revisions, the surest matches first. A deployer object that gets another
// name is another app, to which the objects move.
func matchApps(base, head []*app) []pair {
	var pairs []pair
	for _, likeness := range []func(*app) string{
		(*app).key,
		(*app).identity,
		// The deployer object moved to another folder.
		func(a *app) string { return a.name() + " " + a.path },
		(*app).name,
	} {
		waiting := map[string][]*app{}
		for _, a := range base {
			waiting[likeness(a)] = append(waiting[likeness(a)], a)
		}
		paired := map[*app]bool{}
		for _, now := range head {
			for _, was := range waiting[likeness(now)] {
				if !paired[was] && !paired[now] && sameHost(was, now) {
					pairs = append(pairs, pair{was, now})
					paired[was], paired[now] = true, true
				}
			}
		}
		isPaired := func(a *app) bool { return paired[a] }
		base, head = slices.DeleteFunc(base, isPaired), slices.DeleteFunc(head, isPaired)
	}
	for _, a := range base {
		pairs = append(pairs, pair{base: a})
	}
	for _, a := range head {
		pairs = append(pairs, pair{head: a})
	}
	return pairs
}

// sameHost reports whether a deployer object stays with its cluster: in the same folder, one like it, or a renamed one.
func sameHost(was, now *app) bool {
	from, to := was.host.Entry, now.host.Entry
	renamed := !tree.Exists(now.graph.fsys, from) && !tree.Exists(was.graph.fsys, to) && plan.Renamed(from, to)
	return was.host.MayBe(now.host) || was.host.Remote == now.host.Remote && renamed
}

// cause says why the change affects an app, or returns "".
func (p pair) cause() string {
	switch {
	case p.base == nil:
		return "it is new"
	case p.head == nil:
		return "it is removed"
	case p.base.settings != p.head.settings:
		return "its settings change"
	case p.head.graph.changes.differ(p.base.inputs, p.head.inputs):
		return "a file that it reads changes"
	case p.head.Unknown != "" && !manifest.SameSpec(p.base.deployer.Object, p.head.deployer.Object):
		return "its deployer object changes"
	}
	return ""
}

// paths returns the roots that a pair stands for: of an app with several, those that the change affects.
func (p pair) paths() []string {
	a := p.app()
	var touched []string
	for _, source := range a.Sources {
		if slices.Contains(a.folders(), source.Path) && a.graph.differs(source) {
			touched = append(touched, source.Path)
		}
	}
	if len(touched) == 0 {
		return []string{a.path}
	}
	return touched
}

// isAt reports whether a pair is built from a path, or belongs to the root there, on either side.
func (p pair) isAt(path string) bool {
	builds := func(source gitops.Source) bool { return isLocal(source) && source.Path == path }
	return slices.ContainsFunc(p.sides(), func(a *app) bool { return a.path == path || slices.ContainsFunc(a.Sources, builds) })
}

// isRoot reports whether a pair is a folder that is deployed, and not a release or a file that is only shown.
func (p pair) isRoot() bool {
	a := p.app()
	return len(a.folders()) > 0 && a.start != looseFile && a.start != guessedRelease
}

// isMissing reports whether none of the folders that an app names is there.
func isMissing(a *app) bool {
	return len(a.folders()) > 0 && !slices.ContainsFunc(a.folders(), func(dir string) bool { return tree.Exists(a.graph.fsys, dir) })
}

// stays says why an object that leaves one of the base's apps stays in the cluster, or returns "".
func stays(holder *app, m *manifest.Manifest) string {
	if now := holder.counterpart(); now != nil {
		if now.objects != nil && len(now.objects.all) == 0 {
			return cmp.Or(now.policy(m).NoPrune, now.KeepsLast)
		}
		return now.policy(m).NoPrune
	}
	if holder.deployer == nil {
		return holder.policy(m).NoPrune
	}
	return cmp.Or(holder.policy(m).Orphan, deployerStays(holder))
}

// deployerStays says why a removed app lives on, or returns "".
func deployerStays(a *app) string {
	for _, at := range append([]*app{a}, a.ancestors()...) {
		if at.parent == nil || at.parent == at {
			break
		}
		if at.parent.counterpart() != nil || at.parent.deployer == nil {
			if stays(at.parent, at.deployer) == "" {
				break
			}
		} else if at.parent.policy(at.deployer).Orphan == "" {
			continue
		}
		return fmt.Sprintf("%s is not deleted", a.deployer.ID())
	}
	return ""
}

// A target is a pair with all clusters that deploy it alike.
type target struct {
	pair
	name, path string
	// apps holds its app in each of the locations.
	apps      []*app
	locations []plan.Location
}

// mergeAlike makes one target of the pairs that differ only in their cluster, and names the targets.
func mergeAlike(pairs []pair) []*target {
	var targets []*target
	merged := map[string]*target{}
	atPath := map[string]int{}
	for _, p := range pairs {
		key := p.app().name() + " " + p.app().path
		for _, a := range []*app{p.base, p.head} {
			key += "\n"
			if a != nil {
				key += a.settings
			}
		}
		if p.head == nil {
			key += deployerStays(p.base)
		}
		if merged[key] == nil {
			merged[key] = &target{pair: p, path: p.paths()[0]}
			targets = append(targets, merged[key])
			if len(p.app().folders()) > 0 {
				atPath[merged[key].path]++
			}
		}
		merged[key].apps = append(merged[key].apps, p.app())
		merged[key].locations = append(merged[key].locations, p.app().cluster())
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
	shown := a.graph.shown(t.path)
	switch {
	case len(a.folders()) == 0 && withCluster:
		return fmt.Sprintf("%s (%s in %s)", shown, a.deployer.ID(), cmp.Or(a.cluster().Name, a.host.Entry))
	case len(a.folders()) == 0:
		return fmt.Sprintf("%s (%s)", shown, a.deployer.ID())
	case atPath[t.path] == 1 || a.deployer == nil && a.label == "":
		return shown
	case a.deployer == nil:
		return fmt.Sprintf("%s (%s)", shown, a.label)
	}
	return fmt.Sprintf("%s (%s in %s)", shown, a.deployer.GetName(), a.host.Entry)
}
