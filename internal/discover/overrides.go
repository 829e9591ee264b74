package discover

import (
	"encoding/json"
	"path"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/internal/manifest"
	"github.com/org/diffbot/internal/tree"
)

// overrideFiles are where a folder overrides its Application's source. Argo CD Image Updater writes them.
func overrideFiles(application *manifest.Object, dir string) []string {
	return []string{
		path.Join(dir, ".argocd-source.yaml"),
		path.Join(dir, ".argocd-source-"+application.GetName()+".yaml"),
		path.Join(dir, ".argocd-source-"+application.GetNamespace()+"_"+application.GetName()+".yaml"),
	}
}

// withOverrides returns an Application as its folder's override files leave it, and the first of
// them that cannot be read.
func (r *revision) withOverrides(application *manifest.Object, dir string) (_ *manifest.Object, broken string) {
	for _, name := range overrideFiles(application, dir) {
		content, err := tree.ReadFile(r.fsys, name)
		if err != nil {
			continue
		}
		source, err := mergePatch(manifest.Map(application.Object, "spec", "source"), manifest.UTF8(content))
		if err != nil {
			return application, name
		}
		application = application.DeepCopy()
		manifest.Map(application.Object, "spec")["source"] = source
	}
	return application, ""
}

func mergePatch(fields map[string]any, patchYAML []byte) (merged map[string]any, err error) {
	if err := manifest.CheckAliases(patchYAML); err != nil {
		return nil, err
	}
	patch, err := yaml.YAMLToJSON(patchYAML)
	if err != nil || string(patch) == "null" {
		return fields, err
	}
	encoded, err := json.Marshal(fields)
	if err == nil {
		encoded, err = jsonpatch.MergePatch(encoded, patch)
	}
	if err == nil {
		err = kubejson.Unmarshal(encoded, &merged)
	}
	return merged, err
}
