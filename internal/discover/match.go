package discover

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/discover/files"
	"github.com/org/diffbot/internal/discover/graph"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/internal/source/tree"
)

// A pair is one app before and after the change. A side is nil where there is no such app.
type pair struct{ base, head *graph.Node }

func (p pair) app() *graph.Node { return cmp.Or(p.head, p.base) }

func (p pair) sides() []*graph.Node {
	return slices.DeleteFunc([]*graph.Node{p.base, p.head}, func(a *graph.Node) bool { return a == nil })
}

// currentPairs returns those of the apps that have been found so far.
func currentPairs(x *graph.Explorer) []pair {
	return matchApps(graph.Current(x, x.Base), graph.Current(x, x.Head))
}

// matchApps pairs the apps of two revisions, the surest matches first. A deployer object that gets another
// name is another app, to which the objects move.
func matchApps(base, head []*graph.Node) []pair {
	var pairs []pair
	for _, likeness := range []func(*graph.Node) string{
		(*graph.Node).Key,
		(*graph.Node).Identity,
		// The deployer object moved to another folder.
		func(a *graph.Node) string { return a.Name() + " " + a.Path },
		(*graph.Node).Name,
	} {
		waiting := map[string][]*graph.Node{}
		for _, a := range base {
			waiting[likeness(a)] = append(waiting[likeness(a)], a)
		}
		paired := map[*graph.Node]bool{}
		for _, now := range head {
			for _, was := range waiting[likeness(now)] {
				if !paired[was] && !paired[now] && sameHost(was, now) {
					pairs = append(pairs, pair{was, now})
					paired[was], paired[now] = true, true
				}
			}
		}
		isPaired := func(a *graph.Node) bool { return paired[a] }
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
func sameHost(was, now *graph.Node) bool {
	from, to := was.Host.Entry, now.Host.Entry
	renamed := !tree.Exists(now.Revision.FS, from) && !tree.Exists(was.Revision.FS, to) && plan.Renamed(from, to)
	return was.Host.MayBe(now.Host) || was.Host.Remote == now.Host.Remote && renamed
}

// cause says why the change affects an app, or returns "".
func (p pair) cause() string {
	switch {
	case p.base == nil:
		return "it is new"
	case p.head == nil:
		return "it is removed"
	case p.base.Settings != p.head.Settings:
		return "its settings change"
	case graph.ReadsChange(p.base, p.head):
		return "a file that it reads changes"
	case p.head.Unknown != "" && !manifest.SameSpec(p.base.Deployer.Object, p.head.Deployer.Object):
		return "its deployer object changes"
	}
	return ""
}

// paths returns the roots that a pair stands for: of an app with several, those that the change affects.
func (p pair) paths() []string {
	a := p.app()
	var touched []string
	for _, source := range a.Sources {
		if slices.Contains(a.Folders(), source.Path) && a.Revision.Change.Differs(source) {
			touched = append(touched, source.Path)
		}
	}
	if len(touched) == 0 {
		return []string{a.Path}
	}
	return touched
}

// isAt reports whether a pair is built from a path, or belongs to the root there, on either side.
func (p pair) isAt(path string) bool {
	builds := func(source deployer.Source) bool { return files.IsLocal(source) && source.Path == path }
	return slices.ContainsFunc(p.sides(), func(a *graph.Node) bool { return a.Path == path || slices.ContainsFunc(a.Sources, builds) })
}

// isRoot reports whether a pair is a folder that is deployed, and not a release or a file that is only shown.
func (p pair) isRoot() bool {
	a := p.app()
	return len(a.Folders()) > 0 && a.Root != graph.LooseFile && a.Root != graph.GuessedRelease
}

// isInHead reports whether the head has the app and its folder, and the configuration does not exclude it.
func (p pair) isInHead(settings config.Config) bool {
	return p.head != nil && !isMissing(p.head) && !settings.Excludes(p.head.Path)
}

func (p pair) isCommentedOut() bool {
	return !slices.ContainsFunc(p.sides(), func(a *graph.Node) bool { return !a.CommentedOut })
}

// isMissing reports whether none of the folders that an app names is there.
func isMissing(a *graph.Node) bool {
	return len(a.Folders()) > 0 && !slices.ContainsFunc(a.Folders(), func(dir string) bool { return tree.Exists(a.Revision.FS, dir) })
}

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
			if x.Partial && slices.ContainsFunc(p.app().Ancestors(), (*graph.Node).IsInstallation) {
				// The installations that were not rendered most likely have an app there too.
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
	case len(a.Folders()) == 0 && a.Deployer == nil:
		return fmt.Sprintf("%s (%s)", shown, a.Label)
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
