package flux

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
)

type instanceSpec struct {
	Sync *struct {
		Name string `json:"name"`
		Kind string `json:"kind"`
		URL  string `json:"url"`
		Ref  string `json:"ref"`
		Path string `json:"path"`
	} `json:"sync"`
	Kustomize struct {
		Patches []types.Patch `json:"patches"`
	} `json:"kustomize"`
}

// instance returns what a FluxInstance syncs. For that the operator makes a source and a Kustomization.
func instance(ctx context.Context, object *manifest.Manifest, env deployer.Environment) deployer.App {
	// The dry run of the instance itself reports a field of the wrong type.
	spec, _ := decodeSpec[instanceSpec](object.Object)
	if spec.Sync == nil {
		return deployer.App{Sync: kustomizationSync{}}
	}
	id := manifest.ID{Namespace: cmp.Or(object.GetNamespace(), bootstrapName)}
	id.Name = cmp.Or(spec.Sync.Name, id.Namespace)
	ref := map[string]any{"name": spec.Sync.Ref}
	if spec.Sync.Kind == ociRepositoryKind.Kind {
		ref = map[string]any{"tag": spec.Sync.Ref}
	}
	source := newObject(schema.GroupKind{Group: sourceGroup, Kind: spec.Sync.Kind}, id, map[string]any{"url": spec.Sync.URL, "ref": ref})
	root := newObject(kustomizationKind, id, map[string]any{"path": spec.Sync.Path, "prune": true, "force": false})
	patchErr := cmp.Or(applyPatches(source, spec.Kustomize.Patches), applyPatches(root, spec.Kustomize.Patches))

	dir := cleanPath(manifest.String(root.Object, "spec", "path"))
	at, err := locator{env: env}.read(ctx, source, dir, holds(ctx, env, dir))
	app := kustomizationAt(ctx, &manifest.Manifest{Object: root, Variables: object.Variables}, env, at, cmp.Or(err, patchErr))
	app.Bootstrap = true
	return app
}

func newObject(kind schema.GroupKind, id manifest.ID, spec map[string]any) *manifest.Object {
	o := &manifest.Object{Object: map[string]any{"spec": spec}}
	o.SetGroupVersionKind(kind.WithVersion("v1"))
	o.SetNamespace(id.Namespace)
	o.SetName(id.Name)
	return o
}

// applyPatches applies those of a FluxInstance's patches that are meant for an object, such as one that turns on decryption.
func applyPatches(o *manifest.Object, patches []types.Patch) error {
	for i, patch := range patches {
		err := applyPatch(o, patch)
		if err != nil {
			return fmt.Errorf("spec.kustomize.patches[%d] of its FluxInstance could not be applied to the %s", i, o.GetKind())
		}
	}
	return nil
}

func applyPatch(o *manifest.Object, patch types.Patch) error {
	if patch.Target != nil && !selects(*patch.Target, o) {
		return nil
	}
	text, err := yaml.YAMLToJSON([]byte(patch.Patch))
	if err != nil {
		return err
	}
	document, err := o.MarshalJSON()
	if err != nil {
		return err
	}
	var fields map[string]any
	switch isMerge := json.Unmarshal(text, &fields) == nil; {
	case !isPatchOf(o, patch.Target, fields), isMerge && fields["spec"] == nil:
		return nil
	case isMerge:
		text, _ = json.Marshal(map[string]any{"spec": fields["spec"]}) // It was read from JSON.
		document, err = jsonpatch.MergePatch(document, text)
	default:
		document, err = applyOperations(document, text)
	}
	if err != nil {
		return err
	}
	return o.UnmarshalJSON(document)
}

func applyOperations(document, text []byte) ([]byte, error) {
	operations, err := jsonpatch.DecodePatch(text)
	if err != nil {
		return nil, err
	}
	return operations.Apply(document)
}
