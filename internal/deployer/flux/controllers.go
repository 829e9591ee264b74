package flux

import (
	"context"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/kube/workload"
	"github.com/org/diffbot/internal/once"
)

const (
	kustomizeController = "kustomize-controller"
	helmController      = "helm-controller"
	gatesFlag           = "--feature-gates"
)

// A controller is one that may be running in a cluster.
type controller struct {
	version *semver.Version
	gates   map[string]bool
}

// gate returns the setting of a feature gate, or else its default.
func (c controller) gate(name string, byDefault bool) bool {
	if enabled, isSet := c.gates[name]; isSet {
		return enabled
	}
	return byDefault
}

// findControllers returns each version of a controller that the repository leaves possible, or none if it shows nothing.
func findControllers(ctx context.Context, env deployer.Environment, name string) []controller {
	var found []controller
	for _, m := range env.List(ctx, workload.Deployment, name) {
		found = append(found, inDeployment(m.Object, name)...)
	}
	for _, m := range env.List(ctx, instanceKind, "") {
		found = append(found, inInstance(manifest.Map(m.Object.Object, "spec"), name)...)
	}
	for _, own := range findReleases(ctx, env, "flux-instance") {
		found = append(found, own.inInstanceChart(name)...)
	}
	for _, own := range findReleases(ctx, env, "flux2") {
		found = append(found, own.inCommunityChart(name)...)
	}
	return found
}

func inDeployment(deployment *manifest.Object, name string) []controller {
	for _, container := range workload.Containers(deployment) {
		image := manifest.String(container, "image")
		program, version := deployer.ImageVersion(image)
		// k3s has a helm-controller of its own.
		isFlux := strings.Contains(image+" "+deployment.GetNamespace(), "flux")
		if program == name && isFlux {
			return withVersion(version, name, featureGates(container["args"]))
		}
	}
	return nil
}

// withVersion returns a controller of one version, or if that is nil, one of each.
func withVersion(version *semver.Version, name string, gates map[string]bool) []controller {
	if version == nil {
		return controllersOf(distributions, name, gates)
	}
	return []controller{{version, gates}}
}

// instances holds the answers of [readInstance], which each Kustomization and each release asks for.
var instances once.Map[[2]string, []controller]

func inInstance(spec map[string]any, name string) []controller {
	encoded, err := json.Marshal(spec)
	if err != nil {
		return readInstance(spec, name)
	}
	return instances.Value([2]string{name, string(encoded)}, func() []controller { return readInstance(spec, name) })
}

// readInstance reads the spec of a FluxInstance. The operator installs the newest version in the range that its
// artifact holds, or without an artifact, that it holds itself.
func readInstance(spec map[string]any, name string) []controller {
	gates := patchedGates(spec, name)
	wanted := manifest.String(spec, "distribution", "version")
	if exact := deployer.ExactVersion(wanted); exact != nil {
		return controllersOf(upTo(distributions, exact, func(d distribution) string { return d.flux }), name, gates)[:1]
	}
	possible := inRange(wanted)
	artifact := manifest.String(spec, "distribution", "artifact")
	_, operator := deployer.ImageVersion(artifact)
	switch {
	case operator != nil:
		possible = upTo(possible, operator, func(d distribution) string { return d.operator })[:1]
	case strings.HasSuffix(artifact, ":latest") && wanted != "" && !manifest.HasVariable(wanted):
		possible = possible[:1]
	}
	return controllersOf(possible, name, gates)
}

// patchedGates returns the feature gates that a FluxInstance's patches give a controller.
func patchedGates(spec map[string]any, name string) map[string]bool {
	// The dry run of the instance itself reports a field of the wrong type.
	instance, _ := decodeSpec[instanceSpec](&manifest.Object{Object: map[string]any{"spec": spec}})
	deployment := newObject(workload.Deployment, manifest.ID{Namespace: bootstrapName, Name: name}, nil)
	deployment.SetLabels(map[string]string{"app.kubernetes.io/part-of": "flux", "app.kubernetes.io/component": name})
	var patches []any
	for _, patch := range instance.Kustomize.Patches {
		var content any
		if manifest.CheckAliases([]byte(patch.Patch)) != nil || yaml.Unmarshal([]byte(patch.Patch), &content) != nil {
			continue
		}
		if isPatchOf(deployment, patch.Target, content) {
			patches = append(patches, content)
		}
	}
	return featureGates(patches)
}

func isPatchOf(o *manifest.Object, target *types.Selector, content any) bool {
	if target != nil {
		return selects(*target, o)
	}
	fields, _ := content.(map[string]any)
	return fields["kind"] == o.GetKind() && manifest.String(fields, "metadata", "name") == o.GetName()
}

// featureGates reads the flags among the strings in a value. They add up, and the last setting of a gate counts.
func featureGates(arguments any) map[string]bool {
	gates := map[string]bool{}
	previous := ""
	manifest.EachString(arguments, func(argument string) {
		list, isFlag := strings.CutPrefix(argument, gatesFlag+"=")
		if isFlag || previous == gatesFlag {
			for setting := range strings.SplitSeq(list, ",") {
				name, value, _ := strings.Cut(setting, "=")
				if enabled, err := strconv.ParseBool(strings.TrimSpace(value)); err == nil {
					gates[strings.TrimSpace(name)] = enabled
				}
			}
		}
		previous = argument
	})
	return gates
}

// An ownRelease is a HelmRelease of a chart that installs Flux.
type ownRelease struct {
	// version is the chart's, or nil for a range.
	version *semver.Version
	values  map[string]any
	// partial means that some of its values are unknown.
	partial bool
}

func findReleases(ctx context.Context, env deployer.Environment, chart string) []ownRelease {
	var found []ownRelease
	for _, m := range env.List(ctx, helmReleaseKind, chart) {
		// Its own app reports what is wrong with it.
		r, _ := decodeRelease(m.Object)
		source, _ := r.findChart(ctx, env)
		if !slices.Contains([]string{source.chart.Chart, path.Base(source.From.URL)}, chart) {
			continue
		}
		referenced, findErr := r.findValues(ctx, env)
		found = append(found, newOwnRelease(ctx, source, r.values, referenced, findErr == nil))
	}
	return found
}

func newOwnRelease(ctx context.Context, source chartSource, inline map[string]any, referenced referencedValues, complete bool) ownRelease {
	hasAliasBomb := func(text valuesText) bool { return manifest.CheckAliases([]byte(text.Text)) != nil }
	if !complete || len(referenced.unknown) > 0 || slices.ContainsFunc(referenced.found, hasAliasBomb) {
		return ownRelease{partial: true}
	}
	values, err := mergeValues(ctx, inline, referenced.found...)
	return ownRelease{version: deployer.ExactVersion(source.From.Version + source.From.Revision), values: values, partial: err != nil}
}

// inInstanceChart reads a release of the chart flux-instance, which by default follows the newest Flux 2.
func (r ownRelease) inInstanceChart(name string) []controller {
	if r.partial {
		return withVersion(nil, name, nil)
	}
	distribution := map[string]any{"version": "2.x", "artifact": "flux-operator-manifests:latest"}
	maps.Copy(distribution, manifest.Map(r.values, "instance", "distribution"))
	return inInstance(map[string]any{"distribution": distribution, "kustomize": manifest.Field(r.values, "instance", "kustomize")}, name)
}

// inCommunityChart reads a release of the chart flux2.
func (r ownRelease) inCommunityChart(name string) []controller {
	values := manifest.Map(r.values, strings.Replace(name, "-c", "C", 1))
	gates := featureGates(manifest.Field(values, "container", "additionalArgs"))
	if tag := manifest.String(values, "tag"); tag != "" || r.version == nil {
		return withVersion(deployer.ExactVersion(tag), name, gates)
	}
	installs := "2.7.x"
	switch {
	case deployer.AtLeast(r.version, "2.19.0"):
		// What these install is not known here.
		installs = ">=2.8.0"
	case deployer.AtLeast(r.version, "2.18.0"):
		installs = "2.8.x"
	}
	return controllersOf(inRange(installs), name, gates)
}
