package verdict

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/internal/kube/manifest"
)

// withoutManualEdits returns the result of an accepted update without the fields that the deployer takes over and removes.
// A dry run cannot take them over, so a second one removes them, and the server puts back those that are defaults.
func (d dryRun) withoutManualEdits(ctx context.Context) *manifest.Object {
	edits := d.applier.ManualEdits(d.result)
	if len(edits) == 0 {
		return d.result
	}
	undone := d.result.DeepCopy()
	for _, path := range edits {
		path.Remove(undone.Object)
	}
	defaulted, err := d.patch(ctx, replaceFields(d.stored.Object, undone.Object))
	if err != nil {
		return d.result
	}
	return defaulted
}

// patch dry-runs a JSON patch of the stored object.
func (d dryRun) patch(ctx context.Context, operations []map[string]any) (*manifest.Object, error) {
	patch, err := json.Marshal(operations)
	if err != nil {
		return nil, fmt.Errorf("encoding a patch: %w", err)
	}
	options := metav1.PatchOptions{DryRun: apply.DryRun, FieldManager: d.applier.Manager}
	return d.client.Patch(ctx, d.stored.GetName(), types.JSONPatchType, patch, options)
}

// replaceFields returns a JSON patch that turns one object into another, a top-level field at a time.
func replaceFields(from, to map[string]any) []map[string]any {
	operations := []map[string]any{}
	for key := range from {
		if _, stays := to[key]; !stays {
			operations = append(operations, map[string]any{"op": "remove", "path": "/" + key})
		}
	}
	for key, value := range to {
		if !reflect.DeepEqual(from[key], value) {
			operations = append(operations, map[string]any{"op": "add", "path": "/" + key, "value": value})
		}
	}
	return operations
}
