package graph

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/discover/files"
	"github.com/org/diffbot/internal/kube/manifest"
)

// Descend adds apps of either revision, and follows those that may lead to more.
func (x *Explorer) Descend(ctx context.Context, apps []*Node) {
	expandReached(ctx, x, slices.DeleteFunc(x.Add(apps), func(a *Node) bool { return !x.MayDeclare(a) }))
}

// Expand builds apps, on both sides, adds those that they declare, and goes on with any that may declare more.
// Deployer objects count as they are built, since overlays and parents patch them.
func (x *Explorer) Expand(ctx context.Context, level []*Node) {
	for len(level) > 0 && ctx.Err() == nil {
		level = withCounterparts(x, level)
		redeclare(ctx, x, level)
		var waiting []*Node
		level, waiting = splitWaiting(x, level)
		for i, built := range Parallel(level, func(a *Node) *Node { return buildSelf(ctx, x, a) }) {
			graphOf(x, built.Revision).replace(level[i], built.App)
			level[i].Objects = built.Objects
		}
		x.step = &stepMemos{}
		var found []declaration
		for _, parent := range level {
			if parent.Objects.Borrowed {
				// The other side may only now be known as it is built.
				parent.Objects = objectsOf(ctx, x, parent)
			}
			found = append(found, declarations(x, parent)...)
		}
		readers := readersOf(x, level)
		children := x.Add(startingFromBootstraps(Parallel(found, func(d declaration) *Node { return d.declare(ctx, x) })))
		redeclare(ctx, x, slices.Concat(readers, children))
		level = slices.DeleteFunc(children, func(a *Node) bool { return !x.MayDeclare(a) })
		level = append(level, waiting...)
	}
}

// splitWaiting holds back the apps that read a generated ConfigMap which no known app deploys, as long as
// others may still lead to it. Built now, they would pass unknown variables on to the apps that they declare.
func splitWaiting(x *Explorer, level []*Node) (ready, waiting []*Node) {
	for _, a := range level {
		if lacksGeneratedConfigMap(x, a) || lacksGeneratedConfigMap(x, counterpart(x, a)) {
			waiting = append(waiting, a)
		} else {
			ready = append(ready, a)
		}
	}
	if len(ready) == 0 {
		return waiting, nil
	}
	return ready, waiting
}

// lacksGeneratedConfigMap is false for a nil app, and for one that declares no others.
func lacksGeneratedConfigMap(x *Explorer, a *Node) bool {
	if a == nil {
		return false
	}
	isGenerated := func(m *manifest.Manifest) bool { return m.Object == nil }
	for id, found := range a.lookups {
		if found == nil && id.GroupKind == manifest.ConfigMap && slices.ContainsFunc(a.Revision.WrittenAs(id), isGenerated) {
			return holdsKinds(a, x.Kinds.Deployers)
		}
	}
	return false
}

// readersOf returns the apps, not yet built, that looked up an object which one of some built apps has.
func readersOf(x *Explorer, built []*Node) []*Node {
	holders := map[string][]*Node{}
	for _, a := range built {
		for _, m := range a.Objects.All {
			holders[m.GetName()] = append(holders[m.GetName()], a)
		}
	}
	return slices.DeleteFunc(allNodes(x), func(a *Node) bool {
		for id := range a.lookups {
			holds := func(holder *Node) bool { return holder.Revision == a.Revision && holder.Objects.Find(id) != nil }
			if a.Objects == nil && slices.ContainsFunc(holders[id.Name], holds) {
				return false
			}
		}
		return true
	})
}

// redeclare asks the tool again about the apps for which a lookup now has another answer.
func redeclare(ctx context.Context, x *Explorer, apps []*Node) {
	again := Parallel(apps, func(a *Node) *Node {
		g := graphOf(x, a.Revision)
		for id, was := range a.lookups {
			if now := find(ctx, x, g, a.Host, a.Parent, id); now.holder != nil && (was == nil || !sameContent(was, now.Manifest)) {
				return declare(ctx, x, g, a.Deployer, a.Parent, a.Host)
			}
		}
		return a
	})
	for i, a := range apps {
		if again[i] != a {
			graphOf(x, a.Revision).replace(a, again[i].App)
			x.step = &stepMemos{}
		}
	}
}

// buildSelf builds an app. One that deploys its own deployer object is built again as that comes out, since
// its variables and patches apply to itself too.
func buildSelf(ctx context.Context, x *Explorer, a *Node) *Node {
	const maxRounds = 3
	for round := 1; ; round++ {
		built := &Node{App: a.App, Objects: objectsOf(ctx, x, a)}
		if a.Deployer == nil || round == maxRounds {
			return built
		}
		self := built.Objects.Find(a.Deployer.ID())
		if self == nil {
			return built
		}
		asBuilt := declare(ctx, x, graphOf(x, a.Revision), self, a.Parent, a.Host)
		if asBuilt.Key() != a.Key() || asBuilt.Settings == a.Settings {
			return built
		}
		a = asBuilt
	}
}

func withCounterparts(x *Explorer, apps []*Node) []*Node {
	var all []*Node
	seen := map[*Node]bool{}
	for _, a := range apps {
		for _, side := range []*Node{a, counterpart(x, a)} {
			if side != nil && side.Objects == nil && !seen[side] {
				seen[side] = true
				all = append(all, side)
			}
		}
	}
	return all
}

// A declaration is a deployer object among an app's objects.
type declaration struct {
	parent   *Node
	deployer *manifest.Manifest
}

func declarations(x *Explorer, parent *Node) []declaration {
	if parent.Root == GuessedRelease || x.NoChildren {
		return nil
	}
	var found []declaration
	for _, m := range parent.Objects.All {
		kind := manifest.KindOf(m.Object)
		// Without a repository around it, a path that a deployer names means nothing.
		if !x.Kinds.Has(kind) || !x.InRepository && !slices.Contains(x.Kinds.Releases, kind) {
			continue
		}
		policy := parent.policy(m).Apply
		isLeftAlone := parent.Revision.IsHead() && cmp.Or(policy.Skip, policy.CreateOnly, policy.Reject) != ""
		if before := counterpart(x, parent); isLeftAlone && before != nil {
			// The cluster keeps the deployer object as it was.
			m = cmp.Or(before.Objects.Find(m.ID()), m)
		}
		found = append(found, declaration{parent, m})
	}
	return found
}

func (d declaration) declare(ctx context.Context, x *Explorer) *Node {
	a := declare(ctx, x, graphOf(x, d.parent.Revision), d.deployer, d.parent, d.parent.Location())
	above := a.Ancestors()
	sameSource := func(x, y deployer.Source) bool {
		return x.From == y.From && x.Path == y.Path && x.Format != deployer.FormatGenerated
	}
	recursion := slices.DeleteFunc(slices.Clone(above), func(b *Node) bool { return !slices.EqualFunc(a.Sources, b.Sources, sameSource) })
	if len(above) >= maxDepth || len(recursion) >= maxRecursion {
		return a.With(func(refused *App) {
			refused.Error = fmt.Sprintf("it is at the end of a chain of %d apps that keeps producing new ones", len(above))
			refused.Settings = files.Encode(refused.App)
		})
	}
	return a
}

// HoldsReleases reports whether an app's files have a release.
func (x *Explorer) HoldsReleases(a *Node) bool { return holdsKinds(a, x.Kinds.Releases) }

func holdsKinds(a *Node, kinds []schema.GroupKind) bool {
	return anyManifestFile(a, func(name string) bool { return a.Revision.Summary(name).Holds(kinds) })
}

func anyManifestFile(a *Node, test func(name string) bool) bool {
	for name := range a.Inputs.Manifests {
		if test(name) {
			return true
		}
	}
	return false
}

// MayDeclare reports whether an app may hold deployer objects other than releases, without building it.
func (x *Explorer) MayDeclare(a *Node) bool {
	hasNoObjects := a.Error != "" && counterpart(x, a) == nil
	if hasNoObjects || a.IsRelease || a.Root == GuessedRelease {
		return false
	}
	return holdsKinds(a, x.Kinds.Deployers) || anyManifestFile(a, files.IsJsonnet) || a.generates() || chartMayDeclare(x, a)
}
