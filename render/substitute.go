package render

import (
	"context"
	"slices"
	"strings"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/render/kustomize"
)

// Substitute gives manifests that were built without variables, labels and annotations those of a source.
// So one slow build can serve sources that differ only in these.
func (r *Renderer) Substitute(ctx context.Context, manifests []*manifest.Manifest, source deployer.Source) ([]*manifest.Manifest, error) {
	if source.Substitution == nil {
		return withMetadata(manifests, source), nil
	}
	var objects []kustomize.Object
	var positions []int
	for i, m := range manifests {
		if !mayHoldVariable(m.Object.Object) {
			continue
		}
		encoded, err := m.MarshalJSON()
		if err != nil {
			return nil, err
		}
		objects = append(objects, kustomize.Object{JSON: encoded, Origin: m.Origin})
		positions = append(positions, i)
	}
	result, err := kustomize.Substitute(ctx, r.workers, objects, *source.Substitution)
	if err != nil {
		return nil, err
	}
	if result.Error != nil {
		return nil, result.Error
	}
	filled, err := decode(result.Objects)
	if err != nil {
		return nil, err
	}
	manifests = slices.Clone(manifests)
	for i, m := range filled {
		manifests[positions[i]] = m
	}
	return withMetadata(manifests, source), nil
}

func mayHoldVariable(value any) bool {
	switch value := value.(type) {
	case string:
		return strings.Contains(value, "$")
	case []any:
		return slices.ContainsFunc(value, mayHoldVariable)
	case map[string]any:
		for key, item := range value {
			if strings.Contains(key, "$") || mayHoldVariable(item) {
				return true
			}
		}
	}
	return false
}
