package schemas

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/org/diffbot/diff/sandbox"
	"github.com/org/diffbot/internal/kube/manifest"
)

func object(t *testing.T, text string) *manifest.Object {
	t.Helper()
	objects, err := manifest.Decode([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return objects[0]
}

func custom(t *testing.T, apiVersion, kind, spec string) *manifest.Object {
	return object(t, fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: a}\nspec: %s", apiVersion, kind, spec))
}

const widgetSchema = `{"$schema": "http://json-schema.org/schema#", "type": "object", "additionalProperties": false, "properties": {
	"apiVersion": {"type": "string"}, "kind": {"type": "string"},
	"metadata": {"type": "object", "properties": {"labels": {"type": "object"}}},
	"spec": {"type": "object", "additionalProperties": false, "required": ["port"], "properties": {
		"additionalProperties": false,
		"properties": {"type": "object", "additionalProperties": {"type": "string"}},
		"description": {"type": ["string", "null"], "description": "Some words."},
		"port": {"oneOf": [{"type": "string"}, {"type": "integer"}]},
		"sizes": {"type": "array", "items": {"type": "object", "additionalProperties": false,
			"properties": {"count": {"type": "integer", "maximum": 5}}}}}}}}`

var widget = schema.GroupVersionKind{Group: "example.k8s.io", Version: "v1", Kind: "Widget"}

func catalog(_ context.Context, url string) ([]byte, error) {
	switch url {
	case "https://example.com/crds/example.k8s.io/widget_v1.json":
		return []byte(widgetSchema), nil
	case "https://example.com/crds/example.k8s.io/page_v1.json":
		return []byte("<html>"), nil
	case "https://example.com/crds/example.k8s.io/gadget_v1.json":
		return nil, fs.ErrNotExist
	}
	return nil, errors.New("503 Service Unavailable")
}

func TestTheServerInstallsEachCRDAndValidatesByIt(t *testing.T) {
	if testing.Short() {
		t.Skip("it installs every built-in CRD")
	}
	server, err := sandbox.Start(t.Context(), sandbox.Versions[0])
	if err != nil {
		t.Fatal(err)
	}
	defer server.Stop()
	fromCatalog, err := FromCatalog(t.Context(), catalog, "https://example.com/crds/", widget, true)
	if err != nil {
		t.Fatal(err)
	}
	crds := map[schema.GroupKind]*manifest.Object{widget.GroupKind(): fromCatalog}
	names, _ := fs.Glob(files, "crds/*/*")
	for _, name := range names {
		kind := schema.ParseGroupKind(strings.TrimSuffix(path.Base(name), ".json.gz"))
		crds[kind] = BuiltIn(kind)
	}
	for kind, crd := range crds {
		if err := server.Install(t.Context(), crd); err != nil {
			t.Errorf("%s: %v", kind, err)
		}
	}
	if err := server.Settle(t.Context()); err != nil {
		t.Fatal(err)
	}

	const gateway = "gateway.networking.k8s.io/v1"
	const argo = "argoproj.io/v1alpha1"
	const template = "{metadata: {name: a}, spec: {project: a, destination: {name: a}}}"
	const auth = "{protocol: GRPC, grpc: {}, backendRef: {name: a, port: 1}}"
	client := dynamic.NewForConfigOrDie(server.Config())
	for _, c := range []struct{ apiVersion, kind, spec, refusal string }{
		{"kustomize.toolkit.fluxcd.io/v1", "Kustomization", "{interval: 1h, prune: true, sourceRef: {kind: GitRepository, name: a}}", ""},
		{"kustomize.toolkit.fluxcd.io/v1", "Kustomization", "{interval: 1h, sourceRef: {kind: Bucket, name: a}}", "spec.prune: Required"},
		{"helm.toolkit.fluxcd.io/v2", "HelmRelease", "{interval: 1h, chartRef: {kind: OCIRepository, name: a}, values: {a: [{b: 1}]}}", ""},
		{"helm.toolkit.fluxcd.io/v2", "HelmRelease", "{interval: 1h}", "either chart or chartRef"},
		{"source.toolkit.fluxcd.io/v1", "OCIRepository", "{interval: 1h, url: 'oci://example.com/a', ref: {tag: 1.0.0}}", ""},
		{"source.toolkit.fluxcd.io/v1", "GitRepository", "{interval: soon, url: 'https://example.com/a'}", "spec.interval"},
		{"notification.toolkit.fluxcd.io/v1beta3", "Provider", "{type: slack, channel: a}", ""},
		{"notification.toolkit.fluxcd.io/v1beta3", "Alert", "{providerRef: {name: a}, eventSources: [{kind: FluxInstance, name: a}]}", ""},
		{"image.toolkit.fluxcd.io/v1", "ImagePolicy", "{imageRepositoryRef: {name: a}, policy: {semver: {range: 1.x}}}", ""},
		{gateway, "Gateway", "{gatewayClassName: a, listeners: [{name: a, port: 80, protocol: HTTP}]}", ""},
		{gateway, "HTTPRoute", "{parentRefs: [{name: a}], rules: [{backendRefs: [{name: a, port: 80}]}]}", ""},
		{gateway, "HTTPRoute", "{rules: [{backendRefs: [{name: a}]}]}", "Must have port"},
		{gateway + "beta1", "ReferenceGrant", "{from: [{group: '', kind: A, namespace: a}], to: [{group: '', kind: B}]}", ""},
		// Only the experimental channel accepts the first, and only the standard one the second.
		{gateway, "HTTPRoute", "{rules: [{filters: [{type: ExternalAuth, externalAuth: " + auth + "}]}]}", ""},
		{gateway, "HTTPRoute", "{rules: [{name: a}, {name: a}]}", ""},
		{argo, "Application", "{project: a, destination: {name: a}, source: {repoURL: a, helm: {valuesObject: {a: 1}}}}", ""},
		{argo, "Application", "{destination: {name: a}}", "spec.project: Required"},
		{argo, "AppProject", "{sourceRepos: a}", "must be of type array"},
		{argo, "ApplicationSet", "{generators: [{list: {elements: [], template: {spec: {}}}}], template: " + template + "}", ""},
		{argo, "ApplicationSet", "{generators: [{git: {revision: a}}], template: " + template + "}", "git.repoURL: Required"},
		{argo, "Rollout", "{replicas: many}", "must be of type integer"},
		{"monitoring.coreos.com/v1", "PrometheusRule", "{groups: [{name: a, rules: [{alert: a, expr: 1}]}]}", ""},
		{"monitoring.coreos.com/v1", "PrometheusRule", "{groups: [{name: a, rules: [{alert: a}]}]}", "expr: Required"},
		{"example.k8s.io/v1", "Widget", "{port: http, description: a, properties: {a: b}}", ""},
		{"example.k8s.io/v1", "Widget", "{port: 80, sizes: [{count: 6}]}", "less than or equal to 5"},
		{"example.k8s.io/v1", "Widget", "{port: 80, colour: red}", "unknown field"},
	} {
		o := custom(t, c.apiVersion, c.kind, c.spec)
		plural := manifest.String(crds[o.GroupVersionKind().GroupKind()].Object, "spec", "names", "plural")
		resource := client.Resource(o.GroupVersionKind().GroupVersion().WithResource(plural)).Namespace("default")
		_, err := resource.Create(t.Context(), o, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}, FieldValidation: "Strict"})
		if (err == nil) != (c.refusal == "") || !strings.Contains(fmt.Sprint(err), c.refusal) {
			t.Errorf("%s %s gives %v, want %q", c.kind, c.spec, err, c.refusal)
		}
	}
}

func TestScopes(t *testing.T) {
	for name, want := range map[string][2]bool{
		"HelmRelease.helm.toolkit.fluxcd.io":     {true, true},
		"GatewayClass.gateway.networking.k8s.io": {false, true},
		"Gateway.networking.istio.io":            {false, false},
	} {
		kind := schema.ParseGroupKind(name)
		namespaced, known := Namespaced(kind)
		if [2]bool{namespaced, known} != want || (BuiltIn(kind) != nil) != known {
			t.Errorf("%s: namespaced is %v, known is %v", name, namespaced, known)
		}
	}
}

func TestWhatACatalogLacks(t *testing.T) {
	for kind, want := range map[string]string{"Gadget": "<nil>", "../../a": "<nil>", "Page": "is not the JSON Schema", "Down": "503"} {
		crd, err := FromCatalog(t.Context(), catalog, "https://example.com/crds", widget.GroupVersion().WithKind(kind), true)
		if crd != nil || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gives %v, %v", kind, crd, err)
		}
	}
}

func TestPruneTellsATypoFromANewField(t *testing.T) {
	const known = "chartRef: {kind: OCIRepository, name: a}, values: {any: {thing: 1}}, commonMetadata: {labels: {a: b}}, timeout: {a: b}"
	const unknown = "intervall: 1h, telemetry: true, target_namespace: a, dependsOn: [{name: a, namspace: b}]"
	release := custom(t, "helm.toolkit.fluxcd.io/v2", "HelmRelease", "{"+known+", "+unknown+"}")
	crd := BuiltIn(release.GroupVersionKind().GroupKind())
	pruned, fields := Prune(release, crd)
	want := "[{spec.dependsOn[0].namspace namespace} {spec.intervall interval} {spec.target_namespace targetNamespace} {spec.telemetry }]"
	if got := fmt.Sprint(fields); got != want {
		t.Errorf("got %s", got)
	}
	rest := custom(t, "helm.toolkit.fluxcd.io/v2", "HelmRelease", "{"+known+", dependsOn: [{name: a}]}")
	if fmt.Sprint(pruned) != fmt.Sprint(rest) || manifest.Field(release.Object, "spec", "telemetry") == nil {
		t.Errorf("pruned: %v\ngiven: %v", pruned, release)
	}
	release.SetAPIVersion("helm.toolkit.fluxcd.io/v9")
	if _, fields := Prune(release, crd); len(fields) > 0 {
		t.Errorf("an unknown version gives %v", fields)
	}
}
