package discover

import (
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/discover/files"
	"github.com/org/diffbot/internal/discover/graph"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/source/fetch"
)

// This file makes the entries that warnings and gaps suggest.

func foldersFix(dirs []string) finding.Fix {
	var entries []config.Target
	for _, dir := range dirs {
		entries = append(entries, config.Target{Path: config.Literal(dir)})
	}
	return config.Suggest(finding.ListFolders, entries...)
}

func variablesFix(root string, names []string) finding.Fix {
	entry := config.Target{Path: config.Literal(root), Variables: map[string]string{}}
	for _, name := range names {
		entry.Variables[name] = config.Example
	}
	return config.Suggest(finding.ListVariables, entry)
}

// withVersionFixes gives each chart that needs another Kubernetes an entry with the nearest version that it takes.
func withVersionFixes(root string, warnings []finding.Warning) []finding.Warning {
	for i, w := range warnings {
		if w.Code != finding.KubeVersion.Code {
			continue
		}
		needed, rangeErr := semver.NewConstraint(w.Subject)
		assumed, versionErr := semver.NewVersion(w.Cause)
		if rangeErr != nil || versionErr != nil {
			continue
		}
		minor := assumed.Minor()
		for older := minor; older > 0; older-- {
			if needed.Check(semver.New(1, older, 0, "", "")) {
				minor = older
				break
			}
		}
		entry := config.Target{Path: config.Literal(root), KubeVersion: fmt.Sprint("1.", minor)}
		warnings[i] = w.With(config.Suggest(finding.ListVersion, entry))
	}
	return warnings
}

// chartFix is for a chart of the repository that is installed with some of its own files, each on its own, or with none.
func chartFix(dir string, valueFiles ...string) finding.Fix {
	entries := []config.Release{{Chart: dir, Name: path.Base(dir), Namespace: "default"}}
	for _, file := range valueFiles {
		entry := entries[0]
		entry.ValueFiles = []string{relativeTo(dir, file)}
		entries = append(entries, entry)
	}
	if len(valueFiles) > 0 {
		entries = entries[1:]
	}
	return config.Suggest(finding.GuessRelease, entries...)
}

// valuesFix is for the first values file among some that nothing uses.
func valuesFix(r *files.Revision, names []string) finding.Fix {
	for _, name := range names {
		if dir, _, _ := r.ChartOf(name); isSpareValues(r, name) {
			return chartFix(dir, name)
		}
		if valuesName.MatchString(name) && !inChart(r, name) {
			entry := config.Release{Chart: config.Example, Repository: "https://charts.example.com", ValueFiles: []string{name}}
			return config.Suggest(finding.SomeRelease, entry)
		}
	}
	return finding.Fix{}
}

// releaseFix is for a release whose paths start at the top of the repository.
func releaseFix(release config.Release) finding.Fix {
	if release.Repository != "" {
		release.Repository = fetch.Redact(release.Repository)
		return config.Suggest(finding.ListRelease, release)
	}
	release.ValueFiles = slices.Clone(release.ValueFiles)
	for i, file := range release.ValueFiles {
		release.ValueFiles[i] = relativeTo(release.Chart, file)
	}
	return config.Suggest(finding.ListRelease, release)
}

// clustersFix lists as few clusters as it takes for some apps to find those that they look for.
func clustersFix(settings config.Config, apps []*graph.Node) finding.Fix {
	var entries []deployer.Cluster
	for _, a := range apps {
		for _, wanted := range a.WantedClusters {
			i := slices.IndexFunc(entries, func(c deployer.Cluster) bool { return agree(c.Labels, wanted.Labels) })
			if i < 0 {
				i = len(entries)
				name := unusedName(slices.Concat(settings.Clusters, entries))
				entries = append(entries, deployer.Cluster{Name: name, Labels: map[string]string{}, Annotations: map[string]string{}})
			}
			maps.Copy(entries[i].Labels, wanted.Labels)
			maps.Copy(entries[i].Annotations, wanted.Annotations)
		}
	}
	return config.Suggest(finding.ListClusters, entries...)
}

// agree reports whether no key has two values.
func agree(a, b map[string]string) bool {
	for key, value := range a {
		if other, found := b[key]; found && other != value {
			return false
		}
	}
	return true
}

func unusedName(clusters []deployer.Cluster) string {
	name := config.Example
	for n := 2; slices.ContainsFunc(clusters, func(c deployer.Cluster) bool { return c.Name == name }); n++ {
		name = fmt.Sprint(config.Example, "-", n)
	}
	return name
}

// hintsOf returns the hints of some apps, each once, and with one fix for all that share it.
func hintsOf(settings config.Config, apps []*graph.Node) []finding.Warning {
	sharing := map[finding.Warning][]*graph.Node{}
	for _, a := range apps {
		sharing[a.Hint] = append(sharing[a.Hint], a)
	}
	var all []finding.Warning
	for hint, same := range sharing {
		all = append(all, hint.With(clustersFix(settings, same)))
	}
	return finding.Distinct(all)
}
