package flux

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/org/diffbot/internal/deployer"
)

func TestVariables(t *testing.T) {
	others := []string{
		"ConfigMap vars data: {A: first, B: first}",
		"ConfigMap sealed data: {A: 'ENC[AES256_GCM,data:eA==]'}",
		"ConfigMap dashed data: {cluster-name: a}",
		"Secret login stringData: {B: CANARY}",
		"Secret slip stringData: {CANARY=1: ''}",
	}
	const vars = "{kind: ConfigMap, name: vars}"
	for _, test := range []struct {
		from, inline string
		want         map[string]string
		unknown      string
		more         bool
		err          string
	}{
		{from: vars, inline: "B: 2", want: map[string]string{"A": "first", "B": "2"}},
		{from: vars, inline: "B: '${PARENT}'", want: map[string]string{"A": "first"}, unknown: "B"},
		{from: vars + ", {kind: Secret, name: login}", want: map[string]string{"A": "first"}, unknown: "B", more: true},
		{from: vars + ", {kind: ConfigMap, name: sealed}", want: map[string]string{"B": "first"}, unknown: "A"},
		{from: "{kind: ConfigMap, name: elsewhere}", more: true},
		{from: "{kind: ConfigMap, name: gone, optional: true}"},
		{from: "{kind: Secret, name: elsewhere}", more: true},
		{from: "{kind: Secret, name: gone}", err: "Secret flux-system/gone"},
		{from: "{kind: ConfigMap, name: dashed}", err: `"cluster-name" is no valid name`},
		{from: "{kind: Secret, name: slip}", err: "one of its keys"},
		{inline: "1st: a", err: `"1st"`},
	} {
		shop := shopWith("postBuild: {substituteFrom: [" + test.from + "], substitute: {" + test.inline + "}}")
		app := appOf(t, append([]string{shop}, others...)...)
		switch got := app.Sources[0].Substitution; {
		case strings.Contains(asJSON(t, app), "CANARY"):
			t.Errorf("%s: the app holds a Secret's value", test.from)
		case (app.Error == "") != (test.err == "") || !strings.Contains(app.Error, test.err):
			t.Errorf("%s: got the error %q, want %q", test.from, app.Error, test.err)
		case test.err == "" && (!maps.Equal(got.Variables, test.want) || got.More != test.more || strings.Join(got.Unknown, " ") != test.unknown):
			t.Errorf("%s, %s: got %+v", test.from, test.inline, got)
		}
	}
}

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

func TestPolicy(t *testing.T) {
	const (
		plain     = "ConfigMap web data: {}"
		encrypted = "Secret login stringData: {a: 'ENC[AES256_GCM,data:eA==]'}"
	)
	labelled := func(label string) string {
		return "ConfigMap web metadata: {labels: {" + kustomizeGroup + "/" + label + "}}"
	}
	for _, test := range []struct{ settings, object, want string }{
		{"prune: true", plain, ""},
		{"prune: false", plain, "no-prune orphan"},
		{"prune: false, deletionPolicy: WaitForTermination", plain, "no-prune"},
		{"prune: true, deletionPolicy: Orphan", plain, "orphan"},
		{"prune: true, deletionPolicy: Delete, suspend: true", plain, "orphan"},
		{"prune: true, force: true", plain, "force"},
		{"prune: true", labelled("force: Enabled"), "force"},
		{"prune: true", labelled("prune: disabled"), "no-prune orphan"},
		{"prune: true", labelled("reconcile: disabled"), "no-prune orphan skip"},
		{"prune: true", labelled("ssa: Ignore"), "no-prune orphan skip"},
		{"prune: true", labelled("ssa: IfNotPresent"), "create-only"},
		{"prune: true", encrypted, "reject"},
		{"prune: true", "Secret login data: {a: RU5DW0FFUzI1Nl9HQ00sZGF0YTplQT09XQ==}", "reject"},
		{"prune: true", "Secret generated stringData: {a: 'ENC[AES256_GCM,data:eA==]', sops_mac: x}", ""},
		{"prune: true, decryption: {provider: sops}", encrypted, ""},
	} {
		policy := appOf(t, shopWith(test.settings)).Sync.Policy(brief(t, test.object).Object)
		holds := map[string]bool{
			"create-only": policy.Apply.CreateOnly != "", "force": policy.Apply.Force == deployer.ForceInvalid, "no-prune": policy.Prune.Disabled != "",
			"orphan": policy.Prune.Orphan != "", "reject": policy.Apply.Reject != "", "skip": policy.Apply.Skip != "",
		}
		maps.DeleteFunc(holds, func(_ string, held bool) bool { return !held })
		if got := strings.Join(slices.Sorted(maps.Keys(holds)), " "); got != test.want {
			t.Errorf("%s, %s: got %q, want %q", test.settings, test.object, got, test.want)
		}
	}
}

func TestAnIgnoreRuleSelectsAsFluxDoes(t *testing.T) {
	web := brief(t, "Deployment web metadata: {labels: {scaled: auto}}").Object
	for target, want := range map[string]bool{
		"":                             true,
		"kind: Deployment|StatefulSet": true,
		"kind: Deploy":                 false,
		"name: 'w.*', group: apps":     true,
		"version: v2":                  false,
		"labelSelector: scaled=auto":   true,
		"annotationSelector: scaled":   false,
	} {
		policy := appOf(t, shopWith("ignore: [{paths: [/spec/replicas], target: {"+target+"}}]")).Sync.Policy(web)
		if slices.Equal(policy.Compare.IgnoreDifferences, []string{"spec.replicas"}) != want {
			t.Errorf("{%s}: got %v", target, policy.Compare.IgnoreDifferences)
		}
	}
}
