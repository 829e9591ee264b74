package check

import (
	"bytes"
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/kube/workload"
	"github.com/org/diffbot/internal/plain"
	"github.com/org/diffbot/internal/secret"
)

func init() { register(staleConfig) }

// staleConfig finds workloads whose pods keep an old value, because they read it only at start and nothing restarts them.
func staleConfig(_ context.Context, c *change) ([]Finding, error) {
	changed := map[link]bool{}
	for _, o := range c.objects {
		keys := changedKeys(o)
		if len(keys) == 0 || !o.selected() {
			continue
		}
		changed[link{to: o.id}] = true
		after := data(o.after)
		for _, key := range keys {
			// A key that goes is a broken reference instead.
			_, stays := after[key]
			changed[link{to: o.id, part: key}] = stays
		}
	}
	if len(changed) == 0 || reloadsAll(c) {
		return nil, nil
	}
	var findings []Finding
	for _, o := range c.objects {
		if !keepsRunning(o) || isRestarted(o) {
			continue
		}
		var stale []string
		for _, l := range readAtStart(o.after) {
			if changed[l] && !slices.Contains(stale, label(l.to, o)) && !isReloaded(o.after, c.providers[l.to]) {
				stale = append(stale, label(l.to, o))
			}
		}
		if len(stale) > 0 {
			findings = append(findings, o.finding(finding.StaleConfig, plain.And(stale), ""))
		}
	}
	return findings, nil
}

// changedKeys returns the keys whose values the change edits in a ConfigMap or Secret. New ciphertext may hold the old value.
func changedKeys(o *deployedObject) []string {
	isConfig := o.id.GroupKind == manifest.ConfigMap || o.id.GroupKind == manifest.Secret
	isUpdated := o.before != nil && o.after != nil && o.action != diff.Unchanged
	if !isConfig || !isUpdated || o.opaque || !o.edited() {
		return nil
	}
	before := data(o.before)
	after := data(o.after)
	either := maps.Clone(before)
	maps.Copy(either, after)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(either)), func(key string) bool {
		inBoth := before[key] != "" && after[key] != ""
		return before[key] == after[key] ||
			inBoth && (secret.Encrypted(before[key]) || secret.Encrypted(after[key]) || sameSettings(key, before[key], after[key]))
	})
}

// sameSettings reports whether two versions of a YAML or JSON file differ only in comments and layout.
func sameSettings(name, a, b string) bool {
	if !slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(name)) || strings.Contains(a+b, "\n---") {
		return false
	}
	parse := func(text string) []byte {
		if manifest.CheckAliases([]byte(text)) != nil {
			return nil
		}
		parsed, _ := yaml.YAMLToJSON([]byte(text))
		return parsed
	}
	parsed := parse(a)
	return parsed != nil && bytes.Equal(parsed, parse(b))
}

// isRestarted counts a random value in the template, which charts use to roll their pods at each upgrade.
func isRestarted(o *deployedObject) bool {
	inTemplate := func(field string) bool { return strings.HasPrefix(field, "spec.template.") }
	return o.action == diff.Recreate || slices.ContainsFunc(o.pair.Manifest().RandomFields, inTemplate) || workload.Rolls(o.before, o.after)
}

// configFields says how the fields of a pod spec begin that name a ConfigMap or a Secret.
var configFields = []struct {
	kind  schema.GroupKind
	field string
}{{manifest.ConfigMap, "configMap"}, {manifest.Secret, "secret"}}

// readAtStart returns what a workload's containers get through variables and subPath mounts. A whole volume is kept up to date.
func readAtStart(o *manifest.Object) []link {
	var links []link
	add := func(kind schema.GroupKind, name, key string) {
		links = append(links, link{to: manifest.ID{GroupKind: kind, Namespace: o.GetNamespace(), Name: name}, part: key})
	}
	volumes := manifest.Maps(workload.Template(o), "spec", "volumes")
	for _, container := range workload.Containers(o) {
		for _, from := range configFields {
			for _, entry := range values[map[string]any](container, "envFrom."+from.field+"Ref") {
				add(from.kind, manifest.String(entry, "name"), "")
			}
			for _, entry := range values[map[string]any](container, "env.valueFrom."+from.field+"KeyRef") {
				add(from.kind, manifest.String(entry, "name"), manifest.String(entry, "key"))
			}
			for _, mount := range manifest.Maps(container, "volumeMounts") {
				for _, file := range mountedFiles(mount, volumes, from.field) {
					add(from.kind, file.name, file.key)
				}
			}
		}
	}
	return links
}

type mountedFile struct{ name, key string }

// mountedFiles returns the keys that a subPath mount shows, of the volume sources in a field such as configMap.
func mountedFiles(mount map[string]any, volumes []map[string]any, field string) []mountedFile {
	subPath := manifest.String(mount, "subPath")
	i := slices.IndexFunc(volumes, func(volume map[string]any) bool { return volume["name"] == manifest.String(mount, "name") })
	if subPath == "" || i < 0 {
		return nil
	}
	var files []mountedFile
	for _, source := range slices.Concat(values[map[string]any](volumes[i], field), values[map[string]any](volumes[i], "projected.sources."+field)) {
		name := manifest.String(source, "name") + manifest.String(source, "secretName")
		items := manifest.Maps(source, "items")
		if len(items) == 0 {
			files = append(files, mountedFile{name, subPath})
		}
		for _, item := range items {
			if strings.HasPrefix(manifest.String(item, "path")+"/", subPath+"/") {
				files = append(files, mountedFile{name, manifest.String(item, "key")})
			}
		}
	}
	return files
}

const reloader = "reloader.stakater.com/"

// isReloaded reports whether Reloader or Wave restarts a workload when a ConfigMap or Secret changes.
func isReloaded(o *manifest.Object, providers []*deployedObject) bool {
	annotations := stringMap(manifest.Map(workload.Template(o), "metadata", "annotations"))
	maps.Copy(annotations, stringMap(manifest.Map(o.Object, "metadata", "annotations")))
	isOn := func(key string) bool { return annotations[key] == "true" }
	return slices.ContainsFunc(providers, func(config *deployedObject) bool {
		if config.after == nil {
			return false
		}
		byKind := strings.ToLower(config.id.Kind) + "." + reloader
		watchesAll := isOn(reloader+"auto") || isOn(byKind+"auto") || isOn("wave.pusher.com/update-on-config-change")
		isSearchedFor := isOn(reloader+"search") && config.after.GetAnnotations()[reloader+"match"] == "true"
		return watchesAll || isSearchedFor || isListed(config.id.Name, annotations[byKind+"reload"])
	})
}

// isListed reports whether a name matches one of some regular expressions with commas between them.
func isListed(name, patterns string) bool {
	return slices.ContainsFunc(strings.Split(patterns, ","), func(pattern string) bool {
		matches, err := regexp.MatchString("^(?:"+strings.TrimSpace(pattern)+")$", name)
		return err == nil && matches
	})
}

// Reloader needs no annotation with this flag, which its chart sets from this value.
const (
	reloadAllFlag  = "--auto-reload-all"
	reloadAllValue = "autoReloadAll"
)

func reloadsAll(c *change) bool {
	return slices.ContainsFunc(c.objects, func(o *deployedObject) bool {
		args := values[string](workload.Template(o.head), "spec.containers.args")
		return slices.Contains(args, reloadAllFlag) || slices.Contains(args, reloadAllFlag+"=true") ||
			o.head != nil && manifest.Field(o.head.Object, "spec", "values", "reloader", reloadAllValue) == true
	})
}
