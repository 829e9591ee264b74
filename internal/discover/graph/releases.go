package graph

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/discover/files"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/render/helm"
)

// configuredReleases returns the charts that something outside the repository installs.
func configuredReleases(x *Explorer, g *Graph) []*Node {
	apps := publishedReleases(x, g)
	for _, release := range x.Config.Releases {
		if release.Repository != "" {
			continue
		}
		dir := path.Clean(release.Chart)
		chart := &deployer.Chart{Release: release.Name, Namespace: release.Namespace, Installed: true}
		for _, file := range release.ValueFiles {
			chart.Values = append(chart.Values, deployer.Values{File: path.Join(dir, file)})
		}
		a := &App{Revision: g.Revision, Root: ConfiguredRelease, Path: dir, Host: plan.At(dir, false)}
		a.Label = cmp.Or(release.Name, path.Base(dir))
		if release.Cluster != "" {
			a.Host = plan.At("clusters/"+release.Cluster, true)
			a.Label += " in " + release.Cluster
		} else if len(release.ValueFiles) > 0 {
			a.Host = plan.At(path.Join(dir, release.ValueFiles[len(release.ValueFiles)-1]), false)
			a.Label += " with " + path.Base(a.Host.Entry)
		}
		a.App = deployer.App{
			Sources:   []deployer.Source{{Path: dir, Format: deployer.FormatChart, Chart: chart}},
			Namespace: cmp.Or(release.Namespace, "default"),
			Sync:      helm.Sync{},
		}
		apps = append(apps, newNode(x, a, nil))
	}
	return apps
}

// chartMayDeclare reports whether an app's charts may produce deployer objects: their templates say so, or
// their values name this repository, as those of a published app-of-apps chart do.
func chartMayDeclare(x *Explorer, a *Node) bool {
	g := graphOf(x, a.Revision)
	for dir := range a.Inputs.Trees {
		if isChartOfApps(x, g, dir) {
			return true
		}
	}
	namesRepository := func(text []byte) bool {
		text = bytes.ToLower(text)
		return bytes.Contains(text, []byte("repourl")) &&
			slices.ContainsFunc(g.urls, func(url string) bool { return bytes.Contains(text, []byte(lastSegments(url, 2))) })
	}
	for _, source := range a.Sources {
		if !g.IsChart(source) {
			continue
		}
		paths := append(slices.Collect(maps.Keys(g.InputsOf(source).Files)), path.Join(source.Path, "values.yaml"))
		inFile := func(name string) bool { return namesRepository(g.Summary(name).Text) }
		if namesRepository([]byte(files.Encode(source))) || slices.ContainsFunc(paths, inFile) {
			return true
		}
	}
	return false
}

// TemplatesDeclare reports whether the templates of a chart have a deployer object.
func TemplatesDeclare(x *Explorer, r *files.Revision, dir string) bool {
	return x.declaring.Value(chartAt{r, dir}, func() bool {
		return slices.ContainsFunc(files.Below(r.FS, dir), func(name string) bool {
			return r.IsTemplate(name) && slices.ContainsFunc(x.Kinds.Deployers, func(kind schema.GroupKind) bool {
				text := r.Summary(name).Text
				return bytes.Contains(text, []byte(kind.Group+"/v")) && files.HasWord(text, "kind: "+kind.Kind)
			})
		})
	})
}

// isChartOfApps reports whether a chart declares apps, in its templates or through a dependency.
func isChartOfApps(x *Explorer, g *Graph, dir string) bool {
	return TemplatesDeclare(x, g.Revision, dir) || valuesDeclare(g, dir)
}

// valuesDeclare reports whether a chart has a dependency, such as argocd-apps, and default values that point
// an app or a generator to this repository.
func valuesDeclare(g *Graph, dir string) bool {
	name := path.Join(dir, "values.yaml")
	if !bytes.Contains(g.Summary(name).Text, []byte("repoURL")) {
		return false
	}
	chart, _ := files.ParseValues(g.Revision, path.Join(dir, files.ChartFile))
	values, _ := files.ParseValues(g.Revision, name)
	return len(manifest.Maps(chart, "dependencies")) > 0 && holdsOwnSource(g, values)
}

func holdsOwnSource(g *Graph, value any) bool {
	holds := func(item any) bool { return holdsOwnSource(g, item) }
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, holds)
	case map[string]any:
		url := manifest.String(value, "repoURL")
		namesPaths := value["path"] != nil || value["directories"] != nil || value["files"] != nil
		if url != "" && namesPaths && slices.Contains([]ownership{own, namesake}, ownershipOf(url, g.urls)) {
			return true
		}
		return slices.ContainsFunc(slices.Collect(maps.Values(value)), holds)
	}
	return false
}

type chartAt struct {
	revision *files.Revision
	dir      string
}

// ReleaseOf returns the chart of an app that Helm is known to install, or nil. The app may be nil.
func ReleaseOf(a *Node) *deployer.Chart {
	if a == nil || len(a.Sources) != 1 || a.Sources[0].Chart == nil || !a.Sources[0].Chart.Installed {
		return nil
	}
	return a.Sources[0].Chart
}

// AsDeployed returns an app whose release, if it is one, has been upgraded before.
func AsDeployed(a *Node) *Node {
	if ReleaseOf(a) == nil {
		return a
	}
	return WithRelease(a, ReleaseOf(a).Upgraded(deployer.DeployedRevision))
}

// Upgrades reports whether the change gives a release another chart or other values.
func Upgrades(base, head *Node) bool {
	was, now := base.Sources[0], head.Sources[0]
	return files.Encode(was) != files.Encode(now) || head.Revision.Change.Differs(now)
}

// buildShared builds an app for its objects. A release that the base has is rendered as the upgrade that its target
// will ask for too. An install is rendered as well only if it may have other objects.
func buildShared(ctx context.Context, x *Explorer, a *Node) Output {
	other := counterpart(x, a)
	isNew := a.Revision.IsHead() && ReleaseOf(other) == nil
	if ReleaseOf(a) == nil || isNew || x.HeadOnly {
		return x.Build(ctx, a)
	}
	revision := deployer.DeployedRevision
	if a.Revision.IsHead() && Upgrades(other, a) {
		revision++
	}
	upgraded := x.Build(ctx, WithRelease(a, ReleaseOf(a).Upgraded(revision)))
	if upgraded.Complete() && upgraded.Chart != nil && !upgraded.Chart.AsksIfInstall {
		return upgraded
	}
	return x.Build(ctx, a)
}

// WithRelease returns an app whose one source is rendered as another release.
func WithRelease(a *Node, chart *deployer.Chart) *Node {
	return a.With(func(edited *App) {
		edited.Sources = slices.Clone(a.Sources)
		edited.Sources[0].Chart = chart
	})
}
