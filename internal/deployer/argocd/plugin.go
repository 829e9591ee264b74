package argocd

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
)

// pluginSpec is the part of a source that asks for a config management plugin.
type pluginSpec struct {
	Name string `json:"name"`
}

// withoutPlugin returns the built-in settings that a source's plugin amounts to, or a pluginError.
// detected is the format that the source's folder suggests.
func (r sourceReader) withoutPlugin(build buildSpec, detected deployer.Format, vars *variables) (buildSpec, error) {
	// A plugin beside other settings is for format to refuse.
	if build.Plugin == nil || build != (buildSpec{Plugin: build.Plugin}) {
		return build, nil
	}
	name := build.Plugin.Name
	defined := definedBuild(r.env, name, vars)
	var as string
	if i := slices.IndexFunc(r.plugins, func(p deployer.Plugin) bool { return p.Name == name }); i >= 0 {
		as = r.plugins[i].As
	}
	switch {
	case as == "kustomize":
		// Its flags are unknown, and a wrong guess must not fail the build.
		return buildSpec{Kustomize: cmp.Or(defined.Kustomize, &kustomizeSpec{flags: &kustomizeFlags{helm: true, loadAnywhere: true}})}, nil
	case as == "helm":
		return buildSpec{Helm: deployer.OrZero(defined.Helm)}, nil
	case as == "directory":
		return buildSpec{Directory: &directorySpec{}}, nil
	case defined != buildSpec{}:
		return defined, nil
	}
	const cause = unknownError("Argo CD builds it with a plugin, which was not run")
	return build, pluginError{fixableError{cause, pluginFix(name, detected)}}
}

func pluginFix(name string, detected deployer.Format) finding.Fix {
	switch detected {
	case deployer.FormatChart:
		return config.Suggest(finding.AsHelm, deployer.Plugin{Name: name, As: "helm"})
	case deployer.FormatDirectory:
		return config.Suggest(finding.AsDirectory, deployer.Plugin{Name: name, As: "directory"})
	default:
		return config.Suggest(finding.AsKustomize, deployer.Plugin{Name: name, As: "kustomize"})
	}
}

// definedBuild returns what all of the repository's definitions of a plugin amount to. It is the zero
// value if there is none, if they differ, or if one does more than run kustomize or helm.
func definedBuild(env deployer.Environment, name string, vars *variables) buildSpec {
	searcher, ok := env.(deployer.Searcher)
	if !ok || name == "" {
		return buildSpec{}
	}
	var definitions []map[string]any
	for _, text := range searcher.Search(generateKey) {
		definitions = append(definitions, definitionsInText(text, name, 0)...)
	}
	var agreed buildSpec
	for i, definition := range definitions {
		build := plainBuild(definition, vars)
		if i > 0 && !reflect.DeepEqual(build, agreed) {
			return buildSpec{}
		}
		agreed = build
	}
	return agreed
}

const (
	// generateKey is in the text of every definition.
	generateKey = "generate:"
	// maxEmbedding is how deep YAML is looked for in the strings of YAML, as in a ConfigMap among inline values.
	maxEmbedding = 3
)

func definitionsInText(text []byte, name string, depth int) []map[string]any {
	var found []map[string]any
	for _, document := range manifest.Documents(text) {
		if !strings.Contains(string(document), generateKey) {
			continue
		}
		// What does not parse, such as a chart's template, defines nothing that can be read.
		if value, err := fromYAML[any](string(document)); err == nil {
			found = append(found, definitionsIn(value, name, depth)...)
		}
	}
	return found
}

// definitionsIn returns the specs of a plugin: from a ConfigManagementPlugin, or from the values of Argo CD's chart.
func definitionsIn(value any, name string, depth int) []map[string]any {
	var found []map[string]any
	switch value := value.(type) {
	case string:
		if depth < maxEmbedding && strings.Contains(value, generateKey) {
			return definitionsInText([]byte(value), name, depth+1)
		}
	case []any:
		for _, item := range value {
			found = append(found, definitionsIn(item, name, depth)...)
		}
	case map[string]any:
		specs := manifest.Map(value, "cmp", "plugins")
		if value["kind"] == "ConfigManagementPlugin" {
			specs = map[string]any{manifest.String(value, "metadata", "name"): value["spec"]}
		}
		for key := range specs {
			spec := manifest.Map(specs, key)
			// An Application names a plugin that has a version as NAME-VERSION.
			if version := manifest.String(spec, "version"); version != "" {
				key += "-" + version
			}
			if key == name {
				found = append(found, spec)
			}
		}
		for _, item := range value {
			found = append(found, definitionsIn(item, name, depth)...)
		}
	}
	return found
}

// pluginRemarks says so if a source passes settings to a plugin that only the configuration describes.
func (r sourceReader) pluginRemarks() []string {
	for _, source := range r.spec.sources() {
		plugin := manifest.Map(source, "plugin")
		hasSettings := len(manifest.Maps(plugin, "env"))+len(manifest.Maps(plugin, "parameters")) > 0
		isListed := slices.ContainsFunc(r.plugins, func(p deployer.Plugin) bool { return p.Name == manifest.String(plugin, "name") })
		if hasSettings && isListed {
			return []string{"Its plugin was not run, so it is shown without the plugin's env and parameters."}
		}
	}
	return nil
}
