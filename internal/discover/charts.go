package discover

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/internal/source/tree"
	"github.com/org/diffbot/render/helm"
	"github.com/org/diffbot/render/kustomize"
)

const chartFile = "Chart.yaml"

func (r *revision) isChartFolder(dir string) bool {
	_, _, err := tree.Resolve(r.fsys, path.Join(dir, chartFile), nil)
	return err == nil
}

// chartOf returns the innermost chart that a file lies in, and its path from there.
func (r *revision) chartOf(name string) (dir, inside string, found bool) {
	if len(r.charts()) == 0 {
		return "", "", false
	}
	for _, dir := range slices.Backward(kustomize.Parents(name)) {
		if _, found := slices.BinarySearch(r.charts(), dir); found {
			return dir, strings.TrimPrefix(name, dir+"/"), true
		}
	}
	return "", "", false
}

func (r *revision) isTemplate(name string) bool {
	_, inside, _ := r.chartOf(name)
	return strings.HasPrefix(inside, "templates/")
}

func isJsonnet(name string) bool {
	return path.Ext(name) == ".jsonnet" || path.Ext(name) == ".libsonnet"
}

// configuredReleases returns the charts that something outside the repository installs.
func configuredReleases(g *graph) []*app {
	var apps []*app
	for _, release := range g.Config.Releases {
		dir := path.Clean(release.Chart)
		chart := &deployer.Chart{Release: release.Name, Namespace: release.Namespace, Installed: true}
		for _, file := range release.ValueFiles {
			chart.Values = append(chart.Values, deployer.Values{File: path.Join(dir, file)})
		}
		a := &app{graph: g, start: configuredRelease, path: dir, host: plan.At(dir, false)}
		a.label = cmp.Or(release.Name, path.Base(dir))
		if release.Cluster != "" {
			a.host = plan.At("clusters/"+release.Cluster, true)
			a.label += " in " + release.Cluster
		} else if len(release.ValueFiles) > 0 {
			a.host = plan.At(path.Join(dir, release.ValueFiles[len(release.ValueFiles)-1]), false)
			a.label += " with " + path.Base(a.host.Entry)
		}
		a.App = deployer.App{
			Sources:   []deployer.Source{{Path: dir, Format: deployer.FormatChart, Chart: chart}},
			Namespace: cmp.Or(release.Namespace, "default"),
			Sync:      helm.Sync{},
		}
		apps = append(apps, a.finish())
	}
	return apps
}

// isHandedOver reports whether a configured release only starts an app that goes on to deploy the same chart,
// with the same values files, and so itself.
func isHandedOver(release *app) bool {
	if release == nil || release.start != configuredRelease || release.objects == nil {
		return false
	}
	isSameChart := func(source deployer.Source) bool {
		return isLocal(source) && source.Path == release.path && readsAll(source.Chart, release.Sources[0].Chart.Values)
	}
	return slices.ContainsFunc(release.graph.apps, func(a *app) bool {
		return a.deployer != nil && a.cluster() == release.cluster() &&
			release.objects.find(a.deployer.ID()) != nil && slices.ContainsFunc(a.Sources, isSameChart)
	})
}

func readsAll(chart *deployer.Chart, files []deployer.Values) bool {
	return !slices.ContainsFunc(files, func(wanted deployer.Values) bool {
		return chart == nil || !slices.ContainsFunc(chart.Values, func(v deployer.Values) bool { return v.File == wanted.File })
	})
}

func guessedSource(dir string) deployer.Source {
	return deployer.Source{Path: dir, Format: deployer.FormatChart, Chart: &deployer.Chart{Guessed: true}}
}

func newGuessedRelease(g *graph, dir string) *app {
	a := &app{graph: g, start: guessedRelease, path: dir, host: plan.Location{Entry: dir, Bootstrapped: true}}
	a.App = deployer.App{Sources: []deployer.Source{guessedSource(dir)}, Sync: helm.Sync{Guessed: true}}
	return a.finish()
}

// idleTemplates returns the edited templates of a local chart that give no object on either side.
func idleTemplates(a *app, base, head output) []string {
	if !base.complete() || !head.complete() || base.chart == nil || head.chart == nil {
		return nil
	}
	rendered := map[string]bool{}
	for _, m := range slices.Concat(base.manifests, head.manifests) {
		rendered[m.Origin.File] = true
	}
	templates := path.Join(a.path, "templates")
	return slices.DeleteFunc(slices.Sorted(maps.Keys(a.graph.changes.files)), func(name string) bool {
		givesObjects := isYAML(name) && !strings.HasPrefix(path.Base(name), "_")
		return !tree.Within(name, templates) || !givesObjects || rendered[name]
	})
}

// changedCharts returns the folders of the charts that the change reaches, on either side.
func changedCharts(r *revision) []string {
	dirs := slices.Concat(r.charts(), r.other.charts())
	slices.Sort(dirs)
	return slices.DeleteFunc(slices.Compact(dirs), func(dir string) bool { return !r.differs(guessedSource(dir)) })
}

var libraryType = regexp.MustCompile(`(?m)^type:\s*["']?library\b`)

// guessedReleases returns a release with default values for each changed chart that no app reads.
func guessedReleases(graphs []*graph, charts []string) []*app {
	read := inputsOfAll(slices.Concat(graphs[0].apps, graphs[1].apps))
	var apps []*app
	for _, dir := range charts {
		for _, g := range graphs {
			_, inside, _ := g.chartOf(dir)
			partOfAnother := strings.HasPrefix(inside, "charts/") || libraryType.Match(g.summary(path.Join(dir, chartFile)).text)
			if g.isChartFolder(dir) && !partOfAnother && !read.trees[dir] {
				apps = append(apps, newGuessedRelease(g, dir))
			}
		}
	}
	return apps
}

// chartMayDeclare reports whether an app's charts may produce deployer objects: their templates say so, or
// their values name this repository, as those of a published app-of-apps chart do.
func chartMayDeclare(a *app) bool {
	g := a.graph
	for dir := range a.inputs.trees {
		if templatesDeclare(g, dir) {
			return true
		}
	}
	namesRepository := func(text []byte) bool {
		text = bytes.ToLower(text)
		return bytes.Contains(text, []byte("repourl")) &&
			slices.ContainsFunc(g.urls, func(url string) bool { return bytes.Contains(text, []byte(lastSegments(url, 2))) })
	}
	for _, source := range a.Sources {
		if !g.isChart(source) {
			continue
		}
		files := []string{path.Join(source.Path, "values.yaml")}
		for name := range g.inputsOf(source).files {
			files = append(files, name)
		}
		if namesRepository([]byte(encode(source))) || slices.ContainsFunc(files, func(name string) bool { return namesRepository(g.summary(name).text) }) {
			return true
		}
	}
	return false
}

func templatesDeclare(g *graph, dir string) bool {
	declares, _ := g.declaring.Get(dir, func() (bool, error) {
		return slices.ContainsFunc(filesBelow(g.fsys, dir), func(name string) bool {
			return g.isTemplate(name) && slices.ContainsFunc(g.kinds.deployers, func(kind schema.GroupKind) bool {
				text := g.summary(name).text
				return bytes.Contains(text, []byte(kind.Group+"/v")) && hasWord(text, "kind: "+kind.Kind)
			})
		}), nil
	})
	return declares
}
