package discover

import (
	"bytes"
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plain"
	"github.com/org/diffbot/internal/source/tree"
	"github.com/org/diffbot/render/kustomize"
)

// This file is the proof behind "no changes". Each changed file is read by a target, or cannot be deployed,
// or is named in a warning. An edited deployer object is an object of some target, and its app is a target too.

var (
	documentation = regexp.MustCompile(`^(\.git(hub|lab|ea)/|\.forgejo/|(docs?/.*|[^/]+)\.(md|png|jpg|svg)$|LICENSE$)`)
	valuesName    = regexp.MustCompile(`(?i)values[^/]*\.ya?ml$|(^|/)[^/]*values[^/]*/.*\.ya?ml$`)
	// chartPart matches what Helm itself reads in a chart's folder, and the settings of a chart's tests.
	chartPart = regexp.MustCompile(`^(Chart\.yaml|values\.yaml|(templates|charts|crds|ci|tests|files)/.*)$`)
)

// onlyDocumentation reports whether a change is known to deploy nothing, without looking for any app.
func onlyDocumentation(head *revision) bool {
	for name := range head.changes.files {
		if !documentation.MatchString(name) {
			return false
		}
		for _, r := range []*revision{head, head.other} {
			if r.allNamed().reads(name) || inChart(r, name) || isManifest(r, name) {
				return false
			}
		}
	}
	return true
}

func isManifest(r *revision, name string) bool {
	if !isYAML(name) || kustomize.IsFile(name) || r.isTemplate(name) {
		return false
	}
	s := r.summary(name)
	return slices.ContainsFunc(s.types, func(gvk schema.GroupVersionKind) bool {
		isCore := gvk.Group == "" && gvk.Kind != "Config" && gvk.Version == "v1"
		return !manifest.ConfiguresTool(gvk.GroupKind()) && (isCore || bytes.Contains(s.text, []byte("metadata")))
	})
}

// unread returns the changed files that none of some pairs reads.
func unread(head *graph, pairs []pair) []string {
	read := newInputs()
	for _, p := range pairs {
		for _, a := range p.sides() {
			read.merge(usedInputs(a))
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(head.changes.files)), func(name string) bool {
		// A values file that lies in a chart's folder is not read for that alone.
		return read.files[name] || read.reads(name) && !isSpareValues(head.revision, name) && !isSpareValues(head.other.revision, name)
	})
}

// usedInputs leaves out the changed files that an app opens only to find that they are no manifests.
func usedInputs(a *app) *inputs {
	used := *a.inputs
	used.files = maps.Clone(used.files)
	for name := range used.manifests {
		if a.graph.changes.files[name] && isPassedOver(a, name) {
			delete(used.files, name)
		}
	}
	return &used
}

// isPassedOver reports whether each source that reads a file lists it in a folder, and takes nothing from it.
func isPassedOver(a *app, name string) bool {
	r := a.graph.revision
	return isYAML(name) && !slices.ContainsFunc(a.Sources, func(source deployer.Source) bool {
		read, folder := r.inputsOf(source), source.Directory
		if !read.reads(name) {
			return false
		}
		mayBeImported := slices.ContainsFunc(slices.Collect(maps.Keys(read.manifests)), isJsonnet)
		isOnlyListed := source.Format == deployer.FormatDirectory && folder.LikeArgoCD && !mayBeImported && !slices.Contains(source.AlsoReads, name)
		isMarked := folder.SkipMarker != "" && bytes.Contains(r.summary(name).text, []byte(folder.SkipMarker))
		return !isOnlyListed || isManifest(r, name) && !isMarked
	})
}

func isSpareValues(r *revision, name string) bool {
	_, inside, found := r.chartOf(name)
	return found && valuesName.MatchString(inside) && !chartPart.MatchString(inside)
}

// account returns what there is to say about the changed files that none of the deployed pairs reads.
func account(head *graph, unreadSubmodules []string, pairs, selected, undeployed []pair) (warnings []finding.Warning, remarks []string) {
	var pinned, forReading, folders, manifests, templates, data, submodules []string
	pinnedAway := newInputs()
	for _, p := range pairs {
		pinnedAway.merge(pinnedInputs(p.app()))
	}
	for _, name := range unread(head, pairs) {
		either := func(test func(*revision, string) bool) bool {
			return test(head.revision, name) || test(head.other.revision, name)
		}
		reader := slices.IndexFunc(undeployed, func(p pair) bool {
			return slices.ContainsFunc(p.sides(), func(a *app) bool { return a.inputs.reads(name) })
		})
		isOtherData := isData(name) && !either(inChart) && !either(isManifest)
		mayBeImported := isJsonnet(name) && len(head.index().filesOf(head.kinds.deployers)) > 0
		switch {
		case head.Config.Excludes(name) || slices.ContainsFunc(kustomize.Parents(name), head.Config.Excludes):
		case pinnedAway.reads(name):
			pinned = append(pinned, name)
		case (reader >= 0 || either(isManifest)) && isForReading(head, name, selected):
			forReading = append(forReading, name)
		case reader >= 0:
			folders = append(folders, undeployed[reader].app().path)
		case either(feedsChart) || mayBeImported || isOtherData && valuesName.MatchString(name):
			templates = append(templates, name)
		case either(isManifest):
			manifests = append(manifests, name)
		case isOtherData:
			data = append(data, name)
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(unreadSubmodules))) {
		if head.changes.touches(name) {
			submodules = append(submodules, name)
		}
	}
	warn := func(row finding.Row, names []string) {
		if len(names) > 0 {
			warnings = append(warnings, row.Warn(plain.List(names), ""))
		}
	}
	warn(finding.NotDeployed, manifests)
	warn(finding.FolderNotDeployed, slices.Compact(slices.Sorted(slices.Values(folders))))
	warn(finding.NewFolder, newUnnamedRoots(pairs, selected))
	warn(finding.UnusedTemplates, templates)
	warn(finding.Submodule, submodules)
	hinted, remarks := hints(pairs, selected, slices.Concat(manifests, templates))
	if len(pinned) > 0 {
		remarks = append(remarks, "What deploys these changed files is pinned to another revision, so they have no effect yet: "+plain.List(pinned)+".")
	}
	if len(forReading) > 0 {
		remarks = append(remarks, "Nothing deploys these changed files, which look like examples or rendered copies: "+plain.List(forReading)+".")
	}
	if missed := slices.Concat(manifests, templates, data); len(missed) > 0 {
		warnings = append(warnings, uninstalledReaders(head, pairs, missed)...)
	}
	return append(warnings, hinted...), remarks
}

// isData reports whether a file could be read by a generator or as values. Files of tools lie at the top or in dot folders.
func isData(name string) bool {
	return isYAML(name) && !strings.HasPrefix(name, ".") && (path.Dir(name) != "." || valuesName.MatchString(name))
}

// uninstalledChartsOfApps returns the charts that produce apps and are not known to be installed.
func uninstalledChartsOfApps(head *graph, pairs []pair) []string {
	return slices.DeleteFunc(slices.Clone(head.charts()), func(dir string) bool {
		isTarget := func(p pair) bool { return p.app().inputs.trees[dir] }
		return slices.ContainsFunc(pairs, isTarget) || head.Config.Excludes(dir) || !templatesDeclare(head, dir)
	})
}

// uninstalledReaders warns of each such chart that names a folder which holds one of some changed files.
func uninstalledReaders(head *graph, pairs []pair, changed []string) []finding.Warning {
	var warnings []finding.Warning
	for _, dir := range uninstalledChartsOfApps(head, pairs) {
		var texts [][]byte
		for _, name := range filesBelow(head.fsys, dir) {
			texts = append(texts, head.summary(name).text)
		}
		text := bytes.Join(texts, nil)
		read := slices.DeleteFunc(slices.Clone(changed), func(name string) bool { return !namesFolderOf(text, name) })
		if len(read) > 0 {
			warnings = append(warnings, finding.ReadByChartOfApps.Warn(dir, plain.List(read)))
		}
	}
	return warnings
}

// namesFolderOf reports whether a text has the first folder of a file as a word or as the start of a path.
func namesFolderOf(text []byte, name string) bool {
	top, _, _ := strings.Cut(name, "/")
	return hasWord(text, top)
}

// feedsChart reports whether a file is a part of a chart or its values.
func feedsChart(r *revision, name string) bool {
	_, inside, found := r.chartOf(name)
	return found && chartPart.MatchString(inside) && !strings.HasPrefix(inside, "ci/") && !strings.HasPrefix(inside, "tests/") ||
		isSpareValues(r, name)
}

// hints warns with those of the apps that the change reaches, or that may deploy a file which was not checked.
// If an app may only deploy a root that was checked all the same, its hint is a remark.
func hints(pairs, selected []pair, unchecked []string) (warnings []finding.Warning, remarks []string) {
	var others []finding.Warning
	for _, p := range pairs {
		a := p.app()
		switch {
		case a.Hint.Code == "":
		case slices.Contains(selected, p) || slices.ContainsFunc(unchecked, func(name string) bool { return mayRead(a, name) }):
			warnings = append(warnings, a.Hint)
		case slices.ContainsFunc(selected, func(root pair) bool { return isUnnamed(root) && mayRead(a, root.app().path) }):
			others = append(others, a.Hint)
		}
	}
	for _, hint := range finding.Distinct(others, warnings...) {
		remarks = append(remarks, hint.Text)
	}
	return finding.Distinct(warnings), remarks
}

// loneManifests returns an app for each changed manifest. With no root at all, they are applied by hand or by a script.
func loneManifests(ctx context.Context, base, head *graph, pairs []pair) []*app {
	var apps []*app
	for _, name := range unread(head, pairs) {
		if !isManifest(base.revision, name) && !isManifest(head.revision, name) || inChart(head.revision, name) {
			continue
		}
		for _, g := range []*graph{base, head} {
			if tree.Exists(g.fsys, name) && !slices.ContainsFunc(kustomize.Parents(name), g.Config.Excludes) {
				apps = append(apps, newPlain(ctx, g, deployer.Source{Path: name}, looseFile))
			}
		}
	}
	return apps
}
