package helm

import (
	"path"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
)

// origins names the repository's files by the start of their content, which Helm's loader does not copy.
type origins map[*byte]string

// of returns the repository's file, or "" for one from elsewhere.
func (o origins) of(file *common.File) string {
	if len(file.Data) == 0 {
		return ""
	}
	return o[&file.Data[0]]
}

// ofTemplates returns the origin of each of a chart's templates, by the engine's names.
func (o origins) ofTemplates(enabled *chart.Chart) map[string]string {
	files := map[string]string{}
	for _, c := range withDependencies(enabled) {
		for _, file := range c.Templates {
			files[path.Join(c.ChartFullPath(), file.Name)] = o.of(file)
		}
	}
	return files
}
