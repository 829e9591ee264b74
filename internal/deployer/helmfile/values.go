package helmfile

import (
	"cmp"
	"errors"
	"path"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/source/fetch"
	"github.com/org/diffbot/render/helm"
)

// addLayers gives a chart the values of its release, in the order in which helm gets them.
func (rr releaseReader) addLayers(r spec, chart *deployer.Chart) error {
	var failed error
	render := func(text string) string {
		rendered, err := rr.renderFor(r, rr.state.file, text)
		failed = cmp.Or(failed, err)
		return rendered
	}
	add := func(layers []deployer.Values, err error) {
		chart.Values = append(chart.Values, layers...)
		failed = cmp.Or(failed, err)
	}
	for i, layer := range append(r.ValuesTemplate, r.Values...) {
		switch layer := layer.(type) {
		case string:
			add(rr.fileLayers(r, render(layer), chart))
		case map[string]any:
			if i < len(r.ValuesTemplate) {
				layer = helm.ReplaceValues(layer, func(_ deployer.ValuePath, value any) any {
					if text, isText := value.(string); isText {
						return render(text)
					}
					return value
				})
			}
			text, err := yaml.Marshal(layer)
			values, unknown := yamlLayer(string(text), chart)
			add([]deployer.Values{values}, cmp.Or(err, unknown))
		default:
			add(nil, errors.New("it has values that are neither a map nor a file"))
		}
	}
	for _, written := range r.Secrets {
		add(nil, rr.addSecrets(r, render(written), chart))
	}
	for _, set := range r.Set {
		if set.File == "" {
			flag, err := setFlag(set, chart)
			add([]deployer.Values{{Set: flag}}, err)
			continue
		}
		name, err := locate(path.Dir(rr.state.file), set.File)
		if err == nil && !rr.files.exists(name) {
			// Such a file is most often a key or a certificate that is kept out of Git.
			chart.Computed = append(chart.Computed, digest(set.Name, name))
			add([]deployer.Values{{Set: escape(set.Name) + "=" + deployer.UnknownValue}}, unknownIn(set.Name))
			continue
		}
		add([]deployer.Values{{SetFile: escape(set.Name) + "=", File: name, From: &fetch.Ref{}}}, cmp.Or(err, unknownIn(set.Name)))
	}
	for _, set := range r.SetString {
		flag, err := setFlag(set, chart)
		add([]deployer.Values{{SetString: flag}}, err)
	}
	return failed
}

// fileLayers leaves a plain file for Helm to read, and so to report if it is missing or broken.
func (rr releaseReader) fileLayers(r spec, pattern string, chart *deployer.Chart) ([]deployer.Values, error) {
	names, err := rr.files.glob(path.Dir(rr.state.file), pattern)
	if err != nil {
		return nil, err
	}
	var layers []deployer.Values
	for _, name := range names {
		layer := deployer.Values{File: name, From: &fetch.Ref{}, Optional: mayBeMissing(r.MissingFileHandler)}
		text, missing := rr.files.open(name)
		if missing == nil && isTemplate(name) {
			if text, err = rr.renderFor(r, name, text); err != nil && !holdsUnknown(text) {
				return nil, err
			}
			layer = deployer.Values{YAML: text}
		}
		if holdsUnknown(text) {
			if layer, err = yamlLayer(text, chart); err != nil {
				return nil, err
			}
		}
		layers = append(layers, layer)
	}
	return layers, nil
}

// addSecrets gives a chart the files under secrets, which are never decrypted.
func (rr releaseReader) addSecrets(r spec, pattern string, chart *deployer.Chart) error {
	names, err := rr.files.glob(path.Dir(rr.state.file), pattern)
	for _, name := range names {
		text, missing := rr.files.open(name)
		if missing == nil && (isTemplate(name) || !showsKeys(text)) {
			chart.Unreadable = append(chart.Unreadable, digest(text))
			chart.MoreValues = cmp.Or(chart.MoreValues, name)
			continue
		}
		layer := deployer.Values{File: name, From: &fetch.Ref{}, Encrypted: true, Optional: mayBeMissing(r.MissingFileHandler)}
		chart.Values = append(chart.Values, layer)
	}
	return err
}

// showsKeys reports whether SOPS encrypted a file value by value. What it takes for binary is one text under data.
func showsKeys(text string) bool {
	var values map[string]any
	if yaml.Unmarshal([]byte(text), &values) != nil {
		return false
	}
	isBinary := len(values) == 2 && manifest.String(values, "data") != ""
	return manifest.Field(values, "sops", "mac") != nil && !isBinary
}

var escape = strings.NewReplacer("{", `\{`, "}", `\}`, ",", `\,`).Replace

// flag returns the argument of helm's --set.
func (p parameter) flag() string {
	if len(p.Values) == 0 {
		return escape(p.Name) + "=" + escape(p.Value)
	}
	items := make([]string, len(p.Values))
	for i, item := range p.Values {
		items[i] = escape(item)
	}
	return escape(p.Name) + "={" + strings.Join(items, ",") + "}"
}
