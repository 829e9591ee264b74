package discover

import (
	"cmp"
	"path"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/discover/files"
	"github.com/org/diffbot/internal/source/tree"
)

// fleetKey tells the fleet.yaml of a Rancher Fleet bundle from another file of that name.
var fleetKey = regexp.MustCompile(`(?m)^(defaultNamespace|namespace|helm|kustomize|yaml|targetCustomizations|dependsOn):`)

// fleetOptions are the settings of a bundle, or those that it has on some clusters.
type fleetOptions struct {
	Namespace        string `yaml:"namespace"`
	DefaultNamespace string `yaml:"defaultNamespace"`
	Helm             struct {
		Repo        string   `yaml:"repo"`
		Chart       string   `yaml:"chart"`
		Version     string   `yaml:"version"`
		ReleaseName string   `yaml:"releaseName"`
		ValuesFiles []string `yaml:"valuesFiles"`
	} `yaml:"helm"`
}

func fleetBundles(r *files.Revision) []outsideApp {
	var apps []outsideApp
	for _, name := range r.Files() {
		isNamed := path.Base(name) == "fleet.yaml" || path.Base(name) == "fleet.yml"
		if isNamed && !examplePath.MatchString(name) && len(r.Summary(name).Types) == 0 && fleetKey.Match(r.Summary(name).Text) {
			apps = append(apps, fleetBundle(r, name))
		}
	}
	return apps
}

func fleetBundle(r *files.Revision, file string) outsideApp {
	var bundle struct {
		Options        fleetOptions   `yaml:",inline"`
		Customizations []fleetOptions `yaml:"targetCustomizations"`
	}
	// A bundle that does not parse still holds its folder.
	_ = yaml.Unmarshal(r.Summary(file).Text, &bundle)
	dir, options := path.Dir(file), bundle.Options
	valuesOf := func(o fleetOptions) []string {
		var names []string
		for _, name := range o.Helm.ValuesFiles {
			names = append(names, path.Join(dir, name))
		}
		return names
	}
	app := outsideApp{name: "the Fleet bundle of " + file, settings: append(valuesOf(options), file)}
	for _, customization := range bundle.Customizations {
		app.settings = slices.Concat(app.settings, valuesOf(customization))
	}
	app.reads = func(name string) bool {
		return tree.Within(name, dir) && (isData(name) || isManifest(r, name))
	}
	app.release = locateChart(r, dir, config.Release{
		Name: options.Helm.ReleaseName, Namespace: cmp.Or(options.Namespace, options.DefaultNamespace),
		Repository: options.Helm.Repo, Chart: options.Helm.Chart, Version: options.Helm.Version, ValueFiles: valuesOf(options),
	})
	return app
}
