package argocd

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/secret"
	"github.com/org/diffbot/internal/source/tree"
)

// overrideFiles are where a folder overrides its Application's source. Argo CD Image Updater writes them.
func overrideFiles(application *manifest.Manifest, dir string) []string {
	names := []string{
		path.Join(dir, ".argocd-source.yaml"),
		path.Join(dir, ".argocd-source-"+application.GetName()+".yaml"),
	}
	if namespace := application.GetNamespace(); namespace != "" {
		names = append(names, path.Join(dir, ".argocd-source-"+namespace+"_"+application.GetName()+".yaml"))
	}
	return names
}

func applyOverrides(source map[string]any, files fs.FS, names []string) (map[string]any, error) {
	for _, name := range names {
		content, err := tree.ReadFile(files, name)
		if errors.Is(err, tree.ErrTooLarge) {
			return nil, err
		}
		if err != nil {
			continue
		}
		source, err = patched(source, manifest.UTF8(content), jsonpatch.MergePatch)
		if err != nil {
			return nil, fmt.Errorf("%s is not a valid override: %w", name, err)
		}
	}
	return source, nil
}

// yamlToJSON refuses aliases that expand without bound. Its errors quote no value.
func yamlToJSON(text []byte) ([]byte, error) {
	if err := manifest.CheckAliases(text); err != nil {
		return nil, err
	}
	converted, err := yaml.YAMLToJSON(text)
	if err != nil {
		return nil, errors.New("invalid YAML: " + secret.DropDumps(strings.TrimPrefix(err.Error(), "yaml: ")))
	}
	return converted, nil
}

// patched applies a patch that is written in YAML, with a function that merges JSON.
func patched(fields map[string]any, patchYAML []byte, merge func(document, patch []byte) ([]byte, error)) (map[string]any, error) {
	patch, err := yamlToJSON(patchYAML)
	if err != nil || string(patch) == "null" {
		return fields, err
	}
	if patch[0] != '{' {
		return nil, errors.New("it is not a map")
	}
	encoded, err := json.Marshal(fields)
	if err != nil {
		return nil, err
	}
	encoded, err = merge(encoded, patch)
	if err != nil {
		return nil, err
	}
	var merged map[string]any
	err = kubejson.Unmarshal(encoded, &merged)
	return merged, err
}
