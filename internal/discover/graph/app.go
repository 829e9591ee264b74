package graph

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/discover/files"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/render/kustomize"
)

// An App is something that is deployed as a whole, at one revision. It does not change once it is declared.
type App struct {
	deployer.App
	Revision *files.Revision
	Root     RootKind
	// Deployer is the object that declares it, and Host the cluster that this runs in.
	Deployer *manifest.Manifest
	Host     plan.Location
	// Path is its folder or file. A release, and an app whose files are elsewhere, has its parent's.
	Path string
	// Named means that the user gave its path, so it counts even if it is a part of another root.
	Named bool
	// LeftOut names the root that it descends from, if that lies in a deployed folder which does not list it.
	// It is then most likely switched off, and surely so if it is CommentedOut there.
	LeftOut      string
	CommentedOut bool
	// Guess is the remark on the guessed installation that it is, or descends from.
	Guess string
	// Confirm is the setting that would replace the guess, for the installation itself.
	Confirm finding.Fix
	// Label tells apart the configured releases of one chart.
	Label string
	// IsRelease means that its deployer object is of one of its tool's release kinds.
	IsRelease bool

	// Settings is the [deployer.App] as JSON, and Inputs are the files that its sources read.
	Settings string
	Inputs   *files.Inputs
	// Consulted are the files that its tool worked it out from. An edit of one counts only if Settings then differ.
	Consulted []string
	// lookups are the objects that its tool asked for, each as it was deployed, or nil if no known app deployed it.
	lookups  map[manifest.ID]*manifest.Manifest
	composed func() composedNames
}

// A RootKind says why an app exists although no deployer object declares it. It is zero for any other app.
type RootKind int

// The kinds of root.
const (
	// A PlainRoot is a kustomization that nothing includes, or a path that the user names.
	PlainRoot RootKind = iota + 1
	// A LooseFile holds deployer objects and is read by no root.
	LooseFile
	// A ConfiguredRelease is listed in the configuration, and a GuessedRelease is a changed chart that nothing names.
	ConfiguredRelease
	GuessedRelease
	// A GuessedInstallation is a chart of apps that nothing installs, with the values of one cluster or its defaults.
	GuessedInstallation
)

// declare asks a deployer object's tool what it deploys.
func declare(ctx context.Context, x *Explorer, g *Graph, object *manifest.Manifest, parent *Node, host plan.Location) *Node {
	env := &environment{x: x, graph: g, host: host, parent: parent, deployer: object, lookups: map[manifest.ID]*manifest.Manifest{}}
	a := &App{Revision: g.Revision, Deployer: object, Host: host, lookups: env.lookups}
	a.IsRelease = slices.Contains(x.Kinds.Releases, manifest.KindOf(object.Object))
	a.App = toolOf(x, object).App(ctx, object, env)
	a.Remarks = slices.Concat(a.Remarks, sets.List(sets.New(env.remarks...)))
	a.Path = object.Origin.File
	if parent != nil {
		a.Path, a.LeftOut, a.CommentedOut = parent.Path, parent.LeftOut, parent.CommentedOut
		a.Guess = parent.Guess
	}
	if a.Guess != "" {
		if name := absentValues(x, a); name != "" {
			a.Unknown, a.Sources = "with the values that were guessed it names "+name+", which does not exist", nil
		}
	}
	for _, source := range a.Sources {
		if variable := strings.IndexAny(source.Path, "{$"); variable >= 0 {
			a.MayRead = append(a.MayRead, deployer.PathPrefix(source.Path[:variable]))
			a.Unknown = cmp.Or(a.Unknown, "its path holds a variable whose value is unknown")
			a.Sources = nil
		}
	}
	if paths := a.Folders(); len(paths) > 0 {
		a.Path = paths[0]
	}
	if a.Bootstrap && len(a.Folders()) > 0 {
		a.Host = plan.At(a.Path, true)
	}
	return newNode(x, a, parent)
}

// plainSync is how an app with no known deployer is applied.
type plainSync struct{ tools []deployer.Tool }

func (s plainSync) Policy(o *manifest.Object) deployer.Policy {
	var policy deployer.Policy
	for _, tool := range s.tools {
		policy = tool.Annotated(o, policy)
	}
	policy.Apply.DeployerUnknown = true
	return policy
}

// NewRoot returns a path as an app that no deployer names.
func (x *Explorer) NewRoot(ctx context.Context, g *Graph, source deployer.Source, kind RootKind) *Node {
	if g.IsChartFolder(source.Path) && kustomize.Find(g.FS, source.Path) == "" {
		return newGuessedRelease(x, g, source.Path, "")
	}
	a := &App{Revision: g.Revision, Root: kind, Path: source.Path, Host: plan.At(source.Path, false)}
	if kind == LooseFile {
		a.Host = plan.At(path.Dir(source.Path), false)
	}
	for _, tool := range x.Tools {
		inUse := len(g.Index().FilesOf(tool.Kinds().Deployers))+len(g.Other().Index().FilesOf(tool.Kinds().Deployers)) > 0
		if inUse {
			source = tool.Plain(ctx, source, &environment{x: x, graph: g, host: a.Host, lookups: map[manifest.ID]*manifest.Manifest{}})
		}
	}
	source.Kustomize.LoadAnywhere = source.Kustomize.LoadAnywhere && x.Config.LoadRestrictor == ""
	a.App = deployer.App{Sources: []deployer.Source{source}, Sync: plainSync{x.Tools}}
	return newNode(x, a, nil)
}

// FolderSource returns a folder as kubectl reads it with -R.
func FolderSource(dir string) deployer.Source {
	return deployer.Source{Path: dir, Directory: deployer.Directory{Recurse: true}}
}

// newNode ends the declaration of an app. It adds what the configuration says, and works out the settings and the inputs.
func newNode(x *Explorer, a *App, parent *Node) *Node {
	a.Sources = slices.Clone(a.Sources)
	a.Inputs = files.NewInputs()
	for i, source := range a.Sources {
		source.Path = path.Clean("./" + source.Path)
		if !a.Revision.IsChart(source) {
			source = configured(source, x.Config, a.Revision.Shown(a.Path))
		}
		a.Sources[i] = source
		a.Inputs.Merge(a.Revision.InputsOf(source))
		if a.Unknown != "" && files.IsLocal(source) {
			a.Inputs.AddTree(a.Revision, source.Path)
		}
	}
	a.Settings = files.Encode(a.App)
	a.composed = sync.OnceValue(func() composedNames { return composedNamesOf(a) })
	return &Node{App: a, Parent: parent}
}

// configured gives a source the variables that only the cluster has. What the repository says comes
// first, so that an edit to it shows.
func configured(source deployer.Source, settings config.Config, root string) deployer.Source {
	source.Kustomize.LoadAnywhere = source.Kustomize.LoadAnywhere || settings.LoadAnywhere()
	variables := settings.For(root).Variables
	if len(variables) == 0 {
		return source
	}
	substitution := deployer.Substitution{More: true, Guessed: true}
	if source.Substitution != nil {
		substitution = *source.Substitution
	}
	maps.Copy(variables, substitution.Variables)
	substitution.Variables = variables
	source.Substitution = &substitution
	return source
}

// Folders returns the paths in this repository that an app is a root at.
func (a *App) Folders() []string {
	var paths []string
	for _, source := range a.Sources {
		if files.IsLocal(source) && !a.IsRelease {
			paths = append(paths, path.Clean("./"+source.Path))
		}
	}
	return paths
}

// RendersChart reports whether one of its sources is known to be a chart.
func (a *App) RendersChart() bool { return slices.ContainsFunc(a.Sources, a.Revision.IsChart) }

func (a *App) generates() bool {
	return slices.ContainsFunc(a.Sources, func(source deployer.Source) bool { return source.Format == deployer.FormatGenerated })
}

// Location returns the one that it deploys to.
func (a *App) Location() plan.Location { return a.Host.To(a.Cluster) }

// Name is the same for one deployer object or root at two revisions, wherever it points and whoever deploys it.
func (a *App) Name() string {
	if a.Deployer == nil {
		return fmt.Sprint(a.Path, " ", a.Label)
	}
	return fmt.Sprint(a.Deployer.ID().Group, " ", a.Deployer.ID())
}

// Identity adds the cluster to the name.
func (a *App) Identity() string { return fmt.Sprint(a.Host.Entry, " ", a.Host.Remote, " ", a.Name()) }

// Key tells apart the apps of one revision. It leaves the settings out, so an app that deploys itself is found once.
func (a *App) Key() string { return fmt.Sprint(a.Identity(), " ", a.Folders(), " ", a.Cluster) }

// policy returns what an app's deployer does with one of its objects.
func (a *App) policy(m *manifest.Manifest) deployer.Policy {
	if a.Sync == nil {
		return deployer.Policy{}
	}
	return a.Sync.Policy(m.Object)
}
