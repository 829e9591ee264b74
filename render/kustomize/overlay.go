package kustomize

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/org/diffbot/internal/deployer"
)

// applyOverlay changes a folder's kustomization as the deployer does before it builds.
// exists reports whether a path in that folder does.
//
//nolint:staticcheck // Deprecated fields are still in use.
func applyOverlay(k *types.Kustomization, settings deployer.Kustomize, exists func(string) bool) {
	overlay := settings.Overlay
	k.Namespace = cmp.Or(overlay.Namespace, k.Namespace)
	k.NamePrefix = cmp.Or(overlay.NamePrefix, k.NamePrefix)
	k.NameSuffix = cmp.Or(overlay.NameSuffix, k.NameSuffix)
	k.Patches = append(k.Patches, overlay.Patches...)
	k.PatchesStrategicMerge = append(k.PatchesStrategicMerge, overlay.PatchesStrategicMerge...)
	k.PatchesJson6902 = append(k.PatchesJson6902, overlay.PatchesJson6902...)
	for _, label := range overlay.Labels {
		// commonLabels are applied last, so only there can a deployer override the kustomization's own.
		if label.IncludeSelectors {
			k.CommonLabels = merged(k.CommonLabels, label.Pairs)
		} else {
			k.Labels = append(k.Labels, label)
		}
	}
	k.CommonLabels = merged(k.CommonLabels, overlay.CommonLabels)
	k.CommonAnnotations = merged(k.CommonAnnotations, overlay.CommonAnnotations)
	for _, component := range overlay.Components {
		// A deployer that edits the file with the kustomize program adds no entry twice.
		isListed := !settings.Generate && slices.Contains(k.Components, component)
		if !isListed && (!settings.IgnoreMissingComponents || exists(component)) {
			k.Components = append(k.Components, component)
		}
	}
	for _, replicas := range overlay.Replicas {
		k.Replicas = slices.DeleteFunc(k.Replicas, func(old types.Replica) bool { return old.Name == replicas.Name })
		k.Replicas = append(k.Replicas, replicas)
	}
	for _, image := range overlay.Images {
		i := slices.IndexFunc(k.Images, func(old types.Image) bool { return old.Name == image.Name })
		if i < 0 {
			i = len(k.Images)
			k.Images = append(k.Images, types.Image{})
		}
		k.Images[i] = overrideImage(k.Images[i], image, settings.MergeImages)
	}
	if len(overlay.Images) > 0 && !settings.MergeImages {
		// The kustomize program sorts the list as it edits it, which matters where one entry renames to another.
		slices.SortStableFunc(k.Images, func(a, b types.Image) int { return cmp.Compare(a.Name, b.Name) })
	}
	if len(overlay.BuildMetadata) > 0 {
		k.BuildMetadata = overlay.BuildMetadata
	}
}

func merged(own, added map[string]string) map[string]string {
	if len(added) == 0 {
		return own
	}
	return labels.Merge(own, added)
}

func overrideImage(old, image types.Image, merge bool) types.Image {
	if merge {
		image.NewName = cmp.Or(image.NewName, old.NewName)
		image.TagSuffix = old.TagSuffix
		if image.NewTag == "" && image.Digest == "" {
			image.NewTag = old.NewTag
			image.Digest = old.Digest
		}
		return image
	}
	const keep = "*"
	if image.NewName == keep {
		image.NewName = old.NewName
	}
	if image.NewTag == keep {
		image.NewTag = old.NewTag
	}
	if image.Digest == keep {
		image.Digest = old.Digest
	}
	return image
}
