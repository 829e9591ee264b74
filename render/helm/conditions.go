package helm

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/org/diffbot/internal/kube/manifest"
)

// To learn whether a cluster serves an API may take downloading all of its charts, and to learn what an install has
// takes a second render. Most templates that ask about either are turned off anyway, and this file finds those.

var (
	asksForAPI = regexp.MustCompile(`(?:API|api)Versions.*`)
	quotedAPI  = regexp.MustCompile(`"([a-z0-9.-]+/v\d\w*(?:/\w+)?)"`)
	// sharedAction matches the ways in which one template can affect another.
	sharedAction = regexp.MustCompile(`\b(define|block|set|unset|merge\w*|mustMerge\w*)\s+["$.(]`)
)

// askedAPIs finds the arguments of .Capabilities.APIVersions.Has, and of helpers that are named after it.
func askedAPIs(templates ...*common.File) []string {
	apis := sets.New[string]()
	for _, file := range templates {
		if !bytes.Contains(file.Data, []byte("Versions")) {
			continue
		}
		for _, call := range asksForAPI.FindAll(file.Data, -1) {
			for _, match := range quotedAPI.FindAllSubmatch(call, -1) {
				apis.Insert(string(match[1]))
			}
		}
	}
	return sets.List(apis)
}

// apisThatMatter returns the APIs that an output's templates ask for, less the custom ones that the cluster
// is not known to serve, and that would change nothing if it did.
func apisThatMatter(r *release, values map[string]any, out output) []string {
	asking := map[string][]*common.File{}
	for _, file := range templatesOf(out.chart) {
		for _, api := range askedAPIs(file) {
			asking[api] = append(asking[api], file)
		}
	}
	isOpen := func(api string) bool {
		group, _, _ := strings.Cut(api, "/")
		return !manifest.BuiltIn(group) && !slices.Contains(r.Capabilities.APIVersions, api)
	}
	needsWholeChart := func(file *common.File) bool {
		isSettled := func(api string) bool { return !isOpen(api) }
		return affectsOthers(file) || len(slices.DeleteFunc(askedAPIs(file), isSettled)) > 1
	}
	return slices.DeleteFunc(sets.List(sets.KeySet(asking)), func(api string) bool {
		if !isOpen(api) || slices.ContainsFunc(asking[api], needsWholeChart) {
			return false
		}
		served := *r
		served.Capabilities.APIVersions = append(slices.Clip(r.Capabilities.APIVersions), api)
		return writesTheSame(served, values, run{revision: r.Chart.Revision}, asking[api], out)
	})
}

// installDiffers reports whether the templates that tell an install from an upgrade may write something else for one.
func installDiffers(r *release, values map[string]any, out output) bool {
	asking := slices.DeleteFunc(templatesOf(out.chart), func(file *common.File) bool {
		return !bytes.Contains(file.Data, []byte("IsInstall")) && !bytes.Contains(file.Data, []byte("IsUpgrade"))
	})
	if len(asking) == 0 {
		return false
	}
	return r.Chart.Revision == 0 || slices.ContainsFunc(asking, affectsOthers) || !writesTheSame(*r, values, run{}, asking, out)
}

func affectsOthers(file *common.File) bool { return isPartial(file) || sharedAction.Match(file.Data) }

func isPartial(file *common.File) bool { return strings.HasPrefix(path.Base(file.Name), "_") }

// writesTheSame runs only some templates of a copy of a release, and compares them with an output.
func writesTheSame(trial release, values map[string]any, this run, templates []*common.File, out output) bool {
	trial.checksums, trial.warnings = checksums{}, nil
	trial.chart = withTemplates(trial.chart, func(file *common.File) bool {
		return isPartial(file) || slices.Contains(templates, file) || bytes.Contains(file.Data, []byte(`define "`))
	})
	written, failure := trial.execute(values, this)
	for name, text := range written.texts {
		if text != out.texts[name] {
			return false
		}
	}
	return failure == nil
}

// withTemplates returns a copy of a chart that has only some of its templates, and of those of its dependencies.
func withTemplates(c *chart.Chart, keep func(*common.File) bool) *chart.Chart {
	copied := clone(c)
	for _, each := range withDependencies(copied) {
		each.Templates = slices.DeleteFunc(slices.Clone(each.Templates), func(file *common.File) bool { return !keep(file) })
	}
	return copied
}
