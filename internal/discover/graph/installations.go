package graph

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/discover/files"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/internal/source/tree"
	"github.com/org/diffbot/render/helm"
)

const guessRemark = "Nothing in the repository installs the chart %s, so it was rendered with %s. %s"

// clusterValues matches the name of a values file that by custom is for one cluster.
var clusterValues = regexp.MustCompile(`^values-(\w[\w.-]*)\.ya?ml$`)

// ChartsOfApps returns the folders of the charts that produce apps, and that no app reads on either side.
func ChartsOfApps(x *Explorer) []string {
	read := inputsOfAll(x, allNodes(x))
	dirs := sets.List(sets.New(slices.Concat(x.Base.Charts(), x.Head.Charts())...))
	return slices.DeleteFunc(dirs, func(dir string) bool {
		declares := func(g *Graph) bool { return isInstallable(g, dir) && isChartOfApps(x, g, dir) }
		return read.Trees[dir] || x.Config.Excludes(dir) || !slices.ContainsFunc(x.Graphs(), declares)
	})
}

// GuessInstallations adds the installations of each chart of apps that nothing installs, and follows their apps.
func GuessInstallations(ctx context.Context, x *Explorer) {
	for _, g := range x.Graphs() {
		// The search for roots goes on, and ends with what is found here.
		before, count := g.explored, len(g.Nodes)
		g.explored = nil
		defer func() { g.explored = slices.Concat(before, g.Nodes[count:]) }()
	}
	tried := sets.New[string]()
	for ctx.Err() == nil {
		// One chart may install another, which then needs no guess.
		next := outermostCharts(x, slices.DeleteFunc(ChartsOfApps(x), tried.Has))
		if len(next) == 0 {
			return
		}
		tried.Insert(next...)
		var apps []*Node
		for _, dir := range next {
			apps = append(apps, installations(x, dir)...)
		}
		x.Descend(ctx, apps)
	}
}

// outermostCharts returns the charts whose path stands in none of the others, or all if they name each other.
func outermostCharts(x *Explorer, dirs []string) []string {
	outer := slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool {
		names := func(file string) bool { return files.HasWord(x.Head.Summary(file).Text, dir) }
		return slices.ContainsFunc(dirs, func(other string) bool {
			return other != dir && slices.ContainsFunc(files.Below(x.Head.FS, other), names)
		})
	})
	if len(outer) == 0 {
		return dirs
	}
	return outer
}

// installations returns one on each side for each cluster's values file, or with the defaults if neither side has such a file.
func installations(x *Explorer, dir string) []*Node {
	var perCluster, withDefaults []*Node
	for _, g := range x.Graphs() {
		if !g.IsChartFolder(dir) {
			continue
		}
		withDefaults = append(withDefaults, newInstallation(x, g, dir, "", ""))
		for _, file := range files.Below(g.FS, dir) {
			if match := clusterValues.FindStringSubmatch(path.Base(file)); match != nil && path.Dir(file) == dir {
				perCluster = append(perCluster, newInstallation(x, g, dir, match[0], match[1]))
			}
		}
	}
	if len(perCluster) == 0 {
		return withDefaults
	}
	return perCluster
}

func newInstallation(x *Explorer, g *Graph, dir, valuesFile, cluster string) *Node {
	source := guessedSource(dir)
	a := &App{Revision: g.Revision, Root: GuessedInstallation, Path: dir, Host: plan.At(dir, false), Label: path.Base(dir)}
	entry := config.Release{Chart: dir}
	if valuesFile != "" {
		source.Chart.Values = []deployer.Values{{File: path.Join(dir, valuesFile)}}
		a.Host = plan.At("clusters/"+cluster, true)
		a.Label += " in " + cluster
		entry.ValueFiles, entry.Cluster = []string{valuesFile}, cluster
	}
	a.Confirm = config.Suggest(finding.GuessRelease, entry)
	a.Guess = fmt.Sprintf(guessRemark, dir, cmp.Or(valuesFile, "its default values"), a.Confirm.Sentence())
	a.App = deployer.App{Sources: []deployer.Source{source}, Namespace: "default", Sync: helm.Sync{Guessed: true}}
	return newNode(x, a, nil)
}

// absentValues returns a values file that an app gives to a chart of apps, and that neither side has, or "".
// Below a guessed installation, its name most likely comes from a value that is given outside the repository.
func absentValues(x *Explorer, a *App) string {
	for _, source := range a.Sources {
		if source.Chart == nil || !files.IsLocal(source) || !TemplatesDeclare(x, a.Revision, path.Clean("./"+source.Path)) {
			continue
		}
		for _, values := range source.Chart.Values {
			isRequired := values.File != "" && !values.Optional && !values.IsGlob()
			isHere := values.From == nil && !strings.Contains(values.File, "://")
			name := path.Join(".", values.File)
			if isRequired && isHere && !tree.Exists(x.Base.FS, name) && !tree.Exists(x.Head.FS, name) {
				return name
			}
		}
	}
	return ""
}

// ReadsChange reports whether an app could read anything different on the two sides. The values files that lie in its
// chart for other clusters do not count, unless the chart opens its own files.
func ReadsChange(base, head *Node) bool {
	change := head.Revision.Change
	if !change.Differ(base.Inputs, head.Inputs) {
		return false
	}
	if head.IsRelease || head.Root == GuessedRelease {
		return true
	}
	return change.Without(func(name string) bool {
		return isOtherValues(base, name) && isOtherValues(head, name)
	}).Differ(base.Inputs, head.Inputs)
}

func isOtherValues(a *Node, name string) bool {
	r, dir := a.Revision, path.Dir(name)
	if len(a.Sources) != 1 || a.Sources[0].Path != dir || !clusterValues.MatchString(path.Base(name)) {
		return false
	}
	if a.Unknown != "" || a.Inputs.Files[name] || !r.IsChart(a.Sources[0]) || strings.Contains(a.Settings, ".Files") {
		return false
	}
	for folder := range a.Inputs.Trees {
		if r.OpensFiles(folder) {
			return false
		}
	}
	return true
}
