package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/diffbot/internal/fielddiff"
	"github.com/org/diffbot/internal/manifest"
)

// versionChanges picks the images and Helm charts out of an object's differences.
func versionChanges(differences []fielddiff.Difference, before, after map[string]any) (images, charts []VersionChange) {
	for _, d := range differences {
		from, _ := d.Before.(string)
		to, _ := d.After.(string)
		if from == "" || to == "" {
			continue
		}
		sibling := func(key string) string {
			for _, parent := range d.Path[:len(d.Path)-1].Find(after) {
				fields, _ := parent.(map[string]any)
				return manifest.String(fields, key)
			}
			return ""
		}
		switch key := d.Path.LastKey(); {
		case key == "image" && !strings.ContainsAny(from+to, " \n="):
			images = appendNew(images, imageChange(from, to))
		case key == "tag" && sibling("repository") != "":
			images = appendNew(images, VersionChange{sibling("repository"), from, to})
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
		oldVersion = from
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
