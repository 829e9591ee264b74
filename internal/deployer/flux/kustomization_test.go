package flux

import (
	"strings"
	"testing"

	"github.com/org/diffbot/internal/deployer"
)

func TestSettingsThatFluxFailsOn(t *testing.T) {
	for settings, want := range map[string]string{
		"patches: none": "spec.patches of Kustomization flux-system/shop has the wrong type",
		"ignore: [{paths: [/a], target: {kind: '('}}]":          "spec.ignore[0].target",
		"ignore: [{paths: [/a], target: {labelSelector: '!'}}]": "spec.ignore[0].target",
	} {
		if got := appOf(t, shopWith(settings)).Error; !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", settings, got, want)
		}
	}
}

func TestTheDestination(t *testing.T) {
	remote := appOf(t, shopWith("targetNamespace: shop, kubeConfig: {configMapRef: {name: east}}"))
	if remote.Cluster != "east" || remote.Namespace != "shop" || remote.NeedsNamespace != "" {
		t.Errorf("got %s", asJSON(t, remote))
	}
	if local := appOf(t, shopWith("")); local.Cluster != "" || local.Namespace != "" || local.NeedsNamespace == "" {
		t.Errorf("got %s", asJSON(t, local))
	}
}

func TestKustomizationSettings(t *testing.T) {
	testSettings(t, func(setting string) deployer.App { return appOf(t, shopWith(setting)) }, []settingTest{
		{"targetNamespace: shop", `"namespace":"shop"`},
		{"namePrefix: a-", `"namePrefix":"a-"`},
		{"nameSuffix: -b", `"nameSuffix":"-b"`},
		{"components: [../c]", `"components":["../c"]`},
		{"ignoreMissingComponents: true", `"IgnoreMissingComponents":true`},
		{"buildMetadata: [originAnnotations]", `"buildMetadata":["originAnnotations"]`},
		{"images: [{name: a, newName: b, newTag: c, digest: d}]", `{"name":"a","newName":"b","newTag":"c","digest":"d"}`},
		{"patches: [{patch: p, target: {kind: Job, name: a, labelSelector: b}}]", `{"patch":"p","target":{"kind":"Job","name":"a","labelSelector":"b"}}`},
		{"commonMetadata: {labels: {a: b}}", `"Labels":{"a":"b"}`},
		{"commonMetadata: {annotations: {a: b}}", `"Annotations":{"a":"b"}`},
		{"postBuild: {substituteStrategy: Always}", `"Always":true`},
		{"postBuild: {}", `"Disable":"kustomize.toolkit.fluxcd.io/substitute"`},
		{"kubeConfig: {secretRef: {name: east}}", `"Cluster":"east"`},
		{"serviceAccountName: tenant", `"Name":"tenant"`},
		{"suspend: true", "is suspended"},
	})
}
