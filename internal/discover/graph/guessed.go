package graph

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/discover/files"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/internal/source/tree"
	"github.com/org/diffbot/render/helm"
)

var (
	libraryType = regexp.MustCompile(`(?m)^type:\s*["']?library\b`)
	// stageValues tells a chart that is deployed from one that is published with examples.
	stageValues = regexp.MustCompile(`(^|/)values-([^/]*[-._])?(dev|development|stage|staging|preprod|prod|production)[-._][^/]*$`)
)

func guessedSource(dir string) deployer.Source {
	return deployer.Source{Path: dir, Format: deployer.FormatChart, Chart: &deployer.Chart{Guessed: true}}
}

// newGuessedRelease returns a chart with a values file, or with its defaults if that is "".
func newGuessedRelease(x *Explorer, g *Graph, dir, valuesFile string) *Node {
	source := guessedSource(dir)
	a := &App{Revision: g.Revision, Root: GuessedRelease, Path: dir, Host: plan.Location{Entry: dir, Bootstrapped: true}}
	if valuesFile != "" {
		source.Chart.Values = []deployer.Values{{File: valuesFile}}
		a.Host.Entry, a.Label = valuesFile, path.Base(valuesFile)
	}
	a.App = deployer.App{Sources: []deployer.Source{source}, Sync: helm.Sync{Guessed: true}}
	return newNode(x, a, nil)
}

// GuessedValues returns the values file of a guessed release, or "" for any other app and for one with its defaults.
func GuessedValues(a *Node) string {
	if a.Root != GuessedRelease || len(a.Sources[0].Chart.Values) == 0 {
		return ""
	}
	return a.Sources[0].Chart.Values[0].File
}

// ChangedCharts returns the folders of the charts that the change reaches, on either side or through an environment's values.
func ChangedCharts(change *files.Change) []string {
	valuesFolders := sets.New[string]()
	for name := range change.Paths {
		if clusterValues.MatchString(path.Base(name)) {
			valuesFolders.Insert(path.Dir(name))
		}
	}
	dirs := slices.Concat(change.Base.Charts(), change.Head.Charts())
	return slices.DeleteFunc(sets.List(sets.New(dirs...)), func(dir string) bool {
		hasChangedValues := valuesFolders.Has(path.Dir(dir)) && isOnlyChart(change.Head, dir)
		return !hasChangedValues && !change.Differs(guessedSource(dir))
	})
}

// isOnlyChart reports whether the folder above a chart is no chart, and holds no other.
func isOnlyChart(r *files.Revision, dir string) bool {
	above := path.Dir(dir)
	return !slices.ContainsFunc(r.Charts(), func(other string) bool { return other != dir && path.Dir(other) == above }) &&
		!r.IsChartFolder(above)
}

// environmentValues returns the values-NAME.yaml files in a chart's folder or beside it, if one is named after a stage.
func environmentValues(r *files.Revision, dir string) []string {
	if !r.IsChartFolder(dir) {
		return nil
	}
	folders := []string{dir}
	if isOnlyChart(r, dir) {
		folders = append(folders, path.Dir(dir))
	}
	found := slices.DeleteFunc(slices.Clone(r.Files()), func(name string) bool {
		return !slices.Contains(folders, path.Dir(name)) || !clusterValues.MatchString(path.Base(name))
	})
	if !slices.ContainsFunc(found, stageValues.MatchString) {
		return nil
	}
	return found
}

// isInstallable reports whether a folder is a chart, and no library or subchart.
func isInstallable(g *Graph, dir string) bool {
	_, inside, _ := g.ChartOf(dir)
	partOfAnother := strings.HasPrefix(inside, "charts/") || libraryType.Match(g.Summary(path.Join(dir, files.ChartFile)).Text)
	return g.IsChartFolder(dir) && !partOfAnother
}

// GuessedReleases returns, for each changed chart that no app reads, a release for each environment or one with its defaults.
func GuessedReleases(x *Explorer, charts []string) []*Node {
	read := inputsOfAll(x, allNodes(x))
	taken := sets.New(slices.Collect(maps.Keys(read.Files))...)
	for _, a := range allNodes(x) {
		taken.Insert(a.Consulted...)
	}
	var apps []*Node
	for _, dir := range charts {
		if read.Trees[dir] {
			continue
		}
		// Only the head's count, since the removal of a file does not show that anything is uninstalled.
		values := slices.DeleteFunc(environmentValues(x.Head.Revision, dir), taken.Has)
		inBase := func(name string) bool { return tree.Exists(x.Base.FS, name) }
		needsDefaults := len(values) == 0 || x.Base.IsChartFolder(dir) && !slices.ContainsFunc(values, inBase)
		if needsDefaults {
			values = append(values, "")
		}
		for _, g := range x.Graphs() {
			for _, name := range values {
				if isInstallable(g, dir) && (name == "" || tree.Exists(g.FS, name)) {
					apps = append(apps, newGuessedRelease(x, g, dir, name))
				}
			}
		}
	}
	return apps
}
