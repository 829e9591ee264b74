package argocd

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/source/fetch"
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

// chart adds the settings to a release that has the Application's name and namespace. Beside an error it
// returns the files that it can, so that an edit of one is known to reach the Application.
func (h *helmSpec) chart(release deployer.Chart, paths valuePaths) (*deployer.Chart, error) {
	release.Release = cmp.Or(h.ReleaseName, release.Release)
	release.Namespace = cmp.Or(h.Namespace, release.Namespace)
	release.KubeVersion = h.KubeVersion
	release.APIVersions = h.APIVersions
	release.SkipCRDs = h.SkipCRDs
	release.SkipSchema = h.SkipSchema

	files, firstErr := h.valueFiles(paths)
	release.Values = files
	release.MoreValues = h.pluginFiles(paths)
	release.NeedsPlugin = release.MoreValues != ""
	inline, err := h.inlineValues()
	firstErr = cmp.Or(firstErr, err)
	if inline != "" {
		release.Values = append(release.Values, deployer.Values{YAML: inline})
	}
	release.Values = append(release.Values, h.parameters(paths.variables)...)
	for _, parameter := range h.FileParameters {
		file, err := paths.resolve(parameter.Path)
		firstErr = cmp.Or(firstErr, err)
		file.SetFile = parameter.Name
		release.Values = append(release.Values, file)
	}
	return &release, firstErr
}

// valueFiles has each file count once: where the list first names it, or else at the first glob that matches it.
func (h *helmSpec) valueFiles(paths valuePaths) ([]deployer.Values, error) {
	var files []deployer.Values
	var firstErr error
	for _, name := range h.ValueFiles {
		if paths.isFetchedByPlugin(name) {
			continue
		}
		file, isEncrypted := paths.encryptedFile(name)
		if !isEncrypted {
			var err error
			file, err = paths.resolve(name)
			firstErr = cmp.Or(firstErr, err)
		}
		file.Optional = file.Optional || h.IgnoreMissing
		isSame := func(other deployer.Values) bool {
			return other.File == file.File && other.Encrypted == file.Encrypted && paths.shareRoot(file, other)
		}
		if !slices.ContainsFunc(files, isSame) {
			files = append(files, file)
		}
	}
	for i, glob := range files {
		for j, other := range files {
			comesFirst := j < i || !other.IsGlob()
			if glob.IsGlob() && comesFirst && paths.shareRoot(glob, other) {
				files[i].Except = append(files[i].Except, other.File)
			}
		}
	}
	return files, firstErr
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
func (h *helmSpec) parameters(vars *variables) []deployer.Values {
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
	var layers []deployer.Values
	for _, name := range slices.Sorted(maps.Keys(typed)) {
		layers = append(layers, deployer.Values{Set: name + "=" + typed[name]})
	}
	for _, name := range slices.Sorted(maps.Keys(text)) {
		layers = append(layers, deployer.Values{SetString: name + "=" + text[name]})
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
	from fetch.Ref
	dir  string
	// refs holds the files of the Application's other sources, under names such as $values.
	refs      map[string]fetch.Ref
	variables *variables
}

// shareRoot reports whether two paths start in the same files.
func (p valuePaths) shareRoot(a, b deployer.Values) bool {
	return *cmp.Or(a.From, &p.from) == *cmp.Or(b.From, &p.from)
}

func (p valuePaths) resolve(name string) (deployer.Values, error) {
	first, rest, _ := strings.Cut(name, "/")
	if from, found := p.refs[first]; found {
		return deployer.Values{File: path.Clean("./" + p.variables.expand(rest)), From: &from}, nil
	}
	looksLikeRef := strings.HasPrefix(first, "$") && rest != "" && p.variables.expand(first) == ""
	if looksLikeRef && len(p.refs) > 0 {
		return deployer.Values{}, fmt.Errorf("the values file %s names a ref that no source has", name)
	}
	name = p.variables.expand(name)
	scheme, address, isURL := strings.Cut(name, "://")
	switch {
	case isURL && scheme != "http" && scheme != "https":
		// In an address of helm-secrets, the file may follow "KEY?" or "BACKEND!".
		file := p.local(address[strings.LastIndexAny(address, "?!")+1:])
		return file, pluginError{unknownError(fmt.Sprintf("a Helm plugin reads its values from %s://, which was not run", scheme))}
	case isURL:
		return deployer.Values{File: name}, nil
	}
	return p.local(name), nil
}

func (p valuePaths) local(name string) deployer.Values {
	if path.IsAbs(name) {
		return deployer.Values{File: path.Clean("." + name)}
	}
	return deployer.Values{File: path.Join(p.dir, name)}
}
