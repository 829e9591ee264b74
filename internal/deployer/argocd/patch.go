package argocd

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/org/diffbot/internal/kube/manifest"
)

// patch merges templatePatch, which cannot change the project.
func (t *templates) patch(application *manifest.Object, written string, params params) (*manifest.Object, error) {
	text, err := t.render(written, params)
	if err != nil {
		return nil, err
	}
	fields, err := strategicMerge(application.Object, []byte(text))
	if err != nil {
		return nil, err
	}
	if _, err := decode[applicationSpec](fields["spec"], "spec"); err != nil {
		return nil, err
	}
	if spec := manifest.Map(fields, "spec"); spec != nil {
		spec["project"] = manifest.String(application.Object, "spec", "project")
	}
	return &manifest.Object{Object: fields}, nil
}

// strategicMerge applies a patch that is written in YAML to an Application.
func strategicMerge(application map[string]any, patchYAML []byte) (map[string]any, error) {
	return patched(application, patchYAML, func(document, patch []byte) ([]byte, error) {
		merged, err := strategicpatch.StrategicMergePatchUsingLookupPatchMeta(document, patch, patchSchema(nil))
		if err != nil && !errors.Is(err, errNoSchema) {
			// The library's message quotes values.
			return nil, errors.New("it is not a valid strategic merge patch")
		}
		return merged, err
	})
}

var errNoSchema = errors.New("the template and the patch both have a map or a list there, which Argo CD cannot merge")

// A patchSchema is the path of a field of an Application. Maps are merged, and of the lists only the finalizers.
type patchSchema []string

// Name implements [strategicpatch.LookupPatchMeta].
func (s patchSchema) Name() string { return strings.Join(s, ".") }

// LookupPatchMetadataForStruct implements [strategicpatch.LookupPatchMeta].
func (s patchSchema) LookupPatchMetadataForStruct(key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	field := append(slices.Clip(s), key)
	var meta strategicpatch.PatchMeta
	if slices.Contains(s, valuesObjectKey) {
		return nil, meta, fmt.Errorf("%s: %w", field.Name(), errNoSchema)
	}
	if field.Name() == "metadata.finalizers" {
		meta.SetPatchStrategies([]string{"merge"})
	}
	return field, meta, nil
}

// LookupPatchMetadataForSlice implements [strategicpatch.LookupPatchMeta].
func (s patchSchema) LookupPatchMetadataForSlice(key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	return s.LookupPatchMetadataForStruct(key)
}
