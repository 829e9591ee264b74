// Package graph finds the apps of each revision, and builds them only as far as it is asked.
//
// A [Graph] knows nothing of the other revision. What takes both is a function of the [Explorer].
package graph

import (
	"cmp"
	"slices"

	"github.com/org/diffbot/internal/discover/files"
)

// Limits on discovery, set well above real use. docs/security.md lists them.
const (
	maxDepth = 32
	// maxRecursion is how often one source may lead to another app with the same source.
	maxRecursion = 5
	MaxApps      = 20_000
	// atOnce bounds the goroutines. The builds have a bound of their own.
	atOnce = 16
)

// A Graph is the apps of one revision. It changes only between the steps that run in parallel, which may
// therefore read it.
type Graph struct {
	*files.Revision
	Nodes []*Node
	// Truncated means that there are more apps than the limit.
	Truncated bool

	byKey, byIdentity map[string]*Node
	// urls are those of this repository.
	urls []string
	// explored are the nodes that it had when the search for roots ended.
	explored []*Node
}

// A Node is an app's place in a graph. If what the app looked up turns out otherwise, it gets a new App.
type Node struct {
	*App
	// Parent deploys its deployer object.
	Parent *Node
	// Objects is set once the app has been built and the deployer objects in it have been followed.
	Objects *Objects
}

func newGraph(r *files.Revision, urls []string) *Graph {
	return &Graph{Revision: r, urls: slices.Clone(urls), byKey: map[string]*Node{}, byIdentity: map[string]*Node{}}
}

// add reports whether an app is new.
func (g *Graph) add(a *Node) bool {
	if known := g.byKey[a.Key()]; known != nil {
		// A root that turns out to deploy itself takes over from the plain root that led to it.
		isDeployed := func(n *Node) bool { return n.Parent != nil && n.Parent.Deployer != nil }
		if isDeployed(a) && !isDeployed(known) {
			known.Parent = a.Parent
		}
		return false
	}
	if len(g.Nodes) >= MaxApps {
		g.Truncated = true
		return false
	}
	g.Nodes = append(g.Nodes, a)
	g.byKey[a.Key()] = a
	g.byIdentity[a.Identity()] = cmp.Or(g.byIdentity[a.Identity()], a)
	g.addURL(a.OwnURL)
	return true
}

func (g *Graph) addURL(url string) {
	if url != "" && !slices.Contains(g.urls, url) {
		g.urls = append(g.urls, url)
	}
}

// replace gives a node a later declaration of its app.
func (g *Graph) replace(a *Node, later *App) {
	a.App = later
	g.byKey[a.Key()] = cmp.Or(g.byKey[a.Key()], a)
}

// With returns a node, in no graph, for an edited copy of the app.
func (n *Node) With(edit func(*App)) *Node {
	app := *n.App
	edit(&app)
	return &Node{App: &app, Parent: n.Parent}
}

// Ancestors returns the apps that lead to this one, the nearest first.
func (n *Node) Ancestors() []*Node {
	var above []*Node
	for at := n.Parent; at != nil && at != n && !slices.Contains(above, at); at = at.Parent {
		above = append(above, at)
	}
	return above
}
