package discover

import (
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/discover/files"
	"github.com/org/diffbot/internal/discover/graph"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/plain"
)

// An outsideApp is deployed by a tool that diffbot does not follow: a CI job, Terraform, Fleet or Tanka.
type outsideApp struct {
	// name stands in a sentence, as in "the Fleet bundle shop".
	name string
	// settings are the files that say how it is built. No target shows their effect unless it names them.
	settings []string
	// reads reports whether a file is another part of it, and may be nil.
	reads func(name string) bool
	// release is the entry that would have it rendered, if there is one. Its paths start at the top of the repository.
	release *config.Release
}

func outsideApps(r *files.Revision, read *files.Inputs) []outsideApp {
	return slices.Concat(workflowReleases(r), terraformReleases(r), fleetBundles(r), tankaEnvironments(r, read))
}

// outsideWarnings warns of the changed files that go into such apps and into no target, and returns those files too.
func outsideWarnings(x *graph.Explorer, pairs []pair) ([]finding.Warning, sets.Set[string]) {
	read := files.NewInputs()
	for _, p := range pairs {
		for _, a := range p.sides() {
			read.Merge(a.Inputs)
		}
	}
	changed := slices.DeleteFunc(slices.Sorted(maps.Keys(x.Change.Paths)), func(name string) bool {
		return read.Files[name] || isExcluded(x, name)
	})
	named := sets.New[string]()
	var warnings []finding.Warning
	for _, r := range []*files.Revision{x.Change.Head, x.Change.Base} {
		// The base only tells of the files that the head does not.
		changed = slices.DeleteFunc(changed, named.Has)
		if len(changed) == 0 {
			break
		}
		for _, app := range outsideApps(r, read) {
			missed := slices.DeleteFunc(slices.Clone(changed), func(name string) bool { return !app.hides(r, read, name) })
			if len(missed) > 0 {
				warnings = append(warnings, app.warning(missed))
				named.Insert(missed...)
			}
		}
	}
	return finding.Distinct(warnings), named
}

// hides reports whether a file has an effect on the app that the targets, with their inputs, do not show.
func (a outsideApp) hides(r *files.Revision, read *files.Inputs, name string) bool {
	if slices.Contains(a.settings, name) {
		_, inside, _ := r.ChartOf(name)
		return inside != "values.yaml" || !read.Reads(name)
	}
	return a.reads != nil && !read.Reads(name) && a.reads(name)
}

func (a outsideApp) warning(missed []string) finding.Warning {
	// An entry stands in for the settings, so it shows no edit but that of a values file.
	isValues := func(name string) bool { return a.release != nil && slices.Contains(a.release.ValueFiles, name) }
	if slices.ContainsFunc(missed, isValues) {
		return finding.OutsideRelease.Warn(plain.List(missed), a.name).With(releaseFix(*a.release))
	}
	return finding.OutsideApp.Warn(plain.List(missed), a.name)
}

// relativeTo returns the path from a folder of the repository to a file of it.
func relativeTo(dir, file string) string {
	up := ""
	for ; dir != "." && !strings.HasPrefix(file, dir+"/"); dir = path.Dir(dir) {
		up += "../"
	}
	return up + strings.TrimPrefix(file, dir+"/")
}

// locateChart completes a release whose chart is written as helm takes it in a folder. It returns nil if no entry can name that chart.
func locateChart(r *files.Revision, dir string, release config.Release) *config.Release {
	switch local := path.Join(dir, release.Chart); {
	case release.Repository != "":
	case strings.HasPrefix(release.Chart, "oci://"):
		repository, chart := path.Split(release.Chart)
		release.Repository, release.Chart = strings.TrimSuffix(repository, "/"), chart
	case !path.IsAbs(local) && r.IsChartFolder(local):
		release.Chart, release.Version = local, ""
		return &release
	}
	if release.Chart == "" || config.CheckChartRepository(release.Repository) != nil {
		return nil
	}
	return &release
}
