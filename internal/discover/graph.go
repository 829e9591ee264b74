package discover

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/once"
	"github.com/org/diffbot/internal/plan"
)

// Limits on discovery, set well above real use. docs/security.md lists them.
const (
	maxDepth = 32
	// maxRecursion is how often one source may lead to another app with the same source.
	maxRecursion = 5
	maxApps      = 20_000
	// atOnce bounds the goroutines. The builds have a bound of their own.
	atOnce = 16
)

// A graph is the apps of one revision. It grows as a work list: an app is built, and the deployer objects
// in it declare more. They count as they are built, since overlays and parents patch them.
//
// It changes only between the steps that run in parallel, which may therefore read it.
type graph struct {
	*revision
	*shared
	other *graph

	apps       []*app
	byKey      map[string]*app
	byIdentity map[string]*app
	// urls are those of this repository.
	urls []string
	// truncated means that there are more apps than the limit.
	truncated bool

	// lookups holds what has been looked up since the graphs last changed.
	lookups *lookups

	named      once.Map[manifest.ID, []*manifest.Manifest]
	declaring  once.Map[string, bool]
	apis       once.Map[plan.Location, []string]
	chartsHeld once.Map[plan.Location, []*app]
}

func newGraphs(base, head *revision, common *shared, urls []string) (baseGraph, headGraph *graph) {
	newGraph := func(r *revision) *graph {
		return &graph{
			revision: r, shared: common, urls: slices.Clone(urls),
			byKey: map[string]*app{}, byIdentity: map[string]*app{}, lookups: &lookups{},
		}
	}
	baseGraph, headGraph = newGraph(base), newGraph(head)
	baseGraph.other, headGraph.other = headGraph, baseGraph
	return baseGraph, headGraph
}

// forget drops the lookups of both revisions, once either has changed.
func (g *graph) forget() { g.lookups, g.other.lookups = &lookups{}, &lookups{} }

// add reports whether an app is new.
func (g *graph) add(a *app) bool {
	if known := g.byKey[a.key()]; known != nil {
		// A root that turns out to deploy itself takes over from the start that led to it.
		if a.parent != nil && a.parent.deployer != nil && (known.parent == nil || known.parent.deployer == nil) {
			known.parent = a.parent
		}
		return false
	}
	if len(g.apps) >= maxApps {
		g.truncated = true
		return false
	}
	g.forget()
	g.apps = append(g.apps, a)
	g.byKey[a.key()] = a
	g.byIdentity[a.identity()] = cmp.Or(g.byIdentity[a.identity()], a)
	if a.OwnURL != "" && !slices.Contains(g.urls, a.OwnURL) {
		g.urls = append(g.urls, a.OwnURL)
	}
	return true
}

// counterpart returns an app at the other revision, if it is plainly the same one.
func (a *app) counterpart() *app {
	return cmp.Or(a.graph.other.byKey[a.key()], a.graph.other.byIdentity[a.identity()])
}

// parallel returns the result of a function for each item.
func parallel[T, R any](items []T, work func(T) R) []R {
	results := make([]R, len(items))
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i, item := range items {
		group.Go(func() error {
			results[i] = work(item)
			return nil
		})
	}
	_ = group.Wait() // No function returns an error.
	return results
}

// descend adds apps of either revision, and follows those that may lead to more.
func descend(ctx context.Context, apps []*app) {
	expand(ctx, slices.DeleteFunc(addAll(apps), func(a *app) bool { return !mayDeclare(a) }))
}

func addAll(apps []*app) []*app {
	return slices.DeleteFunc(apps, func(a *app) bool { return !a.graph.add(a) })
}

// expand builds apps, on both sides, adds those that they declare, and goes on with any that may declare more.
func expand(ctx context.Context, level []*app) {
	for len(level) > 0 && ctx.Err() == nil {
		level = withCounterparts(level)
		redeclare(ctx, level)
		for i, built := range parallel(level, func(a *app) expansion { return buildSelf(ctx, a) }) {
			level[i].replace(built.app)
			level[i].objects = built.objects
			level[i].graph.forget()
		}
		var found []declaration
		for _, parent := range level {
			if parent.objects.borrowed {
				// The other side may only now be known as it is built.
				parent.objects = objectsOf(ctx, parent)
			}
			found = append(found, declarations(parent)...)
		}
		children := addAll(startingFromBootstraps(parallel(found, func(d declaration) *app { return d.declare(ctx) })))
		redeclare(ctx, children)
		level = slices.DeleteFunc(children, func(a *app) bool { return !mayDeclare(a) })
	}
}

func withCounterparts(apps []*app) []*app {
	var all []*app
	seen := map[*app]bool{}
	for _, a := range apps {
		for _, side := range []*app{a, a.counterpart()} {
			if side != nil && side.objects == nil && !seen[side] {
				seen[side] = true
				all = append(all, side)
			}
		}
	}
	return all
}

// redeclare asks the tool again about the apps that name an object which an app found since then deploys.
func redeclare(ctx context.Context, apps []*app) {
	again := parallel(apps, func(a *app) *app {
		isDeployed := func(id manifest.ID) bool { return find(ctx, a.graph, a.host, a.parent, id).holder != nil }
		if !slices.ContainsFunc(a.notFound, isDeployed) {
			return a
		}
		return declare(ctx, a.graph, a.deployer, a.parent, a.host)
	})
	for i, a := range apps {
		a.replace(again[i])
	}
}

// replace gives an app the settings of a later declaration, and keeps its place in the graph.
func (a *app) replace(later *app) {
	if later != a {
		later.parent, later.objects = a.parent, a.objects
		*a = *later
		a.graph.forget()
		a.graph.byKey[a.key()] = cmp.Or(a.graph.byKey[a.key()], a)
	}
}

type expansion struct {
	app     *app
	objects *objects
}

// buildSelf builds an app. One that deploys its own deployer object is built again as that comes out, since
// its variables and patches apply to itself too.
func buildSelf(ctx context.Context, a *app) expansion {
	const maxRounds = 3
	for round := 1; ; round++ {
		built := objectsOf(ctx, a)
		if a.deployer == nil || round == maxRounds {
			return expansion{a, built}
		}
		self := built.find(a.deployer.ID())
		if self == nil {
			return expansion{a, built}
		}
		asBuilt := declare(ctx, a.graph, self, a.parent, a.host)
		if asBuilt.key() != a.key() || asBuilt.settings == a.settings {
			return expansion{a, built}
		}
		a = asBuilt
	}
}

// A declaration is a deployer object among an app's objects.
type declaration struct {
	parent   *app
	deployer *manifest.Manifest
}

func declarations(parent *app) []declaration {
	if parent.start == guessedRelease || parent.graph.noChildren {
		return nil
	}
	var found []declaration
	for _, m := range parent.objects.all {
		kind := manifest.KindOf(m.Object)
		// Without a repository around it, a path that a deployer names means nothing.
		if parent.graph.kinds.tools[kind] == nil || !parent.graph.inRepository && !slices.Contains(parent.graph.kinds.releases, kind) {
			continue
		}
		policy := parent.policy(m)
		if before := parent.counterpart(); parent.graph.isHead && cmp.Or(policy.Apply.Skip, policy.Apply.CreateOnly, policy.Apply.Reject) != "" && before != nil {
			// The cluster keeps the deployer object as it was.
			m = cmp.Or(before.objects.find(m.ID()), m)
		}
		found = append(found, declaration{parent, m})
	}
	return found
}

func (d declaration) declare(ctx context.Context) *app {
	a := declare(ctx, d.parent.graph, d.deployer, d.parent, d.parent.cluster())
	above := a.ancestors()
	sameSource := func(x, y deployer.Source) bool {
		return x.From == y.From && x.Path == y.Path && x.Format != deployer.FormatGenerated
	}
	recursion := slices.DeleteFunc(slices.Clone(above), func(b *app) bool { return !slices.EqualFunc(a.Sources, b.Sources, sameSource) })
	if len(above) >= maxDepth || len(recursion) >= maxRecursion {
		a.Error = fmt.Sprintf("it is at the end of a chain of %d apps that keeps producing new ones", len(above))
		a.settings = encode(a.App)
	}
	return a
}

// mayDeclare reports whether an app may hold deployer objects other than releases, without building it.
func mayDeclare(a *app) bool {
	g := a.graph
	if a.Error != "" && a.counterpart() == nil || a.isRelease() || a.start == guessedRelease {
		return false
	}
	for name := range a.inputs.manifests {
		if g.summary(name).holds(g.kinds.deployers) || isJsonnet(name) {
			return true
		}
	}
	return a.generates() || chartMayDeclare(a)
}
