package flux

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
)

// anyInput stands in a template for what an action would print.
const anyInput = "DIFFBOT_INPUT"

var (
	templateAction = regexp.MustCompile(`(?s)<<.*?>>`)
	onlyActions    = regexp.MustCompile(`(?m)^[ \t]*(` + anyInput + `[ \t]*)+$`)
)

// withUnknownInputs ties a set to what its releases and Kustomizations would read, since they are not rendered.
func withUnknownInputs(ctx context.Context, env deployer.Environment, app deployer.App, set *manifest.Manifest, spec resourceSetSpec) deployer.App {
	for _, object := range writtenObjects(spec) {
		namespace := cmp.Or(manifest.String(object, "metadata", "namespace"), set.GetNamespace())
		if strings.Contains(namespace, anyInput) {
			namespace = ""
		}
		for _, ref := range slices.Concat(manifest.Maps(object, "spec", "valuesFrom"), manifest.Maps(object, "spec", "postBuild", "substituteFrom")) {
			id := manifest.ID{GroupKind: schema.GroupKind{Kind: manifest.String(ref, "kind")}, Namespace: namespace, Name: manifest.String(ref, "name")}
			for _, m := range findAny(ctx, env, id) {
				app.Definition = append(app.Definition, m.GetName(), m.Object.Object["data"], m.Object.Object["stringData"])
			}
		}
		app.MayRead = append(app.MayRead, pathPrefixes(object)...)
	}
	app.Hint = finding.UnknownApps.Warn(set.ID().String(), app.Unknown)
	return app
}

// writtenObjects returns the objects of a set's templates, with anyInput for each action. It passes over those that are no YAML then.
func writtenObjects(spec resourceSetSpec) []map[string]any {
	var objects []map[string]any
	for _, templates := range append([]resourceTemplates{spec.resourceTemplates}, spec.Steps...) {
		text := onlyActions.ReplaceAllString(templateAction.ReplaceAllString(templates.ResourcesTemplate, anyInput), "")
		var documents [][]byte
		for _, document := range manifest.Documents([]byte(text)) {
			documents = append(documents, document)
		}
		for _, resource := range templates.Resources {
			// It was decoded from YAML.
			written, _ := yaml.Marshal(resource)
			documents = append(documents, templateAction.ReplaceAll(written, []byte(anyInput)))
		}
		for _, document := range documents {
			var object map[string]any
			if yaml.Unmarshal(document, &object) == nil {
				objects = append(objects, object)
			}
		}
	}
	return objects
}

// findAny returns the ConfigMaps or Secrets that a name may stand for. One that is nothing but an input tells of none.
func findAny(ctx context.Context, env deployer.Environment, id manifest.ID) []*manifest.Manifest {
	if id.GroupKind != manifest.ConfigMap && id.GroupKind != manifest.Secret {
		return nil
	}
	if !strings.Contains(id.Name, anyInput) {
		if found, err := env.Find(ctx, id); err == nil {
			return []*manifest.Manifest{found}
		}
		return nil
	}
	pattern := strings.ReplaceAll(id.Name, anyInput, "*")
	if strings.Trim(pattern, "*-.") == "" {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(env.List(ctx, id.GroupKind, "")), func(m *manifest.Manifest) bool {
		isElsewhere := id.Namespace != "" && cmp.Or(m.GetNamespace(), id.Namespace) != id.Namespace
		return isElsewhere || !field.Glob(pattern, m.GetName())
	})
}

// pathPrefixes returns the fixed start of each path that a release or a Kustomization reads from a Git repository.
// A source that is made for each input holds that input's own files.
func pathPrefixes(object map[string]any) []string {
	spec := manifest.Map(object, "spec")
	if chart := manifest.Map(spec, "chart", "spec"); chart != nil {
		spec = chart
	}
	source := manifest.Map(spec, "sourceRef")
	if source["kind"] != "GitRepository" || strings.Contains(manifest.String(source, "name"), anyInput) {
		return nil
	}
	var prefixes []string
	manifest.EachString([]any{spec["path"], spec["chart"], spec["valuesFiles"]}, func(name string) {
		fixed, _, _ := strings.Cut(name, anyInput)
		prefixes = append(prefixes, deployer.PathPrefix(fixed))
	})
	return prefixes
}
