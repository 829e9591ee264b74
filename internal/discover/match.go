package discover

import (
	"cmp"
	"slices"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/internal/source/tree"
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
	builds := func(source deployer.Source) bool { return isLocal(source) && source.Path == path }
	return slices.ContainsFunc(p.sides(), func(a *app) bool { return a.path == path || slices.ContainsFunc(a.Sources, builds) })
}

// isRoot reports whether a pair is a folder that is deployed, and not a release or a file that is only shown.
func (p pair) isRoot() bool {
	a := p.app()
	return len(a.folders()) > 0 && a.start != looseFile && a.start != guessedRelease
}

func (p pair) isCommentedOut() bool {
	return !slices.ContainsFunc(p.sides(), func(a *app) bool { return !a.commentedOut })
}

// isMissing reports whether none of the folders that an app names is there.
func isMissing(a *app) bool {
	return len(a.folders()) > 0 && !slices.ContainsFunc(a.folders(), func(dir string) bool { return tree.Exists(a.graph.fsys, dir) })
}
