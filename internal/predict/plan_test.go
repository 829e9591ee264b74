package predict_test

import (
	"context"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/internal/clustertest"
	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/internal/predict"
)

// These tests are about what a plan knows beyond the manifests' text.

func expect(t *testing.T, got result, want string, shows ...string) {
	t.Helper()
	shown := text(got) + fmt.Sprint(got.Warnings)
	if verdicts(got.Changes) != want || got.Err != nil || strings.Contains(shown, "CANARY") {
		t.Errorf("%s mode gives:\n%s\nwant:\n%s\n%s", got.Mode, verdicts(got.Changes), want, shown)
	}
	for _, line := range shows {
		if !strings.Contains(shown, line) {
			t.Errorf("%s mode does not show %q in:\n%s", got.Mode, line, shown)
		}
	}
}

func settings(data string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {" + data + "}}"
}

func web(namespace, pod, container string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: %s}, spec: {selector: {matchLabels: {a: b}},
 template: {metadata: {labels: {a: b}}, spec: {%s containers: [{name: c, %s}]}}}}`, namespace, pod, container)
}

var clusterModes = []string{diff.ModeLive, diff.ModeMirror}

func TestARandomValueIsNoDrift(t *testing.T) {
	login := func(value string) string {
		return "\n---\n{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {a: " + value + "}}"
	}
	deploy(t, clustertest.ServerSide, settings("a: CANARY-1, b: CANARY-2, c: one")+login("CANARY-3"))
	for _, mode := range clusterModes {
		target := newTarget(t, mode, settings("a: fixed, b: fixed, c: one")+login("fixed"), settings("a: fixed, b: edited, c: two")+login("fixed"))
		pairNamed(t, target, "settings").Head.RandomFields = []string{"data.a", "data.b"}
		pairNamed(t, target, "login").Head.RandomFields = []string{"stringData.a"}
		expect(t, runTarget(t.Context(), newServers(t, watched(t, mode)), target), "update ConfigMap settings drift", `["data.b","data.c"]`)
	}
}

func TestDriftShowsBesideAnUnknownVariable(t *testing.T) {
	written := web("default", "", `image: "app:1", args: ["--key=${KEY}"], env: [{name: A, value: "${A}"}]`)
	deploy(t, clustertest.ServerSide, web("default", "", `image: "app:by-hand", args: [-v, --key=CANARY], env: [{name: A, value: CANARY}]`))
	for _, mode := range clusterModes {
		target := newTarget(t, mode, written, written)
		target.Pairs[0].Head.Variables = []string{"A", "KEY"}
		got := runTarget(t.Context(), newServers(t, watched(t, mode)), target)
		expect(t, got, "update Deployment web drift unverified", `[["spec.template.spec.containers[name=c].image"]`)
	}
}

func TestAReleaseThatWasNeverAppliedServerSideLosesARemovedField(t *testing.T) {
	deploy(t, apply.Strategy{Method: apply.Replace, Manager: "helm"},
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, labels: {app.kubernetes.io/managed-by: Helm}}, data: {a: one, b: one}}")
	for _, mode := range clusterModes {
		target := newTarget(t, mode, settings("a: one, b: one"), settings("a: one"))
		target.Pairs[0].Policy = deployer.Policy{Apply: deployer.ApplyPolicy{Strategy: apply.Strategy{Method: apply.ServerSide, Manager: "helm"}, ThreeWay: true}}
		expect(t, runTarget(t.Context(), newServers(t, watched(t, mode)), target), "update ConfigMap settings", `[["data.b"]`)
	}
}

func TestWhatThePlanSaysOfAPair(t *testing.T) {
	valid, invalid := settings("a: one"), settings("a b: one")
	large := settings("a: " + strings.Repeat("x", 300_000))
	repeated := web("default", "", "image: app, env: [{name: A}, {name: A}]")
	for name, c := range map[string]struct {
		base, head  string
		set         func(*plan.Target, *plan.Pair)
		want, shows string
	}{
		"assumed": {valid, invalid, func(_ *plan.Target, p *plan.Pair) { p.Head.Assumed = "it has default values" },
			"update ConfigMap settings unverified", "since it has default values"},
		"reinstalled": {valid, valid, func(_ *plan.Target, p *plan.Pair) { p.Reinstalled = true },
			"recreate ConfigMap settings", "installed again"},
		"newly refused by its deployer": {valid, valid, func(_ *plan.Target, p *plan.Pair) { p.Policy.Apply.Reject = "not here" },
			"rejected ConfigMap settings", "not here"},
		"long refused by its deployer": {valid, valid, func(_ *plan.Target, p *plan.Pair) { p.Policy.Apply.Reject, p.BasePolicy.Apply.Reject = "no", "no" }, "", ""},
		"a test":                       {"", invalid, func(_ *plan.Target, p *plan.Pair) { p.Policy.Apply.Test = true }, "", ""},
		"an invalid hook": {valid, invalid, func(_ *plan.Target, p *plan.Pair) { p.Policy.Apply.Hook = true },
			"rejected ConfigMap settings hook", "a valid config key"},
		"an unknown base": {"", valid, func(t *plan.Target, _ *plan.Pair) { t.BaseUnknown = "the base does not build" },
			"create ConfigMap settings unverified", "the base does not build"},
		"too large for kubectl": {"", large, func(_ *plan.Target, p *plan.Pair) { p.Policy.Apply.CreatesClientSide = true },
			"create ConfigMap settings server-warning", "needs --server-side"},
		"a name repeated for kubectl": {"", repeated, func(_ *plan.Target, p *plan.Pair) { p.Policy.Apply.CreatesClientSide = true },
			"create Deployment web server-warning", "hides previous definition"},
	} {
		t.Run(name, func(t *testing.T) {
			target := newTarget(t, diff.ModeSandbox, c.base, c.head)
			c.set(target, target.Pairs[0])
			expect(t, runTarget(t.Context(), newServers(t, nil), target), c.want, c.shows)
		})
	}
}

const (
	laxNamespace    = "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}"
	strictNamespace = "{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {pod-security.kubernetes.io/enforce: baseline}}}"
)

func TestAnotherTargetsNamespaceRefusesThePodsOfAnUnselectedOne(t *testing.T) {
	app := web("shop", "hostPID: true,", "image: app")
	deploy(t, clustertest.ServerSide, laxNamespace+"\n---\n"+app)
	for _, mode := range config.Modes {
		target := newTarget(t, mode, app, app)
		target.Unselected = true
		got := runTarget(t.Context(), newServers(t, watched(t, mode)), target, newTarget(t, mode, laxNamespace, strictNamespace))
		expect(t, got, "unchanged Deployment web pods-refused", "hostPID")
	}
}

func TestANamespaceArrivesWithAnotherTargetOrTheDeployer(t *testing.T) {
	const pod = "{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: shop}, spec: {hostPID: true, containers: [{name: c, image: a}]}}"
	deploy(t, clustertest.ServerSide, "")
	for mode, want := range map[string]string{diff.ModeSandbox: "", diff.ModeMirror: "", diff.ModeLive: " unverified"} {
		servers := newServers(t, watched(t, mode))
		target := newTarget(t, mode, "", pod)
		expect(t, runTarget(t.Context(), servers, target, newTarget(t, mode, "", laxNamespace)), "create Pod p"+want)
		target.NewNamespace = clustertest.Objects(t, strictNamespace)[0]
		expect(t, runTarget(t.Context(), servers, target), "rejected Pod p"+want, "violates PodSecurity")
	}
}

func TestPodsThatMayNotBeTriedFailNothing(t *testing.T) {
	base := web("default", "", "image: a")
	deploy(t, clustertest.ServerSide, allow("get, patch", "deployments")+"---\n"+base)
	got := runTarget(t.Context(), newServers(t, theCluster.Kubeconfig(account)), newTarget(t, diff.ModeLive, base, web("default", "", "image: b")))
	expect(t, got, "update Deployment web unverified", "missing permission: create pods")
}

func TestACataloguesRefusalIsOnlyAWarning(t *testing.T) {
	servers := newServers(t, nil)
	servers.Download = func(_ context.Context, url string) ([]byte, error) {
		if url != "https://catalog.invalid/example.com/dial_v1.json" {
			return nil, fs.ErrNotExist
		}
		return []byte(`{"type": "object", "properties": {"size": {"type": "integer"}}}`), nil
	}
	target := newTarget(t, diff.ModeSandbox, "", `
{apiVersion: example.com/v1, kind: Dial, metadata: {name: fine}, size: 1}
---
{apiVersion: example.com/v1, kind: Dial, metadata: {name: typo}, sise: 1}
---
{apiVersion: example.com/v1, kind: Knob, metadata: {name: unknown}}`)
	target.Settings.SchemaCatalog = "https://catalog.invalid"
	const want = "create Dial fine\ncreate Dial typo unverified\ncreate Knob unknown schema-unchecked"
	expect(t, runTarget(t.Context(), servers, target), want, "The catalogue's schema refuses Dial default/typo")
}

func TestOnlyADeployedCRDRejectsAVersion(t *testing.T) {
	crd := clustertest.Objects(t, `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: dials.example.com},
 spec: {group: example.com, scope: Namespaced, names: {kind: Dial, plural: dials},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`)[0]
	for deployed, want := range map[bool]string{true: "rejected Dial d", false: "create Dial d schema-unchecked"} {
		target := newTarget(t, diff.ModeSandbox, "", "{apiVersion: example.com/v2, kind: Dial, metadata: {name: d}}")
		target.CRDs = map[plan.CRDKey]*plan.Definition{}
		for _, key := range predict.NeededCRDs(target) {
			target.CRDs[key] = &plan.Definition{CRD: crd, Deployed: deployed}
		}
		expect(t, runTarget(t.Context(), newServers(t, nil), target), want)
	}
}
