package argocd

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
)

// settings are those of argocd-cm. The zero value holds Argo CD's defaults.
type settings struct {
	// namespace is the one that Argo CD runs in, if that is known.
	namespace string
	data      map[string]string
	// unknown means that the repository has an argocd-cm, but does not tell what is in it.
	unknown bool
}

const buildOptionsKey = "kustomize.buildOptions"

// operatorKind is the object from which the Argo CD operator, as on OpenShift, writes argocd-cm.
var operatorKind = schema.GroupKind{Group: group, Kind: "ArgoCD"}

func readSettings(ctx context.Context, env deployer.Environment, namespace string) settings {
	id := manifest.ID{GroupKind: manifest.ConfigMap, Namespace: namespace, Name: "argocd-cm"}
	if found := findNear(ctx, env, id); found != nil {
		return settings{namespace: found.GetNamespace(), data: stringMap(found.Object.Object, "data")}
	}
	for _, instance := range env.List(ctx, operatorKind, "uildOptions") {
		data := stringMap(instance.Object.Object, "spec", "extraConfig")
		data[buildOptionsKey] = cmp.Or(data[buildOptionsKey], manifest.String(instance.Object.Object, "spec", "kustomizeBuildOptions"))
		if data[buildOptionsKey] != "" {
			return settings{data: data}
		}
	}
	_, err := env.Find(ctx, id)
	return settings{unknown: errors.Is(err, deployer.ErrUndecided)}
}

// findNear returns an object from Argo CD's namespace, which is usually the given one, or nil.
func findNear(ctx context.Context, env deployer.Environment, id manifest.ID) *manifest.Manifest {
	for _, namespace := range slices.Compact([]string{id.Namespace, ""}) {
		id.Namespace = namespace
		if found, err := env.Find(ctx, id); err == nil {
			return found
		}
	}
	return nil
}

// stringMap returns a new map of the strings in the map under a chain of keys.
func stringMap(fields map[string]any, keys ...string) map[string]string {
	pairs := map[string]string{}
	for key, value := range manifest.Map(fields, keys...) {
		if text, ok := value.(string); ok {
			pairs[key] = text
		}
	}
	return pairs
}

// setting reads a key that holds YAML. One that does not parse counts as unset.
func setting[T any](s settings, key string) T {
	var value, unset T
	encoded, err := yamlToJSON([]byte(s.data[key]))
	if err != nil || kubejson.Unmarshal(encoded, &value) != nil {
		return unset
	}
	return value
}

var noLoadRestrictions = regexp.MustCompile(`--load[-_]restrictor[= ]+(LoadRestrictionsNone|none)\b`)

// loadsAnywhere reports whether a version of kustomize, or the built-in one, may read files outside a folder.
func (s settings) loadsAnywhere(version string) bool {
	if s.unknown {
		return true
	}
	if version == "" {
		return noLoadRestrictions.MatchString(s.data[buildOptionsKey])
	}
	return noLoadRestrictions.MatchString(cmp.Or(s.data[buildOptionsKey+"."+version], s.data[buildOptionsKey]))
}

// instanceName has the namespace in front for an Application outside Argo CD's own.
func (s settings) instanceName(application *manifest.Manifest) string {
	if namespace := application.GetNamespace(); s.namespace != "" && namespace != "" && namespace != s.namespace {
		return namespace + "_" + application.GetName()
	}
	return application.GetName()
}

// ignoreDifferences returns the rules that hold for all Applications.
func (s settings) ignoreDifferences() []ignoreSpec {
	specs := s.olderIgnoreDifferences()
	for _, key := range slices.Sorted(maps.Keys(s.data)) {
		kind, found := strings.CutPrefix(key, "resource.customizations.ignoreDifferences.")
		if !found {
			continue
		}
		spec := setting[ignoreSpec](s, key)
		if kind == "all" {
			kind = "*_*"
		}
		spec.Kind = kind
		if group, name, grouped := strings.Cut(kind, "_"); grouped {
			spec.Group, spec.Kind = group, name
		}
		specs = append(specs, spec)
	}
	return specs
}

// olderIgnoreDifferences reads resource.customizations, which holds the rules of all kinds under one key.
func (s settings) olderIgnoreDifferences() []ignoreSpec {
	type customization struct {
		IgnoreDifferences string `json:"ignoreDifferences"`
	}
	var specs []ignoreSpec
	byKind := setting[map[string]customization](s, "resource.customizations")
	for _, kind := range slices.Sorted(maps.Keys(byKind)) {
		spec, err := fromYAML[ignoreSpec](byKind[kind].IgnoreDifferences)
		if err != nil {
			continue
		}
		spec.Kind = kind
		if group, name, grouped := strings.Cut(kind, "/"); grouped {
			spec.Group, spec.Kind = group, name
		}
		specs = append(specs, spec)
	}
	return specs
}

// A resourceFilter names the kinds that Argo CD neither watches nor syncs.
type resourceFilter struct {
	Exclusions, Inclusions []filterRule
}

type filterRule struct {
	Groups   []string `json:"apiGroups"`
	Kinds    []string `json:"kinds"`
	Clusters []string `json:"clusters"`
}

// alwaysExcluded are built into Argo CD, and no setting lifts them.
var alwaysExcluded = []filterRule{
	{Groups: []string{"events.k8s.io", "metrics.k8s.io"}},
	{Groups: []string{""}, Kinds: []string{"Event"}},
	{Groups: []string{"coordination.k8s.io"}, Kinds: []string{"Lease"}},
}

func (s settings) resourceFilter() resourceFilter {
	return resourceFilter{
		Exclusions: setting[[]filterRule](s, "resource.exclusions"),
		Inclusions: setting[[]filterRule](s, "resource.inclusions"),
	}
}

func (f resourceFilter) excludes(kind schema.GroupKind, server string) bool {
	among := func(patterns []string, text string) bool {
		return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool { return matches(pattern, text) })
	}
	forCluster := func(rule filterRule) bool { return among(rule.Clusters, server) }
	forKind := func(rule filterRule) bool {
		return forCluster(rule) && among(rule.Groups, kind.Group) && among(rule.Kinds, kind.Kind)
	}
	if slices.ContainsFunc(alwaysExcluded, forKind) || slices.ContainsFunc(f.Exclusions, forKind) {
		return true
	}
	return slices.ContainsFunc(f.Inclusions, forCluster) && !slices.ContainsFunc(f.Inclusions, forKind)
}
