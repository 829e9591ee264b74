package files

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/org/diffbot/internal/source/tree"
	"github.com/org/diffbot/render/kustomize"
)

// ChartFile marks the folder of a Helm chart.
const ChartFile = "Chart.yaml"

// IsChartFolder reports whether a folder is the top of a chart.
func (r *Revision) IsChartFolder(dir string) bool {
	_, _, err := tree.Resolve(r.FS, path.Join(dir, ChartFile), nil)
	return err == nil
}

// ChartOf returns the innermost chart that a file lies in, and its path from there.
func (r *Revision) ChartOf(name string) (dir, inside string, found bool) {
	for _, dir := range slices.Backward(kustomize.Parents(name)) {
		if _, found := slices.BinarySearch(r.Charts(), dir); found {
			return dir, strings.TrimPrefix(name, dir+"/"), true
		}
	}
	return "", "", false
}

// IsTemplate reports whether a file is among the templates of a chart.
func (r *Revision) IsTemplate(name string) bool {
	_, inside, _ := r.ChartOf(name)
	return strings.HasPrefix(inside, "templates/")
}

// OpensFiles reports whether a chart's folder has a template, or a value that may be one, which uses Helm's .Files.
func (r *Revision) OpensFiles(dir string) bool {
	return r.opensFiles.Value(dir, func() bool {
		return slices.ContainsFunc(Below(r.FS, dir), func(name string) bool {
			return bytes.Contains(r.Summary(name).Text, []byte(".Files"))
		})
	})
}
