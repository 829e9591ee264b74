package kustomize

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/internal/kube/manifest"
)

// IsFile reports whether a path has the name of a kustomization file.
func IsFile(name string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(name))
}

// Find returns the path of a folder's kustomization file, or "" if it has none.
func Find(fsys fs.FS, dir string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if isFile(fsys, path.Join(dir, name)) {
			return path.Join(dir, name)
		}
	}
	return ""
}

// Parse reads a kustomization and overlooks unknown fields, which are for the build to refuse.
func Parse(content []byte) (*types.Kustomization, error) {
	content = manifest.UTF8(content)
	if err := manifest.CheckAliases(content); err != nil {
		return nil, err
	}
	var k types.Kustomization
	if err := yaml.Unmarshal(content, &k); err != nil {
		return nil, err
	}
	return &k, nil
}

// Includes returns the lists whose entries can be files, folders or remote bases.
func Includes(k *types.Kustomization) [][]string {
	return [][]string{k.Resources, k.Bases, k.Components} //nolint:staticcheck // People still write "bases".
}

// Plugins returns the lists whose entries are the configuration of a plugin: inline, a file or a folder.
func Plugins(k *types.Kustomization) [][]string {
	return [][]string{k.Generators, k.Transformers, k.Validators}
}

// Inline reports whether an entry is YAML and not a path.
func Inline(entry string) bool {
	return strings.Contains(entry, "\n") || strings.HasPrefix(entry, "{")
}

// Patches returns the files and the inline texts that patch objects.
func Patches(k *types.Kustomization) []string {
	var entries []string
	for _, patch := range slices.Concat(k.Patches, k.PatchesJson6902) { //nolint:staticcheck // Still in use.
		entries = append(entries, cmp.Or(patch.Path, patch.Patch+"\n"))
	}
	for _, patch := range k.PatchesStrategicMerge { //nolint:staticcheck // Still in use.
		entries = append(entries, string(patch))
	}
	return entries
}

// Settings returns the files that steer the build, other than patches.
func Settings(k *types.Kustomization) []string {
	files := slices.Concat(k.Crds, k.Configurations, []string{k.OpenAPI["path"]})
	for _, replacement := range k.Replacements {
		files = append(files, replacement.Path)
	}
	return slices.DeleteFunc(files, func(file string) bool { return file == "" })
}

// GeneratorFiles returns the files that go into generated ConfigMaps and Secrets.
func GeneratorFiles(k *types.Kustomization) (configMaps, secrets []string) {
	for _, generator := range k.ConfigMapGenerator {
		configMaps = append(configMaps, sourceFiles(generator.KvPairSources)...)
	}
	for _, generator := range k.SecretGenerator {
		secrets = append(secrets, sourceFiles(generator.KvPairSources)...)
	}
	return configMaps, secrets
}

// A generator is an entry of configMapGenerator or secretGenerator.
type generator struct {
	types.GeneratorArgs
	kind  string
	field string
	index int
}

func generators(k *types.Kustomization) []generator {
	var all []generator
	for i, g := range k.ConfigMapGenerator {
		all = append(all, generator{g.GeneratorArgs, manifest.ConfigMap.Kind, "configMapGenerator", i})
	}
	for i, g := range k.SecretGenerator {
		all = append(all, generator{g.GeneratorArgs, manifest.Secret.Kind, "secretGenerator", i})
	}
	return all
}

func sourceFiles(sources types.KvPairSources) []string {
	files := slices.Clone(sources.EnvSources)
	if sources.EnvSource != "" {
		files = append(files, sources.EnvSource)
	}
	for _, source := range sources.FileSources {
		files = append(files, source[strings.Index(source, "=")+1:])
	}
	return files
}

// A Chart is a Helm chart that a kustomization inflates.
type Chart struct {
	types.HelmGlobals
	types.HelmChart
}

// Charts returns the charts that a kustomization inflates.
func Charts(k *types.Kustomization) []Chart {
	legacy, globals := types.SplitHelmParameters(k.HelmChartInflationGenerator)
	if k.HelmGlobals != nil {
		globals = *k.HelmGlobals
	}
	var charts []Chart
	for _, chart := range slices.Concat(k.HelmCharts, legacy) {
		charts = append(charts, Chart{globals, chart})
	}
	return charts
}

// Dir returns the folder where kustomize looks for the chart, or pulls it to.
func (c Chart) Dir() string {
	home := cmp.Or(c.ChartHome, types.HelmDefaultHome)
	if c.Version != "" && c.Repo != "" {
		home = path.Join(home, c.Name+"-"+c.Version)
	}
	return path.Join(home, c.Name)
}

// Values returns the chart's values files.
func (c Chart) Values() []string {
	if c.ValuesFile == "" {
		return c.AdditionalValuesFiles
	}
	return append([]string{c.ValuesFile}, c.AdditionalValuesFiles...)
}
