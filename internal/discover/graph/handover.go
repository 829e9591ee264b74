package graph

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/discover/files"
)

// A chart of apps is often installed once from outside, and from then on by one of its own apps, its successor.

// handedOver returns the installations that a successor replaces on each side that has them, and the apps that
// exist only because their namespace was guessed.
func handedOver(x *Explorer, g *Graph) map[*Node]bool {
	replaced := map[*Node]bool{}
	for _, release := range g.Nodes {
		next := successor(x, release)
		if next == nil {
			continue
		}
		other := counterpart(x, release)
		if other != nil && successor(x, other) == nil {
			continue
		}
		// An edit of a values file that only the first installation reads shows nowhere else.
		isEdited := func(v deployer.Values) bool { return x.Change.Paths[v.File] }
		replaced[release] = other == nil || !slices.ContainsFunc(valuesLeftOut(release, next), isEdited)
		if release.Root == GuessedInstallation {
			for _, a := range inGuessedNamespace(g, release, next.Namespace) {
				replaced[a] = true
			}
		}
	}
	return replaced
}

// HandedOverValues returns the values files of the installations that only one side has, and that a successor
// stands for in the report.
func HandedOverValues(x *Explorer) sets.Set[string] {
	names := sets.New[string]()
	for _, release := range allNodes(x) {
		if next := successor(x, release); next != nil && counterpart(x, release) == nil {
			for _, values := range release.Sources[0].Chart.Values {
				names.Insert(values.File)
			}
		}
	}
	return names
}

// successor returns the app that a configured or guessed release leads to, and that deploys the same chart in its
// place, or nil. One with other values files may be another use of the chart, unless it keeps itself deployed.
func successor(x *Explorer, release *Node) *Node {
	if release.Objects == nil || release.Root != ConfiguredRelease && release.Root != GuessedInstallation {
		return nil
	}
	for _, a := range graphOf(x, release.Revision).Nodes {
		deploysChart := a.Deployer != nil && chartSource(a, release.Path) != nil && a.Location() == release.Location()
		if !deploysChart || !leadsTo(release.Objects, a) {
			continue
		}
		if len(valuesLeftOut(release, a)) == 0 || release.Root == GuessedInstallation && leadsTo(a.Objects, a) {
			return a
		}
	}
	return nil
}

// leadsTo reports whether some objects hold an app's deployer object, or one above it, such as its ApplicationSet.
func leadsTo(objects *Objects, a *Node) bool {
	return slices.ContainsFunc(append(a.Ancestors(), a), func(at *Node) bool {
		return at.Deployer != nil && objects.Find(at.Deployer.ID()) != nil
	})
}

// chartSource returns an app's source at a folder of this repository, or nil.
func chartSource(a *Node, dir string) *deployer.Source {
	for i, source := range a.Sources {
		if source.Path == dir && files.IsLocal(source) {
			return &a.Sources[i]
		}
	}
	return nil
}

// valuesLeftOut returns the values files of a release that an app with the same chart does not read.
func valuesLeftOut(release, a *Node) []deployer.Values {
	chart := chartSource(a, release.Path).Chart
	return slices.DeleteFunc(slices.Clone(release.Sources[0].Chart.Values), func(wanted deployer.Values) bool {
		return chart != nil && slices.ContainsFunc(chart.Values, func(v deployer.Values) bool { return v.File == wanted.File })
	})
}

// inGuessedNamespace returns the apps below a guessed installation that are found again in the real namespace.
func inGuessedNamespace(g *Graph, release *Node, namespace string) []*Node {
	if namespace == release.Namespace {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(g.Nodes), func(a *Node) bool {
		if a.Deployer == nil || a.Deployer.GetNamespace() != release.Namespace || !slices.Contains(a.Ancestors(), release) {
			return true
		}
		id := a.Deployer.ID()
		id.Namespace = namespace
		return !slices.ContainsFunc(g.Nodes, func(b *Node) bool {
			return b.Deployer != nil && b.Deployer.GetName() == id.Name && b.Deployer.ID() == id && b.Location() == a.Location()
		})
	})
}
