package graph

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/discover/files"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/internal/source/fetch"
	"github.com/org/diffbot/internal/source/tree"
	"github.com/org/diffbot/render/helm"
)

// publishedReleases returns the configured releases whose charts come from a chart repository.
func publishedReleases(x *Explorer, g *Graph) []*Node {
	var apps []*Node
	for _, release := range withOwnVersions(x, g) {
		hasValues := func(r *files.Revision) bool {
			return slices.ContainsFunc(release.ValueFiles, func(file string) bool { return tree.Exists(r.FS, path.Clean(file)) })
		}
		// One configuration serves both sides, so only its values files show that a release is new.
		isNotYet := !g.IsHead() && !hasValues(g.Revision) && hasValues(g.Other())
		if release.Repository != "" && !isNotYet {
			apps = append(apps, newNode(x, publishedRelease(g.Revision, release), nil))
		}
	}
	return apps
}

// withOwnVersions returns the configured releases, each with the version that a revision's own file gives it.
// Nothing else is taken from that file, by which a pull request could hide its changes.
func withOwnVersions(x *Explorer, g *Graph) []config.Release {
	if !slices.ContainsFunc(slices.Collect(maps.Keys(x.Change.Paths)), config.IsFile) {
		return x.Config.Releases
	}
	// A file that is not valid is reported where the configuration is read.
	own, _ := config.Load(g.FS)
	releases := slices.Clone(x.Config.Releases)
	for i, release := range releases {
		alike := slices.DeleteFunc(slices.Clone(own.Releases), func(other config.Release) bool { return !sameRelease(release, other) })
		if len(alike) > 0 {
			// Entries for several environments may differ only in their values files.
			sameValues := slices.IndexFunc(alike, func(other config.Release) bool { return slices.Equal(release.ValueFiles, other.ValueFiles) })
			releases[i].Version = alike[max(sameValues, 0)].Version
		}
	}
	return releases
}

func sameRelease(a, b config.Release) bool {
	samePlace := a.Name == b.Name && a.Namespace == b.Namespace && a.Cluster == b.Cluster
	return samePlace && a.Repository == b.Repository && a.Chart == b.Chart
}

// publishedRelease has no folder, so it stands at its last values file.
func publishedRelease(r *files.Revision, release config.Release) *App {
	chart := &deployer.Chart{Release: cmp.Or(release.Name, release.Chart), Namespace: cmp.Or(release.Namespace, "default"), Installed: true}
	a := &App{Revision: r, Root: ConfiguredRelease, Path: config.FileName, Label: "release " + chart.Namespace + "/" + chart.Release}
	for _, file := range release.ValueFiles {
		a.Path = path.Clean(file)
		chart.Values = append(chart.Values, deployer.Values{File: a.Path, From: &fetch.Ref{}})
	}
	a.Host = plan.At(a.Path, false)
	if release.Cluster != "" {
		a.Host = plan.At("clusters/"+release.Cluster, true)
		a.Label += " in " + release.Cluster
	}
	from := fetch.Ref{Kind: fetch.HelmRepository, URL: release.Repository, Chart: release.Chart, Version: release.Version}
	a.App = deployer.App{
		Sources:   []deployer.Source{{From: from, Format: deployer.FormatChart, Chart: chart}},
		Namespace: chart.Namespace,
		Sync:      helm.Sync{},
	}
	return a
}
