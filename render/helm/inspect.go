package helm

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/render/build"
	"github.com/org/diffbot/render/worker"
)

func templatesOf(c *chart.Chart) []*common.File {
	var files []*common.File
	for _, each := range withDependencies(c) {
		files = append(files, each.Templates...)
	}
	return files
}

// mentions reports whether a template of a chart or of its dependencies holds a text.
func mentions(c *chart.Chart, text string) bool {
	return slices.ContainsFunc(templatesOf(c), func(file *common.File) bool { return bytes.Contains(file.Data, []byte(text)) })
}

var groupField = regexp.MustCompile(`group"?:\s*["']?([a-z0-9-]+(?:\.[a-z0-9-]+)+)`)

// definedGroups looks in all of a chart's files, since templates may read CRDs through .Files.
func definedGroups(parent *worker.Parent, job Job) []string {
	r, failure := loadChart(parent, job)
	if failure != nil {
		return nil
	}
	var groups []string
	for _, c := range withDependencies(r.chart) {
		for _, file := range slices.Concat(c.Templates, c.Files) {
			if strings.HasSuffix(file.Name, ".md") || !bytes.Contains(file.Data, []byte("CustomResourceDefinition")) {
				continue
			}
			for _, match := range groupField.FindAllSubmatch(file.Data, -1) {
				groups = append(groups, string(match[1]))
			}
		}
	}
	slices.Sort(groups)
	return slices.Compact(groups)
}

// A crdSearch is for the CRDs of one kind in a chart.
type crdSearch struct {
	Job  Job
	Kind string
}

func shippedCRDs(parent *worker.Parent, search crdSearch) build.Manifests {
	r, failure := loadChart(parent, search.Job)
	if failure != nil {
		return nil
	}
	// A CRD can take a second to parse, so only the files that name the kind are.
	namesKind := regexp.MustCompile(`kind["']?\s*:\s*["']?` + regexp.QuoteMeta(search.Kind) + `\b`)
	var crds build.Manifests
	for _, c := range withDependencies(r.chart) {
		for _, file := range c.Files {
			isShipped := strings.HasPrefix(file.Name, "files/") && bytes.Contains(file.Data, []byte(manifest.CRD.Kind))
			if !isShipped || !namesKind.Match(file.Data) {
				continue
			}
			// A file that does not parse is most likely a template.
			found, _ := manifest.Read("", file.Data)
			crds = append(crds, slices.DeleteFunc(found, func(m *manifest.Manifest) bool { return m.ID().GroupKind != manifest.CRD })...)
		}
	}
	return crds
}
