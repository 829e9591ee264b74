package apply

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/dynamic"

	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/secret"
)

// patch sends kubectl's three-way patch between the last applied manifest, this one and the stored object.
func (a Applier) patch(
	ctx context.Context, client dynamic.ResourceInterface, desired, stored *manifest.Object, dryRun []string,
) (*manifest.Object, error) {
	patchType, patch, err := a.threeWayPatch(desired, stored)
	if err != nil {
		// The deployer would stumble here too, so this is a refusal and not a failure.
		return nil, apierrors.NewBadRequest("no client-side patch can be made: " + secret.DropDumps(err.Error()))
	}
	options := metav1.PatchOptions{DryRun: dryRun, FieldManager: a.Manager, FieldValidation: a.validation()}
	return client.Patch(ctx, desired.GetName(), patchType, patch, options)
}

func (a Applier) threeWayPatch(desired, stored *manifest.Object) (patchType types.PatchType, patch []byte, err error) {
	// The patch code panics on some values of the wrong type.
	defer func() {
		if recover() != nil {
			err = fmt.Errorf("a field of the %s has the wrong type", desired.GetKind())
		}
	}()
	original := []byte(stored.GetAnnotations()[corev1.LastAppliedConfigAnnotation])
	switch {
	case a.Method == ClientSide:
		desired, err = withLastApplied(desired)
	case a.original != nil:
		original, err = a.original.MarshalJSON()
	}
	if err != nil {
		return "", nil, err
	}
	modified, err := desired.MarshalJSON()
	if err != nil {
		return "", nil, err
	}
	current, err := stored.MarshalJSON()
	if err != nil {
		return "", nil, err
	}
	typed := NewTyped(desired)
	if typed == nil {
		patch, err = jsonmergepatch.CreateThreeWayJSONMergePatch(original, modified, current)
		return types.MergePatchType, patch, err
	}
	strategy, err := strategicpatch.NewPatchMetaFromStruct(typed)
	if err != nil {
		return "", nil, err
	}
	patch, err = strategicpatch.CreateThreeWayMergePatch(original, modified, current, tolerant{strategy}, true)
	return types.StrategicMergePatchType, patch, err
}

// tolerant gives no patch strategy, in place of an error, for a field that the type lacks:
// whether such a field is allowed is for the server to say.
type tolerant struct{ strategicpatch.LookupPatchMeta }

func (t tolerant) LookupPatchMetadataForStruct(key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	return t.orNone(t.LookupPatchMeta.LookupPatchMetadataForStruct(key))
}

func (t tolerant) LookupPatchMetadataForSlice(key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	return t.orNone(t.LookupPatchMeta.LookupPatchMetadataForSlice(key))
}

func (tolerant) orNone(
	inner strategicpatch.LookupPatchMeta, meta strategicpatch.PatchMeta, err error,
) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	if err != nil {
		inner, err = strategicpatch.NewPatchMetaFromStruct(struct{}{})
	}
	return tolerant{inner}, meta, err
}

func withLastApplied(desired *manifest.Object) (*manifest.Object, error) {
	annotated := desired.DeepCopy()
	key := []string{"metadata", "annotations", corev1.LastAppliedConfigAnnotation}
	unstructured.RemoveNestedField(annotated.Object, key...)
	if manifest.Field(annotated.Object, key[:2]...) == nil {
		annotated.SetAnnotations(map[string]string{})
	}
	encoded, err := annotated.MarshalJSON()
	if err == nil && unstructured.SetNestedField(annotated.Object, string(encoded), key...) != nil {
		err = apierrors.NewBadRequest("metadata.annotations: must be a map")
	}
	return annotated, err
}
