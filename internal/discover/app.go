package discover

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/render/kustomize"
)

// An app is something that is deployed as a whole, at one revision, with the way in which it was found.
type app struct {
	deployer.App
	graph *graph
	start start
	// deployer is the object that declares it, and parent the app that deploys that object.
	deployer *manifest.Manifest
	parent   *app
	// host is the cluster that its deployer runs in.
	host plan.Location
	// path is its folder or file. A release, and an app whose files are elsewhere, has its parent's.
	path string
	// named means that the user gave its path, so it counts even if it is a part of another root.
	named bool
	// leftOut names the start that it descends from, if that lies in a deployed folder which does not list it.
	// It is then most likely switched off, and surely so if it is commentedOut there.
	leftOut      string
	commentedOut bool
	// label tells apart the configured releases of one chart.
	label string

	// settings is the App as JSON, and inputs is what its sources read.
	settings string
	inputs   *inputs
	// notFound are the objects that its deployer object names and that no known app deploys.
	notFound []manifest.ID
	// objects is set once the app has been built and the deployer objects in it have been followed.
	objects *objects
}

// A start says why an app exists although no deployer object declares it. It is zero for any other app.
type start int

const (
	// A plainRoot is a kustomization that nothing includes, or a path that the user names.
	plainRoot start = iota + 1
	// A looseFile holds deployer objects and is read by no root.
	looseFile
	// A configuredRelease is listed in the configuration, and a guessedRelease is a changed chart that nothing names.
	configuredRelease
	guessedRelease
)

// kinds are those of all tools.
type kinds struct {
	deployers, releases, settings, all []schema.GroupKind
	tools                              map[schema.GroupKind]deployer.Tool
}

func newKinds(tools []deployer.Tool) *kinds {
	k := &kinds{tools: map[schema.GroupKind]deployer.Tool{}}
	for _, tool := range tools {
		own := tool.Kinds()
		k.deployers = append(k.deployers, own.Deployers...)
		k.releases = append(k.releases, own.Releases...)
		k.settings = append(k.settings, own.Settings...)
		for _, kind := range slices.Concat(own.Deployers, own.Releases) {
			k.tools[kind] = tool
		}
	}
	k.all = slices.Concat(k.deployers, k.releases, k.settings)
	return k
}

// declare asks a deployer object's tool what it deploys.
func declare(ctx context.Context, g *graph, deployer *manifest.Manifest, parent *app, host plan.Location) *app {
	env := &environment{graph: g, host: host, parent: parent, deployer: deployer}
	a := &app{graph: g, deployer: deployer, parent: parent, host: host}
	a.App = g.kinds.tools[manifest.KindOf(deployer.Object)].App(ctx, deployer, env)
	a.notFound = env.notFound
	a.Remarks = slices.Concat(a.Remarks, without(env.remarks, nil))
	a.path = deployer.Origin.File
	if parent != nil {
		a.path, a.leftOut, a.commentedOut = parent.path, parent.leftOut, parent.commentedOut
	}
	for _, source := range a.Sources {
		if variable := strings.IndexAny(source.Path, "{$"); variable >= 0 {
			a.MayRead = append(a.MayRead, strings.TrimLeft(source.Path[:variable], "./"))
			a.Unknown = cmp.Or(a.Unknown, "its path holds a variable whose value is unknown")
			a.Sources = nil
		}
	}
	if paths := a.folders(); len(paths) > 0 {
		a.path = paths[0]
	}
	if a.Bootstrap && len(a.folders()) > 0 {
		a.host = plan.At(a.path, true)
	}
	return a.finish()
}

// plainSync is how an app with no known deployer is applied.
type plainSync struct{ tools []deployer.Tool }

func (s plainSync) Policy(o *manifest.Object) deployer.Policy {
	var policy deployer.Policy
	for _, tool := range s.tools {
		policy = tool.Annotated(o, policy)
	}
	return policy
}

// newPlain returns a path as an app that no deployer names.
func newPlain(ctx context.Context, g *graph, source deployer.Source, how start) *app {
	if g.isChartFolder(source.Path) && kustomize.Find(g.fsys, source.Path) == "" {
		return newGuessedRelease(g, source.Path)
	}
	a := &app{graph: g, start: how, path: source.Path, host: plan.At(source.Path, false)}
	if how == looseFile {
		a.host = plan.At(path.Dir(source.Path), false)
	}
	for _, tool := range g.Tools {
		inUse := len(g.index().filesOf(tool.Kinds().Deployers))+len(g.other.index().filesOf(tool.Kinds().Deployers)) > 0
		if inUse {
			source = tool.Plain(ctx, source, &environment{graph: g, host: a.host})
		}
	}
	source.Kustomize.LoadAnywhere = source.Kustomize.LoadAnywhere && g.Config.LoadRestrictor == ""
	a.App = deployer.App{Sources: []deployer.Source{source}, Sync: plainSync{g.Tools}}
	return a.finish()
}

func folderSource(dir string) deployer.Source {
	return deployer.Source{Path: dir, Directory: deployer.Directory{Recurse: true}}
}

// finish adds what the configuration says, and works out the settings and the inputs.
func (a *app) finish() *app {
	a.Sources = slices.Clone(a.Sources)
	a.inputs = newInputs()
	for i, source := range a.Sources {
		source.Path = path.Clean("./" + source.Path)
		if !a.graph.isChart(source) {
			source = configured(source, a.graph.Config, a.graph.shown(a.path))
		}
		a.Sources[i] = source
		a.inputs.merge(a.graph.inputsOf(source))
		if a.Unknown != "" && isLocal(source) {
			a.inputs.addTree(a.graph.revision, source.Path)
		}
	}
	a.settings = encode(a.App)
	return a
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

// folders returns the paths in this repository that an app is a root at.
func (a *app) folders() []string {
	var paths []string
	for _, source := range a.Sources {
		if isLocal(source) && !a.isRelease() {
			paths = append(paths, path.Clean("./"+source.Path))
		}
	}
	return paths
}

func (a *app) isRelease() bool {
	return a.deployer != nil && slices.Contains(a.graph.kinds.releases, manifest.KindOf(a.deployer.Object))
}

func (a *app) rendersChart() bool { return slices.ContainsFunc(a.Sources, a.graph.isChart) }

func (a *app) generates() bool {
	return slices.ContainsFunc(a.Sources, func(source deployer.Source) bool { return source.Format == deployer.FormatGenerated })
}

// cluster returns the one that it deploys to.
func (a *app) cluster() plan.Location { return a.host.To(a.Cluster) }

// name is the same for one deployer object or start at two revisions, wherever it points and whoever deploys it.
func (a *app) name() string {
	if a.deployer == nil {
		return fmt.Sprint(a.path, " ", a.label)
	}
	return fmt.Sprint(a.deployer.ID().Group, " ", a.deployer.ID())
}

// identity adds the cluster to the name.
func (a *app) identity() string { return fmt.Sprint(a.host.Entry, " ", a.host.Remote, " ", a.name()) }

// key tells apart the apps of one revision. It leaves the settings out, so an app that deploys itself is found once.
func (a *app) key() string { return fmt.Sprint(a.identity(), " ", a.folders(), " ", a.Cluster) }

// ancestors returns the apps that lead to this one, the nearest first.
func (a *app) ancestors() []*app {
	var above []*app
	for at := a.parent; at != nil && at != a && !slices.Contains(above, at); at = at.parent {
		above = append(above, at)
	}
	return above
}

// policy returns what an app's deployer does with one of its objects.
func (a *app) policy(m *manifest.Manifest) deployer.Policy {
	if a.Sync == nil {
		return deployer.Policy{}
	}
	return a.Sync.Policy(m.Object)
}
