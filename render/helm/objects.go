package helm

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/secret"
	"github.com/org/diffbot/render/build"
)

// A chartObject is a manifest, with the template that wrote it.
type chartObject struct {
	*manifest.Manifest
	template string
	// refused is what kustomize has against it, if anything.
	refused refusal
}

// separator is Helm's, which unlike YAML's may be followed by the next document's first line.
var separator = regexp.MustCompile(`(?m)^---[ \t]*`)

// A decoder turns a chart's text into objects.
type decoder struct {
	settings deployer.Chart
	origins  origins
	crdFiles crdFiles
}

// objects returns what the templates wrote, as the deployer would apply it.
func (d decoder) objects(out output) ([]chartObject, *fault) {
	files := d.origins.ofTemplates(out.chart)
	var objects []chartObject
	refusals := map[manifest.ID]refusal{}
	for _, name := range slices.Sorted(maps.Keys(out.texts)) {
		if strings.HasSuffix(name, "NOTES.txt") {
			continue
		}
		for _, document := range separator.Split(strings.TrimLeft(out.texts[name], " \t\r\n"), -1) {
			found, cause, err := d.decode([]byte(strings.TrimLeft(document, " \t\r\n")))
			if err != nil {
				return nil, &fault{Error: build.Error{File: files[name], Message: "in what the template writes, " + err.Error()}, template: name}
			}
			for _, o := range found {
				m := &manifest.Manifest{Object: o, Origin: manifest.Origin{File: files[name]}}
				objects = append(objects, chartObject{Manifest: m, template: name})
				if cause != "" {
					refusals[m.ID()] = refusal{cause, IsHook(o)}
				}
			}
		}
		if len(objects) > manifest.MaxObjects {
			return nil, errorf("the chart has more than the limit of %d objects", manifest.MaxObjects)
		}
	}
	d.refuseRepeated(objects, refusals)
	objects = withoutDuplicates(objects, d.settings.Namespace)
	var plain, edited []chartObject
	for _, o := range objects {
		if d.settings.PlainHooks && IsHook(o.Object) || o.GetName() == "" {
			plain = append(plain, o)
		} else {
			edited = append(edited, o)
		}
	}
	edited, err := postRender(edited, d.settings.PostRenderers)
	if err != nil {
		return nil, errorf("a post-renderer fails: %s", secret.DropDumps(err.Error()))
	}
	for _, o := range edited {
		AddMetadata(o.Object, "labels", d.settings.Labels)
		AddMetadata(o.Object, "annotations", d.settings.Annotations)
		if d.settings.Installed {
			markInstalled(o.Object, d.settings.Release, d.settings.Namespace)
		}
	}
	objects = slices.Concat(edited, plain)
	for i, o := range objects {
		objects[i].refused = refusals[o.ID()]
	}
	return objects, nil
}

// withoutDuplicates keeps the last of the objects that share an identity, though none gives way to a hook.
func withoutDuplicates(objects []chartObject, namespace string) []chartObject {
	var kept []chartObject
	index := map[manifest.ID]int{}
	for _, o := range objects {
		id := o.ID()
		if id.Namespace == "" || manifest.ClusterScoped(id.GroupKind) {
			id.Namespace = namespace
		}
		at, found := index[id]
		switch {
		case !found:
			index[id] = len(kept)
			kept = append(kept, o)
		case !IsHook(o.Object) || IsHook(kept[at].Object):
			kept[at] = o
		}
	}
	return kept
}

// AddMetadata adds labels or annotations. It leaves malformed metadata as it is, for the server to refuse.
func AddMetadata(o *manifest.Object, field string, entries map[string]string) {
	metadata := manifest.Map(o.Object, "metadata")
	if metadata[field] == nil && len(entries) > 0 {
		metadata[field] = map[string]any{}
	}
	if existing, ok := metadata[field].(map[string]any); ok {
		for key, value := range entries {
			existing[key] = value
		}
	}
}

// templateAnnotation carries an object's template through kustomize. Helm does the same, under this name.
const templateAnnotation = "postrenderer.helm.sh/postrender-filename"

func postRender(objects []chartObject, renderers []types.Kustomization) ([]chartObject, error) {
	if len(renderers) == 0 || len(objects) == 0 {
		return objects, nil
	}
	origins := map[string]manifest.Origin{}
	var text bytes.Buffer
	for _, o := range objects {
		origins[o.template] = o.Origin
		AddMetadata(o.Object, "annotations", map[string]string{templateAnnotation: o.template})
		encoded, err := yaml.Marshal(o.Object.Object)
		if err != nil {
			return nil, err
		}
		text.WriteString("---\n")
		text.Write(encoded)
	}
	built := text.Bytes()
	for _, renderer := range renderers {
		var err error
		built, err = kustomize(built, renderer)
		if err != nil {
			return nil, err
		}
	}
	decoded, err := manifest.Decode(built)
	var rendered []chartObject
	for _, o := range decoded {
		annotations := manifest.Map(o.Object, "metadata", "annotations")
		template, _ := annotations[templateAnnotation].(string)
		delete(annotations, templateAnnotation)
		if len(annotations) == 0 {
			delete(manifest.Map(o.Object, "metadata"), "annotations")
		}
		rendered = append(rendered, chartObject{Manifest: &manifest.Manifest{Object: o, Origin: origins[template]}, template: template})
	}
	return rendered, err
}

func kustomize(resources []byte, k types.Kustomization) ([]byte, error) {
	const name = "chart.yaml"
	k.Resources = []string{name}
	encoded, err := json.Marshal(k)
	files := filesys.MakeFsInMemory()
	err = errors.Join(err, files.WriteFile(name, resources), files.WriteFile("kustomization.yaml", encoded))
	if err != nil {
		return nil, err
	}
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionNone
	built, err := krusty.MakeKustomizer(options).Run(files, ".")
	if err != nil {
		return nil, err
	}
	return built.AsYaml()
}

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
