package check_test

import (
	"slices"
	"testing"

	"github.com/org/diffbot/internal/check"
	"github.com/org/diffbot/internal/deployer/flux"
	"github.com/org/diffbot/internal/plan"
)

func TestOwnedTwice(t *testing.T) {
	other := target(t, "other", " ConfigMap limits data: {size: small}")
	other.Unselected = true
	for line, want := range map[string][]string{
		"+ConfigMap limits data: {size: large}":         {"owned-twice limits: Kustomization shop/mine and Kustomization shop/other"},
		" ConfigMap limits data: {size: <small|large>}": {"owned-twice limits"},
		"+ConfigMap limits data: {size: small}":         nil,
		" ConfigMap limits data: {size: <large|huge>}":  nil,
	} {
		expect(t, run(nil, target(t, "mine", line), other), want...)
	}
	both := run(nil, target(t, "b", "+ConfigMap limits data: {size: large}"), target(t, "a", "+ConfigMap limits"))
	if len(both) != 2 || both[0] != both[1] {
		t.Errorf("want one sentence on both copies, got %q", both)
	}
	other.Pairs[0].Policy.Apply.CreateOnly = "it is only created"
	expect(t, run(nil, target(t, "mine", "+ConfigMap limits data: {size: large}"), other))
}

func TestMentions(t *testing.T) {
	const enforce = "pod-security.kubernetes.io/enforce"
	for line, want := range map[string][]string{
		" " + web("image: <a|b>, "+readsAll, ""):                     nil,
		" HelmRelease web spec: {chart: {spec: {version: <a|b>}}}":   nil,
		" NetworkPolicy web spec: {policyTypes: [<Ingress|Egress>]}": nil,
		"+Database db": nil,
		"-Database db": {"db"},

		"-" + login: {"login"},
		" ExternalSecret vault spec: {target: {name: <login|other>}}":                     {"login"},
		" ConfigMap settings data: {a: <x|z>}":                                            {"--auto-reload-all", "autoReloadAll", "settings"},
		"-" + web("", ""):                                                                 {"web", "website"},
		" Deployment db spec: {template: {metadata: {labels: {tier: <front|edge>}}}}":     {"front"},
		" Service api spec: {selector: {app: <a|website>, tier: front}}":                  {"api", "website"},
		" Kustomization shop spec: {dependsOn: [<|{name: storage}>]}":                     {"storage"},
		" Deployment db spec: {replicas: <1|3>}":                                          {"kind: LimitRange", "kind: ResourceQuota"},
		" Deployment db spec: {replicas: <3|1>}":                                          nil,
		" PersistentVolumeClaim data spec: {resources: {requests: {storage: <1Gi|9Gi>}}}": {"data", "kind: LimitRange", "kind: ResourceQuota"},
		"+ResourceQuota budget":                                                           {"budget", "shop"},
		" " + web("<|"+readsAll+">", ""): {
			"kind: LimitRange", "kind: ResourceQuota", "kind: ValidatingAdmissionPolicy", enforce, "settings", "web",
		},
	} {
		got := check.Mentions(&plan.Cluster{Targets: []*plan.Target{target(t, "shop", line)}}, flux.References...)
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestANewCommentInAFileLeavesNothingStale(t *testing.T) {
	reader := " " + web(readsAll, "")
	play(t, map[string]scenario{
		"a comment": change(` ConfigMap settings data: {a.yaml: "size: 1<| # why>"}`, reader),
		"a value":   change(` ConfigMap settings data: {a.yaml: "size: <1|2>"}`, reader).gives("stale-config web"),
	})
}
