package graph

import (
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/org/diffbot/internal/discover/files"
)

// A change of one environment's values files leaves the other installations of a chart of apps unrendered.
// This file is the proof that none of their apps reads those files. Whatever it cannot follow is rendered.

var (
	// chartPart matches what Helm reads in a chart's folder without being told to.
	chartPart = regexp.MustCompile(`^((Chart|values|requirements)\.yaml|values\.schema\.json|(templates|charts|crds)/.*)$`)
	// valuesEdit matches a template that may give .Values another content than the values files have.
	valuesEdit = regexp.MustCompile(`\b(set|unset|merge\w*|mustMerge\w*)\s+[.$(]|"Values"`)
	// controlLine matches a line that only decides whether the lines around it are written.
	controlLine = regexp.MustCompile(`(?m)^[ \t]*\{\{-?\s*(if|else|end)\b[^{}]*\}\}[ \t\r]*$`)
	valuesField = regexp.MustCompile(`\{\{ *\$?\.Values\.([\w.]+) *\}\}`)
	// unknownText matches any other action or variable, and a YAML alias.
	unknownText = regexp.MustCompile(`(?s)\{\{.*?\}\}|\$\{[^}]*\}|\$ARGOCD_\w+|[\s\[,]\*\w+`)
	// nameEnd matches the part of a path after its last slash or wildcard, which may be empty after a wildcard.
	nameEnd = regexp.MustCompile(`[*?]?[\w.-]+/?|[*?]/?`)
)

// expandReached is [Explorer.Expand] without the installations that the change cannot reach.
func expandReached(ctx context.Context, x *Explorer, apps []*Node) {
	unreached := unreachedInstallations(x, apps)
	x.Expand(ctx, slices.DeleteFunc(slices.Clone(apps), func(a *Node) bool { return slices.Contains(unreached, a) }))
	if len(unreached) == 0 {
		return
	}
	read := inputsOfAll(x, allNodes(x))
	for name := range x.Change.Paths {
		if !read.Files[name] {
			// What is said of a file that nothing reads depends on all apps.
			x.Expand(ctx, unreached)
			return
		}
	}
	x.Partial = true
}

// IsInstallation reports whether something outside the repository installs this app, from a chart inside it.
func (n *Node) IsInstallation() bool {
	return (n.Root == ConfiguredRelease || n.Root == GuessedInstallation) && files.IsLocal(n.Sources[0])
}

// unreachedInstallations returns those among some apps that read no changed file, and lead to no app that does.
func unreachedInstallations(x *Explorer, apps []*Node) []*Node {
	installations := slices.DeleteFunc(slices.Clone(apps), func(a *Node) bool { return !a.IsInstallation() })
	if !x.OnlyAffected || len(installations) <= len(x.Graphs()) || !changesOnlyValues(x, installations) {
		return nil
	}
	lists := map[*files.Revision]files.ValuesLists{}
	plainCharts := map[chartAt]bool{}
	var reached []*Node
	for _, g := range x.Graphs() {
		lists[g.Revision] = files.ValuesListsOf(g.Revision)
	}
	for _, a := range installations {
		chart := chartAt{a.Revision, a.Path}
		if _, known := plainCharts[chart]; !known {
			plainCharts[chart] = isPlainChart(a.Revision, a.Path)
		}
		other := counterpart(x, a)
		if other == nil || !plainCharts[chart] || ReadsChange(other, a) || mayNameChange(a, lists[a.Revision]) {
			reached = append(reached, a)
		}
	}
	// The checks of a cluster need all that may be deployed to it.
	return slices.DeleteFunc(installations, func(a *Node) bool {
		return slices.ContainsFunc(reached, func(other *Node) bool { return other.Host.MayBe(a.Host) })
	})
}

// changesOnlyValues reports whether an app can read the changed files only by listing them as values files.
func changesOnlyValues(x *Explorer, installations []*Node) bool {
	for name := range x.Change.Paths {
		isListed := slices.ContainsFunc(installations, func(a *Node) bool { return a.Inputs.Files[name] })
		for _, g := range x.Graphs() {
			dir, inside, inChart := g.ChartOf(name)
			isValues := clusterValues.MatchString(inside) || isListed && files.IsYAML(name) && !chartPart.MatchString(inside)
			if !isValues || len(g.Summary(name).Types) > 0 {
				return false
			}
			if inChart && g.OpensFiles(dir) || files.IsIncluded(g.Revision, name) {
				return false
			}
		}
	}
	return len(x.Change.Paths) > 0
}

// isPlainChart reports whether a chart's output comes from its own templates and its values as they are written.
func isPlainChart(r *files.Revision, dir string) bool {
	return !r.OpensFiles(dir) && !slices.ContainsFunc(files.Below(r.FS, dir), func(name string) bool {
		text := r.Summary(name).Text
		inside := strings.TrimPrefix(name, dir+"/")
		hasDependencies := strings.HasPrefix(inside, "charts/") || inside == "requirements.yaml" ||
			inside == files.ChartFile && files.HasWord(text, "dependencies")
		if r.IsTemplate(name) {
			return hasDependencies || files.ReadsIndirectly(text) || valuesEdit.Match(text)
		}
		return hasDependencies || files.IsYAML(name) && files.ReadsIndirectly(text)
	})
}

// mayNameChange reports whether a list of values files may name a changed file, given an installation's values.
func mayNameChange(a *Node, lists files.ValuesLists) bool {
	layers, ok := valuesOf(a)
	if !ok || lists.Incomplete {
		return true
	}
	changed := slices.Collect(maps.Keys(a.Revision.Change.Paths))
	for chart, texts := range lists.ByChart {
		for text := range texts {
			if chart == a.Path {
				text = withValues(text, layers)
			}
			if slices.ContainsFunc(changed, func(name string) bool { return mayList(text, name) }) {
				return true
			}
		}
	}
	return false
}

// valuesOf returns an installation's values files, the one that wins first. It reports whether all of them parse.
func valuesOf(a *Node) ([]map[string]any, bool) {
	names := []string{path.Join(a.Path, "values.yaml")}
	for _, values := range a.Sources[0].Chart.Values {
		if values.IsGlob() {
			return nil, false
		}
		names = append(names, values.File)
	}
	var layers []map[string]any
	for _, name := range slices.Backward(names) {
		layer, ok := files.ParseValues(a.Revision, name)
		if !ok {
			return nil, false
		}
		layers = append(layers, layer)
	}
	return layers, true
}

// withValues fills in the actions that only print a string of the values.
func withValues(text string, layers []map[string]any) string {
	return valuesField.ReplaceAllStringFunc(text, func(action string) string {
		keys := strings.Split(valuesField.FindStringSubmatch(action)[1], ".")
		for _, layer := range layers {
			value, isSet, err := unstructured.NestedString(layer, keys...)
			if err != nil {
				break
			}
			if isSet {
				return value
			}
		}
		return action
	})
}

// mayList goes by the ends of the names in a list, since an unknown part may hold any folders.
func mayList(list, file string) bool {
	list = unknownText.ReplaceAllString(controlLine.ReplaceAllString(list, ""), "*")
	return slices.ContainsFunc(nameEnd.FindAllString(list, -1), func(end string) bool {
		return strings.HasSuffix(path.Base(file), strings.TrimLeft(end, "*?"))
	})
}
