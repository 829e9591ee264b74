package check_test

import (
	"slices"
	"testing"

	"github.com/org/diffbot/internal/check"
	"github.com/org/diffbot/internal/deployer/flux"
	"github.com/org/diffbot/internal/plan"
)

const readsRenamed = "envFrom: [{configMapRef: {name: <settings|options>}}]"

func TestANameThatResolvedAndNoLongerDoes(t *testing.T) {
	const (
		proved   = "broken-reference web: It now needs ConfigMap options, which does not exist, in place of ConfigMap settings."
		unproved = "broken-reference web: It now needs ConfigMap options in place of ConfigMap settings, and no manifest makes that."
		restarts = "restarts web"
	)
	reader := " " + web(readsRenamed, "")
	play(t, map[string]scenario{
		"ConfigMap":           change(" ConfigMap settings", reader).gives(proved, restarts),
		"the old one leaves":  change("-ConfigMap settings", reader).gives(unproved, restarts),
		"an operator is near": change(" ConfigMap settings", " Database db", reader).gives(unproved, restarts),
		"scope of an issuer": change(" ClusterIssuer acme", " Certificate web spec: {issuerRef: {kind: <ClusterIssuer|Issuer>, name: acme}}").
			gives("broken-reference web: It now needs Issuer acme, which does not exist"),
		"its holder is renamed too": change(" Kustomization vault-connect", "-Kustomization stores spec: {dependsOn: [{name: vault-connect}]}",
			"+Kustomization web spec: {dependsOn: [{name: vault}]}").gives("broken-reference web: It now needs Kustomization vault,"),

		"quiet: another app": change(" Kustomization storage", "-Kustomization stores spec: {dependsOn: [{name: storage}]}",
			"+Kustomization web spec: {dependsOn: [{name: vault}]}"),
		"quiet: never resolved": change(reader).gives(restarts),
		"quiet: resolves":       change(" ConfigMap settings", " ConfigMap options", reader).gives(restarts),
		"quiet: operator's":     change(" ConfigMap settings", " Database db spec: {writeTo: options}", reader).gives(restarts),
		"quiet: in use already": change(" ConfigMap settings", reader,
			" Job once spec: {template: {spec: {containers: [{envFrom: [{configMapRef: {name: options}}]}]}}}").gives(restarts),
		"quiet: another variable": change(" "+login,
			" "+web("env: [{valueFrom: {secretKeyRef: {name: <login|mail>, key: <token|password>}}}]", "")).gives(restarts),
		"quiet: built-in role": change(" ClusterRole reader", " RoleBinding web roleRef: {kind: ClusterRole, name: <reader|'system:monitoring'>}"),
		"quiet: platform's Service": change(" Service api",
			" Ingress web spec: {defaultBackend: {service: {name: <api|prometheus-operated>}}}"),
		"quiet: external issuer": change(" Issuer acme", " Certificate web spec: {issuerRef: {name: <acme|cloud, group: example.com>}}"),
	})

	beside := func(release string) []string {
		unbuilt := &plan.Target{Deployer: new(object(t, "HelmRelease "+release).ID()), HeadUnknown: true}
		return run(nil, target(t, "shop", " ConfigMap settings", " HelmRelease "+release, reader), unbuilt)
	}
	expect(t, beside("mail/relay"), proved, restarts)
	expect(t, beside("relay"), unproved, restarts)
	expect(t, beside("options"), restarts)
}

func TestARemoteBaseHidesADependencyOnlyAmongOthers(t *testing.T) {
	for holds, want := range map[string]string{
		" ConfigMap crds":     "broken-reference web: It now needs Kustomization vault, which does not exist",
		" Kustomization more": "broken-reference web: It now needs Kustomization vault in place of",
	} {
		partial := target(t, "partial", holds)
		partial.HeadUnknown = true
		root := target(t, "root", " Kustomization store", " Kustomization web spec: {dependsOn: [{name: <store|vault>}]}")
		expect(t, run(nil, root, partial), want)
	}
}

func TestARootThatNothingDeploysIsShortOfProof(t *testing.T) {
	const deleted = "broken-reference web: It needs Secret login, which this change deletes."
	secrets := target(t, "secrets", "-"+login)
	leftover := target(t, "leftover", " "+web(readsToken, ""))
	leftover.Unselected = true
	leftover.Deployer = nil
	expect(t, run(nil, secrets, leftover), deleted+" Check that")
	secrets.Deployer = nil
	if got := run(nil, secrets, leftover); !slices.Equal(got, []string{deleted}) {
		t.Errorf("among plain roots, got %q", got)
	}
}

func TestANewConfigMapThatNothingMakes(t *testing.T) {
	reader := "+" + web(readsAll, "")
	play(t, map[string]scenario{
		"new workload":         change(reader).gives("missing-config web: It needs ConfigMap settings, which no manifest makes."),
		"a backup is no maker": change(reader, "+ReplicationSource settings").gives("missing-config web"),

		"quiet: made":     change(reader, "+ConfigMap settings"),
		"quiet: optional": change("+" + web("envFrom: [{configMapRef: {name: settings, optional: true}}]", "")),
		"quiet: operator": change(reader, " Database settings"),
		"quiet: script":   change(reader, "+Job setup spec: {template: {spec: {containers: [{args: [kubectl create configmap settings]}]}}}"),
		"quiet: mesh":     change("+" + web("envFrom: [{configMapRef: {name: istio-ca-root-cert}}]", "")),
	})
}

func TestANewClaimThatNothingMounts(t *testing.T) {
	const (
		claim  = "+PersistentVolumeClaim data"
		volume = "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]"
		want   = "unmounted-claim data"
	)
	play(t, map[string]scenario{
		"alone":          change(claim).gives(want),
		"only a volume":  change(claim, "+"+web("", volume)).gives(want),
		"only backed up": change(claim, "+ReplicationSource data spec: {sourcePVC: data}").gives(want),

		"quiet: mounted":         change(claim, "+"+web(mounts, volume)),
		"quiet: old":             change(" PersistentVolumeClaim data spec: {volumeName: <a|b>}"),
		"quiet: operator":        change(claim, " Database db spec: {storage: {claim: data}}"),
		"quiet: unbuilt release": change(claim, " HelmRelease web spec: {values: {existingClaim: data}}"),
		"quiet: pod template":    change(claim, " ConfigMap runner data: {pod: 'claimName: data'}"),
		"quiet: StatefulSet's":   change("+PersistentVolumeClaim data-db-0"),
	})
}

func TestTheKeysOfAnExternalSecret(t *testing.T) {
	const (
		dropped = "template: {data: {user: a<, token: b|>}}"
		removed = "broken-reference web: It needs key token of Secret login, which this change removes."
	)
	with := func(spec string) scenario {
		return change(" ExternalSecret login spec: {"+spec+"}", " "+web(readsToken, ""))
	}
	play(t, map[string]scenario{
		"template":     with("dataFrom: [{}], target: {" + dropped + "}").gives(removed),
		"data":         with("data: [{secretKey: <token|pass>}]").gives(removed),
		"new template": with("dataFrom: [{}]<|, target: {template: {data: {user: a}}}>").gives(removed),
		"new reader": change(" ExternalSecret login spec: {data: [{secretKey: user}]}", "+"+web(readsToken, "")).
			gives("broken-reference web: It needs key token of Secret login, which ExternalSecret login does not write."),

		"quiet: all of the store": with("dataFrom: [{}], data: [{secretKey: <token|pass>}]"),
		"quiet: merged data":      with("data: [{secretKey: token}], target: {template: {mergePolicy: Merge, data: {<token|user>: a}}}"),
		"quiet: merged Secret":    with("target: {creationPolicy: Merge, " + dropped + "}"),
		"quiet: written once":     with("refreshInterval: '0', target: {" + dropped + "}"),
		"quiet: templateFrom":     with("target: {template: {templateFrom: [{literal: x}], data: {<token|user>: a}}}"),
		"quiet: computed key":     with("target: {template: {data: {<token|'{{ .name }}'>: a}}}"),
		"quiet: never there":      with("data: [{secretKey: <user|pass>}]"),
	})
}

func TestAnIssuerIsNotNeededWithoutTLS(t *testing.T) {
	expect(t, run(nil, target(t, "shop", "-ClusterIssuer acme", " Ingress web annotations: {cert-manager.io/cluster-issuer: acme}")))
}

func TestTheSearchForWhatIsNamed(t *testing.T) {
	for line, want := range map[string][]string{
		" ExternalSecret web spec: {<|secretStoreRef: {name: vault}>}":                    nil,
		" ExternalSecret web spec: {secretStoreRef: {name: <vault|main>}}":                {"main", "vault"},
		" ExternalSecret web spec: {target: {name: login}, data: [{secretKey: <a|b>}]}":   {"login"},
		" ExternalSecret web spec: {data: [{secretKey: a, remoteRef: {key: <old|new>}}]}": nil,
		" Certificate web spec: {issuerRef: {name: <acme|ca-root>}}":                      {"acme", "ca", "ca-root"},
		" Gateway edge spec: {listeners: [{name: a, hostname: <a|b>}]}":                   {"edge"},
		" ReferenceGrant login/routes spec: {from: [{namespace: <shop|blog>}]}":           {"ReferenceGrant", "login"},
	} {
		got := check.Mentions(&plan.Cluster{Targets: []*plan.Target{target(t, "shop", line)}}, flux.References...)
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}
