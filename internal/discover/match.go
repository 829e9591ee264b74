package discover

import (
	"cmp"
	"slices"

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
	case p.head.Revision.Change.Differ(p.base.Inputs, p.head.Inputs):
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

func (p pair) isCommentedOut() bool {
	return !slices.ContainsFunc(p.sides(), func(a *graph.Node) bool { return !a.CommentedOut })
}

// isMissing reports whether none of the folders that an app names is there.
func isMissing(a *graph.Node) bool {
	return len(a.Folders()) > 0 && !slices.ContainsFunc(a.Folders(), func(dir string) bool { return tree.Exists(a.Revision.FS, dir) })
}
