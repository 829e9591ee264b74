package argocd

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/org/diffbot/internal/fetch"
	"github.com/org/diffbot/internal/gitops"
)

type helmSpec struct {
	ReleaseName   string         `json:"releaseName"`
	Namespace     string         `json:"namespace"`
	ValueFiles    []string       `json:"valueFiles"`
	IgnoreMissing bool           `json:"ignoreMissingValueFiles"`
	Values        string         `json:"values"`
	ValuesObject  map[string]any `json:"valuesObject"`
	Parameters    []struct {
		Name        string `json:"name"`
		Value       string `json:"value"`
		ForceString bool   `json:"forceString"`
	} `json:"parameters"`
	FileParameters []struct {
		Name string `json:"name"`
		Path string `json:"path"`
	} `json:"fileParameters"`
	KubeVersion string   `json:"kubeVersion"`
	APIVersions []string `json:"apiVersions"`
	SkipCRDs    bool     `json:"skipCrds"`
	SkipSchema  bool     `json:"skipSchemaValidation"`
}

// chart adds the settings to a release that has the Application's name and namespace.
func (h *helmSpec) chart(release gitops.Chart, paths valuePaths) (*gitops.Chart, error) {
	release.Release = cmp.Or(h.ReleaseName, release.Release)
	release.Namespace = cmp.Or(h.Namespace, release.Namespace)
	release.KubeVersion = h.KubeVersion
	release.APIVersions = h.APIVersions
	release.SkipCRDs = h.SkipCRDs
	release.SkipSchema = h.SkipSchema

	seen := map[string]bool{}
	for _, name := range h.ValueFiles {
		file, err := paths.resolve(name)
		if err != nil {
			return nil, err
		}
		file.Optional = h.IgnoreMissing
		if !seen[name] {
			release.Values = append(release.Values, file)
		}
		seen[name] = true
	}
	inline, err := h.inlineValues()
	if err != nil {
		return nil, err
	}
	if inline != "" {
		release.Values = append(release.Values, gitops.Values{YAML: inline})
	}
	release.Values = append(release.Values, h.parameters(paths.variables)...)
	for _, parameter := range h.FileParameters {
		file, err := paths.resolve(parameter.Path)
		if err != nil {
			return nil, err
		}
		file.SetFile = parameter.Name
		release.Values = append(release.Values, file)
	}
	return &release, nil
}

// inlineValues returns valuesObject, which replaces values and is not merged with it.
func (h *helmSpec) inlineValues() (string, error) {
	if h.ValuesObject == nil {
		return h.Values, nil
	}
	encoded, err := json.Marshal(h.ValuesObject)
	return string(encoded), err
}

// parameters come as helm takes its flags: each --set, then each --set-string. The last of a name counts.
func (h *helmSpec) parameters(vars *variables) []gitops.Values {
	typed := map[string]string{}
	text := map[string]string{}
	for _, parameter := range h.Parameters {
		value := escapeCommas(vars.expand(parameter.Value))
		if parameter.ForceString {
			text[parameter.Name] = value
		} else {
			typed[parameter.Name] = value
		}
	}
	var layers []gitops.Values
	for _, name := range slices.Sorted(maps.Keys(typed)) {
		layers = append(layers, gitops.Values{Set: name + "=" + typed[name]})
	}
	for _, name := range slices.Sorted(maps.Keys(text)) {
		layers = append(layers, gitops.Values{SetString: name + "=" + text[name]})
	}
	return layers
}

// escapeCommas keeps a value in one piece, unless it is a list such as {a,b}.
func escapeCommas(value string) string {
	if strings.HasPrefix(value, "{") && strings.HasSuffix(value, "}") {
		return value
	}
	return strings.NewReplacer(`\,`, `\,`, `,`, `\,`).Replace(value)
}

// valuePaths says where the files of values are that a source names.
type valuePaths struct {
	dir string
	// refs holds the files of the Application's other sources, under names such as $values.
	refs      map[string]fetch.Ref
	variables *variables
}

func (p valuePaths) resolve(name string) (gitops.Values, error) {
	first, rest, _ := strings.Cut(name, "/")
	if from, found := p.refs[first]; found {
		return gitops.Values{File: path.Clean("./" + p.variables.expand(rest)), From: &from}, nil
	}
	if strings.HasPrefix(first, "$") && rest != "" && p.variables.expand(first) == "" && len(p.refs) > 0 {
		return gitops.Values{}, fmt.Errorf("the values file %s names a ref that no source has", name)
	}
	name = p.variables.expand(name)
	scheme, _, isURL := strings.Cut(name, "://")
	switch {
	case isURL && scheme != "http" && scheme != "https":
		return gitops.Values{}, unknownError(fmt.Sprintf("a Helm plugin reads its values from %s://, which was not run", scheme))
	case isURL:
		return gitops.Values{File: name}, nil
	case path.IsAbs(name):
		return gitops.Values{File: path.Clean("." + name)}, nil
	}
	return gitops.Values{File: path.Join(p.dir, name)}, nil
}
