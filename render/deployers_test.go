package render

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	flux "github.com/fluxcd/pkg/kustomize"

	"github.com/org/diffbot/internal/filetest"
	"github.com/org/diffbot/internal/kube/manifest"
)

const deployed = `
-- app/kustomization.yaml --
resources: [web.yaml]
namespace: written
images: [{name: web, newName: example.com/web, newTag: "1"}]
-- app/web.yaml --
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  annotations: {script: "$${KEPT} ${EMPTY}|${FALLBACK:=fallback} ${WORD^^}"}
spec:
  replicas: ${COUNT}
  selector: {matchLabels: {app: web}}
  template:
    spec:
      containers: [{name: c, image: web}]
-- extra/kustomization.yaml --
{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, resources: [../shared.yaml]}
-- shared.yaml --
apiVersion: v1
kind: ConfigMap
metadata: {name: shared, annotations: {kustomize.toolkit.fluxcd.io/substitute: disabled}}
data: {a: "${WORD}"}
-- plain/deep/er/a.yml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
-- plain/b.json --
{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "b"}}
-- plain/built/kustomization.yaml --
{namePrefix: built-, resources: [c.yaml]}
-- plain/built/c.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}
-- empty/README.md --
`

func fluxKustomization(spec string) string {
	return "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: k}, spec: {" + spec + "}}"
}

// Flux's generator only works on disk, where it rewrites the kustomization. So diffbot has its own,
// and this test holds it to the original.
func TestRendersAsFluxDoes(t *testing.T) {
	const variables = `postBuild: {substitute: {COUNT: "3", WORD: word}}`
	for _, c := range [][2]string{
		{"app", variables},
		{"app", variables + `, targetNamespace: target, namePrefix: a-, nameSuffix: -z, components: [../extra, ../gone], ignoreMissingComponents: true`},
		{"app", `images: [{name: web, newTag: "2"}], patches: [{target: {kind: Deployment}, patch: '- {op: add, path: /spec/paused, value: true}'}]`},
		{"plain", "targetNamespace: target"},
		{"empty", ""},
	} {
		path, kustomization := c[0], parseObject(t, fluxKustomization(c[1]))
		options := Options{Deployer: kustomization}
		if strings.Contains(c[1], variables) {
			options.Variables = map[string]string{"COUNT": "3", "WORD": "word"}
		}
		got := asYAML(mustBuild(t, filetest.FS(deployed), path, options).Objects)
		if want := asYAML(buildWithFlux(t, path, kustomization)); got != want {
			t.Errorf("%s with %s gives:\n%s\nFlux gives:\n%s", path, c[1], got, want)
		}
	}
}

func buildWithFlux(t *testing.T, path string, kustomization *manifest.Object) []*manifest.Object {
	root := t.TempDir()
	filetest.Write(t, root, deployed)
	if _, err := flux.NewGenerator(root, *kustomization).WriteFile(filepath.Join(root, path)); err != nil {
		t.Fatal(err)
	}
	built, err := flux.SecureBuild(root, filepath.Join(root, path), false)
	if err != nil {
		t.Fatal(err)
	}
	var objects []*manifest.Object
	for _, resource := range built.Resources() {
		if _, err := flux.SubstituteVariables(t.Context(), nil, *kustomization, resource, flux.SubstituteWithDryRun(true)); err != nil {
			t.Fatal(err)
		}
		objects = append(objects, parseObject(t, resource.MustYaml()))
	}
	slices.SortFunc(objects, func(a, b *manifest.Object) int { return manifest.IDOf(a).Compare(manifest.IDOf(b)) })
	return objects
}

func TestUnknownVariablesStayAsWritten(t *testing.T) {
	options := Options{Deployer: parseObject(t, fluxKustomization("commonMetadata: {labels: {team: a}}")), Variables: map[string]string{"WORD": "word"}, MoreVariables: true}
	result := mustBuild(t, filetest.FS(deployed), "app", options)
	web := result.Objects[0]
	if got := web.GetAnnotations()["script"]; got != "${KEPT} ${EMPTY}|${FALLBACK:=fallback} WORD" || web.GetLabels()["team"] != "a" {
		t.Errorf("got:\n%s", asYAML(result.Objects))
	}
	if got := strings.Join(result.Unresolved[web], " "); got != "COUNT EMPTY FALLBACK" {
		t.Errorf("unresolved: %s", got)
	}
}

func TestFluxLeavesOutIgnoredFiles(t *testing.T) {
	for more, want := range map[string]string{
		"-- .sourceignore --\ndeep/":                 "built-c",
		"-- plain/.sops.yaml --\ncreation_rules: []": "a built-c",
	} {
		options := Options{Deployer: parseObject(t, fluxKustomization(""))}
		if got := names(mustBuild(t, filetest.FS(deployed+more), "plain", options).Objects); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func argoApplication(t *testing.T, source string) Options {
	return Options{Deployer: parseObject(t, "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: a}, spec: {source: {"+source+"}}}")}
}

func TestArgoOverrides(t *testing.T) {
	options := argoApplication(t, `kustomize: {namePrefix: a-, namespace: other, images: ["web=example.org:5000/web:2"],
		commonLabels: {team: a}, commonAnnotations: {note: b}, replicas: [{name: web, count: "4"}]}`)
	got := asYAML(mustBuild(t, filetest.FS(deployed), "app", options).Objects)
	for _, want := range []string{"name: a-web", "namespace: other", "image: example.org:5000/web:2", "      app: web\n      team: a", "note: b", "replicas: 4", "${WORD^^}"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in:\n%s", want, got)
		}
	}
}

func TestArgoDirectories(t *testing.T) {
	files := filetest.FS(deployed + "-- plain/values.yaml --\nnot: a manifest\n-- plain/hook.yaml --\n{apiVersion: batch/v1, kind: Job, metadata: {generateName: hook-, annotations: {argocd.argoproj.io/hook: Sync}}}")
	for directory, want := range map[string]string{
		"":              "b hook-",
		"recurse: true": "a b c hook-",
		"recurse: true, include: '{*.yml,*.json}'": "a b",
		"recurse: true, exclude: 'deep/*'":         "b c hook-",
	} {
		if got := names(mustBuild(t, files, "plain", argoApplication(t, "directory: {"+directory+"}")).Objects); got != want {
			t.Errorf("%s gives %q, want %q", directory, got, want)
		}
	}
}
