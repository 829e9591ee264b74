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
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/discover/files"
	"github.com/org/diffbot/internal/discover/graph"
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
func onlyDocumentation(head *files.Revision) bool {
	for name := range head.Change.Paths {
		if !documentation.MatchString(name) {
			return false
		}
		for _, r := range []*files.Revision{head, head.Other()} {
			if r.AllNamed().Reads(name) || inChart(r, name) || isManifest(r, name) {
				return false
			}
		}
	}
	return true
}

func isManifest(r *files.Revision, name string) bool {
	if !files.IsYAML(name) || kustomize.IsFile(name) || r.IsTemplate(name) {
		return false
	}
	s := r.Summary(name)
	return slices.ContainsFunc(s.Types, func(gvk schema.GroupVersionKind) bool {
		isCore := gvk.Group == "" && gvk.Kind != "Config" && gvk.Version == "v1"
		return !manifest.ConfiguresTool(gvk.GroupKind()) && (isCore || bytes.Contains(s.Text, []byte("metadata")))
	})
}

// unread returns the changed files that none of some pairs reads.
func unread(head *graph.Graph, pairs []pair) []string {
	read := files.NewInputs()
	for _, p := range pairs {
		for _, a := range p.sides() {
			read.Merge(usedInputs(a))
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(head.Change.Paths)), func(name string) bool {
		// A values file that lies in a chart's folder is not read for that alone.
		isSpare := isSpareValues(head.Revision, name) || isSpareValues(head.Other(), name)
		return read.Files[name] || read.Reads(name) && !isSpare
	})
}

// usedInputs leaves out the changed files that an app opens only to find that they are no manifests.
func usedInputs(a *graph.Node) *files.Inputs {
	used := *a.Inputs
	used.Files = maps.Clone(used.Files)
	for name := range used.Manifests {
		if a.Revision.Change.Paths[name] && isPassedOver(a, name) {
			delete(used.Files, name)
		}
	}
	for _, name := range a.Consulted {
		used.Files[name] = true
	}
	return &used
}

// isPassedOver reports whether each source that reads a file lists it in a folder, and takes nothing from it.
func isPassedOver(a *graph.Node, name string) bool {
	r := a.Revision
	return files.IsYAML(name) && !slices.ContainsFunc(a.Sources, func(source deployer.Source) bool {
		read, folder := r.InputsOf(source), source.Directory
		if !read.Reads(name) {
			return false
		}
		mayBeImported := slices.ContainsFunc(slices.Collect(maps.Keys(read.Manifests)), files.IsJsonnet)
		isOnlyListed := source.Format == deployer.FormatDirectory && folder.LikeArgoCD && !mayBeImported && !slices.Contains(source.AlsoReads, name)
		isMarked := folder.SkipMarker != "" && bytes.Contains(r.Summary(name).Text, []byte(folder.SkipMarker))
		return !isOnlyListed || isManifest(r, name) && !isMarked
	})
}

func isSpareValues(r *files.Revision, name string) bool {
	_, inside, found := r.ChartOf(name)
	return found && valuesName.MatchString(inside) && !chartPart.MatchString(inside)
}

// account returns what there is to say about the changed files that none of the deployed pairs reads.
func account(x *graph.Explorer, unreadSubmodules []string, pairs, selected, undeployed []pair) (warnings []finding.Warning, remarks []string) {
	head := x.Head
	var pinned, lacking, forReading, folders, manifests, templates, data []string
	pinnedAway := files.NewInputs()
	for _, p := range pairs {
		pinnedAway.Merge(graph.PinnedInputs(x, p.app()))
	}
	warnings, deployedOutside := outsideWarnings(x, pairs)
	accounted := deployedOutside.Union(graph.HandedOverValues(x))
	for _, name := range slices.DeleteFunc(unread(head, pairs), accounted.Has) {
		either := func(test func(*files.Revision, string) bool) bool {
			return test(head.Revision, name) || test(head.Other(), name)
		}
		reader := slices.IndexFunc(undeployed, func(p pair) bool {
			return slices.ContainsFunc(p.sides(), func(a *graph.Node) bool { return a.Inputs.Reads(name) })
		})
		isOtherData := isData(name) && !either(inChart) && !either(isManifest)
		mayBeImported := files.IsJsonnet(name) && len(head.Index().FilesOf(x.Kinds.Deployers)) > 0
		switch {
		case isExcluded(x, name):
		case pinnedAway.Reads(name):
			pinned = append(pinned, name)
		case either(lacksContent):
			lacking = append(lacking, name)
		case (reader >= 0 || either(isManifest)) && isForReading(head, name, selected):
			forReading = append(forReading, name)
		case reader >= 0:
			folders = append(folders, undeployed[reader].app().Path)
		case either(feedsChart) || mayBeImported || isOtherData && valuesName.MatchString(name):
			templates = append(templates, name)
		case either(isManifest):
			manifests = append(manifests, name)
		case isOtherData:
			data = append(data, name)
		}
	}
	submodules := slices.DeleteFunc(sets.List(sets.New(unreadSubmodules...)), func(name string) bool { return !head.Change.Touches(name) })
	warn := func(row finding.Row, names []string, fix finding.Fix) {
		if len(names) > 0 {
			warnings = append(warnings, row.Warn(plain.List(names), "").With(fix))
		}
	}
	folders = sets.List(sets.New(folders...))
	newFolders := newUnnamedRoots(x, pairs, selected)
	warn(finding.NotDeployed, manifests, finding.Fix{})
	warn(finding.FolderNotDeployed, folders, foldersFix(folders))
	warn(finding.NewFolder, newFolders, foldersFix(newFolders))
	warn(finding.UnusedTemplates, templates, valuesFix(head.Revision, templates))
	warn(finding.Submodule, submodules, finding.Fix{})
	if len(lacking) > 0 {
		warnings = append(warnings, finding.Unavailable.Warn("The changes of "+plain.List(lacking), "this clone lacks one side's content"))
	}
	hinted, remarks := hints(x, pairs, selected, slices.Concat(manifests, templates))
	if len(pinned) > 0 {
		remarks = append(remarks, "What deploys these changed files is pinned to another revision, so they have no effect yet: "+plain.List(pinned)+".")
	}
	if len(forReading) > 0 {
		remarks = append(remarks, "Nothing deploys these changed files, which look like examples or rendered copies: "+plain.List(forReading)+".")
	}
	if missed := slices.Concat(manifests, templates, data); len(missed) > 0 {
		warnings = append(warnings, unknownReaders(x, pairs, missed)...)
	}
	return append(warnings, hinted...), remarks
}

// lacksContent reports whether a file may be a manifest, and the clone does not have it.
func lacksContent(r *files.Revision, name string) bool {
	return files.IsYAML(name) && r.Summary(name).Unread
}

// isExcluded reports whether the configuration leaves out a path, or a folder above it.
func isExcluded(x *graph.Explorer, name string) bool {
	return x.Config.Excludes(name) || slices.ContainsFunc(kustomize.Parents(name), x.Config.Excludes)
}

// isData reports whether a file could be read by a generator or as values. Files of tools lie at the top or in dot folders.
func isData(name string) bool {
	return files.IsYAML(name) && !strings.HasPrefix(name, ".") && (path.Dir(name) != "." || valuesName.MatchString(name))
}

// feedsChart reports whether a file is a part of a chart or its values.
func feedsChart(r *files.Revision, name string) bool {
	_, inside, found := r.ChartOf(name)
	isPart := found && chartPart.MatchString(inside)
	isForChartTests := strings.HasPrefix(inside, "ci/") || strings.HasPrefix(inside, "tests/")
	return isPart && !isForChartTests || isSpareValues(r, name)
}

// hints warns with those of the apps that the change reaches, or that may deploy a file which was not checked.
// If an app may only deploy a root that was checked all the same, its hint is a remark.
func hints(x *graph.Explorer, pairs, selected []pair, unchecked []string) (warnings []finding.Warning, remarks []string) {
	var reached, others []*graph.Node
	for _, p := range pairs {
		a := p.app()
		switch {
		case a.Hint.Code == "":
		case a.Hint.Code == finding.UnknownApps.Code && slices.Contains(selected, p):
			// Its target says the same.
		case slices.Contains(selected, p) || slices.ContainsFunc(unchecked, func(name string) bool { return mayRead(a, name) }):
			reached = append(reached, a)
		case slices.ContainsFunc(selected, func(root pair) bool { return isUnnamed(x, root) && mayRead(a, root.app().Path) }):
			others = append(others, a)
		}
	}
	others = slices.DeleteFunc(others, func(other *graph.Node) bool {
		return slices.ContainsFunc(reached, func(a *graph.Node) bool { return a.Hint == other.Hint })
	})
	for _, hint := range hintsOf(x.Config, others) {
		remarks = append(remarks, hint.Text)
	}
	return hintsOf(x.Config, reached), remarks
}

// loneManifests returns an app for each changed manifest. With no root at all, they are applied by hand or by a script.
func loneManifests(ctx context.Context, x *graph.Explorer, pairs []pair) []*graph.Node {
	base, head := x.Base, x.Head
	var apps []*graph.Node
	for _, name := range unread(head, pairs) {
		if !isManifest(base.Revision, name) && !isManifest(head.Revision, name) || inChart(head.Revision, name) {
			continue
		}
		for _, g := range x.Graphs() {
			if tree.Exists(g.FS, name) && !slices.ContainsFunc(kustomize.Parents(name), x.Config.Excludes) {
				apps = append(apps, x.NewRoot(ctx, g, deployer.Source{Path: name}, graph.LooseFile))
			}
		}
	}
	return apps
}
