package check_test

import (
	"strings"
	"testing"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/diff/verdict"
	"github.com/org/diffbot/internal/plan"
)

func TestRestartsGoByTheServersTemplates(t *testing.T) {
	shop := target(t, "shop", " "+web("image: <a|b>", ""))
	expect(t, run(nil, shop), "restarts web")
	stored := shop.Pairs[0].Head.Object
	for action, want := range map[diff.Action][]string{diff.Update: nil, diff.Rejected: nil, diff.Recreate: {"restarts web"}} {
		expect(t, run(map[*plan.Pair]verdict.Verdict{shop.Pairs[0]: {Action: action, Before: stored, After: stored}}, shop), want...)
	}
}

func TestStaleConfig(t *testing.T) {
	const settings = " ConfigMap settings data: {level: <info|debug>, other: x}"
	file := func(subPath, items string) string {
		return " " + web("volumeMounts: [{name: v, subPath: '"+subPath+"'}]",
			"volumes: [{name: v, configMap: {name: settings, items: ["+items+"]}}]")
	}
	annotated := func(annotation string) string {
		return " " + strings.Replace(web(readsAll, ""), "spec:", "annotations: {"+annotation+"}, spec:", 1)
	}
	play(t, map[string]scenario{
		"all keys": change(settings, " "+web(readsAll, "")).
			gives("stale-config web: Its pods read ConfigMap settings only at start, and nothing restarts them"),
		"one key":          change(" Secret login stringData: {token: <a|b>}", " "+web(readsToken, "")).gives("stale-config web"),
		"subPath":          change(settings, file("level", "")).gives("stale-config web"),
		"subPath of item":  change(settings, file("etc", "{key: level, path: etc/level.txt}")).gives("stale-config web"),
		"reloads Secrets":  change(settings, annotated("secret.reloader.stakater.com/auto: 'true'")).gives("stale-config web"),
		"quiet: other key": change(settings, file("other", "")),
		"quiet: volume":    change(settings, file("", "")),
		"quiet: rolls":     change(settings, " "+web("image: <a|b>, "+readsAll, "")).gives("restarts web"),
		"quiet: auto":      change(settings, annotated("reloader.stakater.com/auto: 'true'")),
		"quiet: listed":    change(settings, annotated("configmap.reloader.stakater.com/reload: 'a, set.*'")),
		"quiet: reload all": change(settings, " "+web(readsAll, "initContainers: []"),
			" HelmRelease r spec: {values: {reloader: {autoReloadAll: true}}}"),
		"quiet: same value": change(" Secret login <stringData: {token: a}|data: {token: YQ==}>", " "+web(readsToken, "")),
		"quiet: encrypted":  change(" Secret login stringData: {token: 'ENC[AES256_GCM,data:<a|b>]'}", " "+web(readsToken, "")),
		"quiet: new pods":   change(settings, "+"+web(readsAll, "")),
	})
}

func TestAWorkloadThatTheClusterLacksHasNoOldPods(t *testing.T) {
	shop := target(t, "shop", " ConfigMap settings data: {level: <info|debug>}", " "+web(readsAll, ""))
	expect(t, run(map[*plan.Pair]verdict.Verdict{shop.Pairs[1]: {Action: diff.Create}}, shop))
}

func TestClaimsOfAStatefulSet(t *testing.T) {
	db := func(spec string) string {
		return "StatefulSet db spec: {volumeClaimTemplates: [{metadata: {name: data}}], " + spec + "}"
	}
	play(t, map[string]scenario{
		"scaled down": change(" " + db("replicas: <3|1>")).
			gives("strands-resources db: It leaves the PersistentVolumeClaims data-db-1 and data-db-2 behind, unused."),
		"deleted": change("-" + db("replicas: 9")).
			gives("strands-resources db: It leaves the PersistentVolumeClaims data-db-0, data-db-1, data-db-2, data-db-3, data-db-4 and 4 more"),
		"shifted": change(" " + db("ordinals: {start: <0|1>}")).gives("strands-resources db: It leaves the PersistentVolumeClaim data-db-0"),
		"policy for a scale-down": change(" " + db("replicas: <2|1>, persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}")).
			gives("data-loss db: Scaling it down deletes the PersistentVolumeClaim data-db-1"),

		"quiet: scaled up":      change(" " + db("replicas: <1|3>")),
		"quiet: policy deletes": change("-" + db("persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}")),
		"quiet: namespace goes": change("-"+db(""), "-Namespace shop"),
		"quiet: adopted": change("-"+db(""), "+"+web(mounts,
			"volumes: [{name: v, persistentVolumeClaim: {claimName: data-db-0}}]")),
		"quiet: unknown replicas": change(" " + db("replicas: <3|'${N}'>")),
		"quiet: autoscaled": change(" "+db("<replicas: 3|>"),
			"+HorizontalPodAutoscaler db spec: {scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: db}}"),
	})
}
