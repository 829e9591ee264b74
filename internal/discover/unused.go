package discover

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/org/diffbot/internal/gitops"
	"github.com/org/diffbot/internal/kustomize"
	"github.com/org/diffbot/internal/plain"
	"github.com/org/diffbot/internal/tree"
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
	return isYAML(name) && !kustomize.IsFile(name) && !r.isTemplate(name) && len(r.summary(name).types) > 0
}

// unread returns the changed files that none of some pairs reads.
func unread(head *graph, pairs []pair) []string {
	read := newInputs()
	for _, p := range pairs {
		for _, a := range p.sides() {
			read.merge(a.inputs)
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(head.changes.files)), func(name string) bool {
		// A values file that lies in a chart's folder is not read for that alone.
		return read.files[name] || read.reads(name) && !isSpareValues(head.revision, name) && !isSpareValues(head.other.revision, name)
	})
}

func isSpareValues(r *revision, name string) bool {
	_, inside, found := r.chartOf(name)
	return found && valuesName.MatchString(inside) && !chartPart.MatchString(inside)
}

// account returns what there is to say about the changed files that no app reads.
func account(head *graph, unreadSubmodules []string, pairs, selected []pair) (warnings, remarks []string) {
	var pinned, manifests, templates, submodules []string
	pinnedAway := newInputs()
	for _, p := range pairs {
		pinnedAway.merge(pinnedInputs(p.app()))
	}
	unknown := slices.ContainsFunc(pairs, func(p pair) bool { return p.app().Unknown != "" })
	for _, name := range unread(head, pairs) {
		either := func(test func(*revision, string) bool) bool {
			return test(head.revision, name) || test(head.other.revision, name)
		}
		switch {
		case head.Config.Excludes(name) || slices.ContainsFunc(kustomize.Parents(name), head.Config.Excludes):
		case pinnedAway.reads(name):
			pinned = append(pinned, name)
		case either(feedsChart) || isJsonnet(name) && len(head.index().filesOf(head.kinds.deployers)) > 0,
			valuesName.MatchString(name) && (unknown || head.ReleasesOff):
			templates = append(templates, name)
		case either(isManifest):
			manifests = append(manifests, name)
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(unreadSubmodules))) {
		if head.changes.touches(name) {
			submodules = append(submodules, name)
		}
	}
	add := func(to *[]string, sentence string, names []string) {
		if len(names) > 0 {
			*to = append(*to, sentence+plain.List(names)+".")
		}
	}
	add(&warnings, "No kustomization or deployer uses these changed manifests, so they were not checked: ", manifests)
	add(&warnings, "These changed files go into Helm charts or Jsonnet, but nothing known uses them, so they were not rendered: ", templates)
	add(&warnings, "These submodules change, but the checkout lacks one of their commits, so they were not read: ", submodules)
	add(&remarks, "What deploys these changed files is pinned to another revision, so they have no effect yet: ", pinned)
	return append(warnings, hints(pairs, selected, len(manifests)+len(templates) > 0)...), remarks
}

// feedsChart reports whether a file is a part of a chart or its values.
func feedsChart(r *revision, name string) bool {
	_, inside, found := r.chartOf(name)
	return found && chartPart.MatchString(inside) && !strings.HasPrefix(inside, "ci/") && !strings.HasPrefix(inside, "tests/") ||
		isSpareValues(r, name)
}

// hints returns those of the apps that the change reaches, or that may deploy what was taken for a plain root.
func hints(pairs, selected []pair, unusedFiles bool) []string {
	guessing := unusedFiles || slices.ContainsFunc(selected, func(p pair) bool { return p.app().start == plainRoot && !mayDeclare(p.app()) })
	if !guessing {
		pairs = selected
	}
	var all []string
	for _, p := range pairs {
		if hint := p.app().Hint; hint != "" && !slices.Contains(all, hint) {
			all = append(all, hint)
		}
	}
	return all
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
				apps = append(apps, newPlain(ctx, g, gitops.Source{Path: name}, looseFile))
			}
		}
	}
	return apps
}
