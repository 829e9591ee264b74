package diff

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/internal/kube/manifest"
)

// versionChanges picks the images and Helm charts out of an object's differences.
func versionChanges(differences []field.Difference, before, after map[string]any) (images, charts []VersionChange) {
	for _, d := range differences {
		from, _ := d.Before.(string)
		to, _ := d.After.(string)
		if from == "" || to == "" {
			continue
		}
		inParent := func(fields map[string]any, key string) string {
			for _, parent := range d.Path[:len(d.Path)-1].Find(fields) {
				siblings, _ := parent.(map[string]any)
				return manifest.String(siblings, key)
			}
			return ""
		}
		sibling := func(key string) string { return inParent(after, key) }
		// In a chart's values, an image is a repository and a tag, and sometimes a registry.
		reference := func(fields map[string]any) string {
			return path.Join(inParent(fields, "registry"), inParent(fields, "repository")) + ":" + inParent(fields, "tag")
		}
		key := d.Path.LastKey()
		isImagePart := slices.Contains([]string{"registry", "repository", "tag"}, key) && sibling("repository") != ""
		switch {
		case key == "image" && !strings.ContainsAny(from+to, " \n="):
			images = appendNew(images, imageChange(from, to))
		case isImagePart && (sibling("tag") != "" || d.Path[:len(d.Path)-1].LastKey() == "image"):
			images = appendNew(images, imageChange(reference(before), reference(after)))
		case (key == "version" || key == "targetRevision") && sibling("chart") != "":
			charts = appendNew(charts, VersionChange{sibling("chart"), from, to})
		case strings.HasPrefix(d.Path.String(), "spec.ref.") && holdsChart(before):
			charts = appendNew(charts, VersionChange{strings.TrimPrefix(manifest.String(after, "spec", "url"), "oci://"), from, to})
		}
	}
	return images, charts
}

// holdsChart reports whether an object is a Flux OCIRepository that seems to feed a HelmRelease.
func holdsChart(fields map[string]any) bool {
	hints := manifest.String(fields, "spec", "url") + manifest.String(fields, "spec", "layerSelector", "mediaType")
	return fields["kind"] == "OCIRepository" && (strings.Contains(hints, "helm") || strings.Contains(hints, "chart"))
}

func imageChange(from, to string) VersionChange {
	oldName, oldVersion := splitImage(from)
	name, version := splitImage(to)
	if oldName != name {
		separator := ":"
		if strings.HasPrefix(from[len(oldName):], "@") {
			separator = "@"
		}
		oldVersion = oldName + separator + oldVersion
	}
	return VersionChange{name, oldVersion, version}
}

// splitImage parts a reference into its name and its tag, digest or both.
func splitImage(reference string) (name, version string) {
	untagged, _, _ := strings.Cut(reference, "@")
	name = untagged
	if colon := strings.LastIndex(untagged, ":"); colon > strings.LastIndex(untagged, "/") {
		name = untagged[:colon]
	}
	return name, cmp.Or(strings.TrimLeft(reference[len(name):], ":@"), "latest")
}

func appendNew(changes []VersionChange, change VersionChange) []VersionChange {
	if slices.Contains(changes, change) {
		return changes
	}
	return append(changes, change)
}
