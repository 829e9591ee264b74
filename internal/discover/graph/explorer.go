package graph

import (
	"cmp"
	"context"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/discover/files"
	"github.com/org/diffbot/internal/input"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/once"
	"github.com/org/diffbot/internal/source/fetch"
	"github.com/org/diffbot/render"
	"github.com/org/diffbot/render/helm"
)

// Options say what discovery may use.
type Options struct {
	Tools    []deployer.Tool
	Renderer *render.Renderer
	Fetcher  *fetch.Fetcher
	Config   config.Config
	// NoRemote says why nothing may be fetched, and NoCharts why no chart may be rendered.
	NoRemote, NoCharts string
	// NoChildren follows no deployer object at all.
	NoChildren bool
	// ReleasesOff shows a release only as the object that it is.
	ReleasesOff bool
	// Server returns what a chart sees of the server that judges the target at a path.
	Server func(ctx context.Context, path string) helm.Capabilities
	// UsesCluster reports whether a named path is compared with a cluster, which may differ from the base.
	UsesCluster func(path string) bool
	// HeadOnly means that there is no change, and the head is built for its own sake.
	HeadOnly bool
	// LoneManifests makes a target of each changed manifest in a repository that has no root.
	LoneManifests bool
}

// An Explorer grows the graphs of both revisions in step.
type Explorer struct {
	Options
	Change     *files.Change
	Base, Head *Graph
	// Kinds are those of all tools.
	Kinds deployer.Kinds
	// InRepository means that paths are those of a repository.
	InRepository bool
	// OnlyAffected means that only the apps that the change affects are wanted. Partial then says whether
	// an installation of a chart of apps was left unrendered, so that the graphs lack its apps.
	OnlyAffected, Partial bool
	history               input.History

	buildSlots, downloadSlots *semaphore.Weighted
	// The key of each memo holds all that its value depends on. Those in step also depend on the graphs,
	// and are dropped whenever one changes.
	built       once.Map[string, render.Output]
	commits     once.Map[string, string]
	declaring   once.Map[chartAt, bool]
	apis        once.Map[apiQuestion, []string]
	chartGroups once.Map[string, []string]
	shipped     once.Map[string, []*manifest.Manifest]
	step        *stepMemos
}

type stepMemos struct {
	found    once.Map[question, match]
	listed   once.Map[question, []*manifest.Manifest]
	releases once.Map[*Node, []*Node]
}

// NewExplorer returns one whose graphs are empty. The repository is nil for paths that stand on their own.
func NewExplorer(change *files.Change, repository *input.Repository, options Options) *Explorer {
	x := &Explorer{
		Options: options, Change: change, step: &stepMemos{},
		buildSlots:    semaphore.NewWeighted(int64(min(8, max(2, runtime.GOMAXPROCS(0))))),
		downloadSlots: semaphore.NewWeighted(8),
	}
	var urls []string
	if repository != nil {
		x.InRepository, x.history, urls = true, repository.History, repository.URLs
	}
	x.Base, x.Head = newGraph(change.Base, urls), newGraph(change.Head, urls)
	for _, tool := range options.Tools {
		x.Kinds = x.Kinds.Join(tool.Kinds())
	}
	return x
}

// Graphs returns the base's and the head's.
func (x *Explorer) Graphs() []*Graph { return []*Graph{x.Base, x.Head} }

func graphOf(x *Explorer, r *files.Revision) *Graph {
	if r.IsHead() {
		return x.Head
	}
	return x.Base
}

func allNodes(x *Explorer) []*Node { return slices.Concat(x.Base.Nodes, x.Head.Nodes) }

// counterpart returns an app at the other revision, if it is plainly the same one.
func counterpart(x *Explorer, a *Node) *Node {
	other := graphOf(x, a.Revision.Other())
	return cmp.Or(other.byKey[a.Key()], other.byIdentity[a.Identity()])
}

// Add puts apps of either revision in their graphs, and returns those that are new.
func (x *Explorer) Add(apps []*Node) []*Node {
	x.step = &stepMemos{}
	return slices.DeleteFunc(apps, func(a *Node) bool { return !graphOf(x, a.Revision).add(a) })
}

// toolOf returns the tool that acts on an object, or nil.
func toolOf(x *Explorer, m *manifest.Manifest) deployer.Tool {
	kind := manifest.KindOf(m.Object)
	for _, tool := range x.Tools {
		if tool.Kinds().Has(kind) {
			return tool
		}
	}
	return nil
}

// Parallel returns the result of a function for each item.
func Parallel[T, R any](items []T, work func(T) R) []R {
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
