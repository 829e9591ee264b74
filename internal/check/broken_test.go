package check_test

import (
	"testing"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/diff/verdict"
	"github.com/org/diffbot/internal/plan"
)

func TestWhatTheChangeTakesAway(t *testing.T) {
	const broken = "broken-reference web: "
	reader := " " + web(readsToken, "")
	play(t, map[string]scenario{
		"Secret": change("-"+login, reader).gives(broken + "It needs Secret login, which this change deletes."),
		"key": change(" Secret login stringData: {<token|pass>: a}", reader).
			gives(broken + "It needs key token of Secret login, which this change removes."),
		"made Secret": change(" ExternalSecret login spec: {target: {name: <login|other>}}", reader).
			gives(broken + "It needs Secret login, which ExternalSecret login no longer makes."),
		"item": change(" ConfigMap files data: {<a|b>: x}",
			" "+web(mounts, "volumes: [{name: v, projected: {sources: [{configMap: {name: files, items: [{key: a}]}}]}}]")).gives(broken),
		"init container": change("-ConfigMap settings", " "+web("", "initContainers: [{"+readsAll+"}]")).gives(broken),
		"claim": change("-PersistentVolumeClaim data", " "+web(mounts, "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]")).
			gives(broken),
		"account": change("-ServiceAccount runner", " "+web("", "serviceAccountName: runner")).gives(broken),
		"subject and role": change("-ServiceAccount runner", "-Role reader",
			" RoleBinding web roleRef: {kind: Role, name: reader}, subjects: [{kind: ServiceAccount, name: runner}]").gives(broken, broken),
		"port of an Ingress": change(" Service api spec: {ports: [{port: <80|8080>}]}",
			" Ingress web spec: {defaultBackend: {service: {name: api, port: {number: 80}}}}").
			gives(broken + "It needs port 80 of Service api"),
		"backend of a route": change("-Service api", " HTTPRoute web spec: {rules: [{backendRefs: [{name: api, port: 80}]}]}").
			gives(broken),
		"scale target": change("-StatefulSet db",
			" HorizontalPodAutoscaler web spec: {scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: db}}").gives(broken),
		"source": change("-HelmRepository charts",
			" HelmRelease web spec: {chart: {spec: {sourceRef: {kind: HelmRepository, name: charts}}}}").gives(broken),
		"default key of values": change(" ConfigMap values data: {<values.yaml|all.yaml>: x}",
			" HelmRelease web spec: {valuesFrom: [{kind: ConfigMap, name: values}]}").gives(broken + "It needs key values.yaml"),

		"quiet: optional":        change("-ConfigMap settings", " "+web("envFrom: [{configMapRef: {name: settings, optional: true}}]", "")),
		"quiet: never there":     change(reader, " ConfigMap other data: {a: <x|y>}"),
		"quiet: key never there": change(" Secret login stringData: {user: <a|b>}", reader),
		"quiet: now made":        change("-"+login, "+ExternalSecret login", reader),
		"quiet: operator":        change("-"+login, "+Database db spec: {writeSecretTo: login}", reader),
		"quiet: named after it": change("-Service db-rw", "+Database db",
			" HTTPRoute web spec: {rules: [{backendRefs: [{name: db-rw}]}]}"),
		"quiet: unused volume":   change("-"+login, " "+web("", "volumes: [{name: v, secret: {secretName: login}}]")),
		"quiet: default account": change("-ServiceAccount default", " "+web("", "serviceAccountName: default")),
		"quiet: no traffic":      change("-Service api", " HTTPRoute web spec: {rules: [{backendRefs: [{name: api, weight: 0}]}]}"),
		"quiet: both go":         change("-"+login, "-"+web(readsToken, "")),
		"quiet: finished Job":    change("-"+login, " Job once spec: {template: {spec: {containers: [{"+readsToken+"}]}}}"),
		"quiet: no replicas": change("-"+login,
			" Deployment web spec: {replicas: 0, template: {spec: {containers: [{"+readsToken+"}]}}}"),
	})
}

func TestWhatTheChangeNewlyNames(t *testing.T) {
	play(t, map[string]scenario{
		"typo": change(" ConfigMap setings", "+"+web(readsAll, "")).
			gives("broken-reference web: It needs ConfigMap settings, which does not exist, though setings does."),
		"another suffix": change(" ConfigMap settings<-t84bgbmfg7|>",
			" "+web("envFrom: [{configMapRef: {name: settings-<t84bgbmfg7|ft9g8c5k2h>}}]", "")).gives("broken-reference web", "restarts web"),
		"no suffix": change(" ConfigMap settings-t84bgbmfg7", "+"+web(readsAll, "")).gives("broken-reference web"),
		"key": change(" Secret login stringData: {TOKEN: a}", "+"+web(readsToken, "")).
			gives("broken-reference web: It needs key token"),
		"port": change(" Service api spec: {ports: [{port: 80}]}",
			"+HTTPRoute web spec: {rules: [{backendRefs: [{name: api, port: 81}]}]}").
			gives("broken-reference web: It needs port 81 of Service api, which does not exist."),

		"quiet: from elsewhere": change(" Secret other", "+"+web(readsToken, "")),
		"quiet: broken before": change(" ConfigMap setings", " Deployment web annotations: {a: <x|z>}, "+web(readsAll,
			"")[len("Deployment web "):]),
		"no typo if both are named": change(" ConfigMap setting",
			"+"+web("envFrom: [{configMapRef: {name: settings}}, {configMapRef: {name: setting}}]", "")).gives("missing-config web"),
		"quiet: variable": change(" ConfigMap setings", " ConfigMap ${NAME}", "+"+web(readsAll, "")),
	})
}

func TestSelectorsAndNamedPorts(t *testing.T) {
	const service = "Service site spec: {selector: {app: website}, ports: [{targetPort: http}]}"
	play(t, map[string]scenario{
		"label": change(" "+service, " Deployment web spec: {template: {metadata: {labels: {app: <website|shop>}}}}").
			gives("restarts web", "broken-reference site: Its selector no longer matches the pods of Deployment web"),
		"workload": change(" "+service, "-"+web("", "")).gives("broken-reference site: It selects the pods of Deployment web, which"),
		"port": change(" "+service, " "+web("ports: [{name: <http|web>}]", "")).
			gives("restarts web", "broken-reference site: It sends to port http, which the pods of Deployment web no longer have."),
		"probe": change(" "+web("ports: [{name: <http|web>}], readinessProbe: {httpGet: {port: http}}", "")).
			gives("broken-reference web: A probe of container", "restarts web"),
		"quiet: probe follows": change(" " + web("ports: [{name: <http|web>}], readinessProbe: {httpGet: {port: <http|web>}}", "")).
			gives("restarts web"),
		"typo": change("+Service site spec: {selector: {app: websitw}}", " "+web("", "")).
			gives("broken-reference site: Its selector matches no"),

		"quiet: another takes over": change(" "+service, "-"+web("", ""),
			"+Rollout web spec: {template: {metadata: {labels: {app: website}}, spec: {containers: []}}}"),
		"quiet: unknown label": change(" "+service, " Deployment web spec: {template: {metadata: {labels: {app: <website|'${APP}'>}}}}",
			"+Deployment new spec: {template: {metadata: {labels: {app: other}}}}").gives("restarts web"),
		"quiet: unknown selector":    change(" Service site spec: {selector: {app: <website|'websit${E}'>}}", " "+web("", "")),
		"quiet: operator takes over": change(" "+service, "-"+web("", ""), "+Database db"),
		"quiet: operator's pods":     change("+Service db spec: {selector: {app: postgres}}", " "+web("", "")),
		"quiet: sidecar's port":      change("+"+service, " "+web("", "")),
	})
}

func TestCycles(t *testing.T) {
	after := func(name, other string) string {
		return " Kustomization " + name + " spec: {dependsOn: [{name: " + other + "}]}"
	}
	play(t, map[string]scenario{
		"three": change(after("a", "<z|b>"), after("b", "c"), after("c", "a"), after("outside", "a")).gives(
			"broken-reference b: It depends on Kustomization c, which depends on it through a, so they wait for ever.",
			"broken-reference c", "broken-reference a"),
		"itself":            change(after("a", "<z|a>")).gives("broken-reference a: It depends on itself"),
		"quiet: old cycle":  change(after("a", "b"), after("b", "a"), after("c", "<z|a>")),
		"quiet: turned out": change(after("a", "<b|z>"), after("b", "<z|a>")),
	})
}

func TestWhatStaysOrIsUnknownBreaksNothing(t *testing.T) {
	cluster := func() (secrets, readers *plan.Target) {
		readers = target(t, "readers", " "+web(readsToken, ""))
		readers.Unselected = true
		return target(t, "secrets", "-"+login), readers
	}
	secrets, readers := cluster()
	expect(t, run(nil, secrets, readers), "broken-reference web")
	expect(t, run(nil, secrets, readers, target(t, "copy", " "+login)))
	expect(t, run(nil, secrets, readers, &plan.Target{HeadUnknown: true}))
	expect(t, run(map[*plan.Pair]verdict.Verdict{secrets.Pairs[0]: {Action: diff.Rejected}}, secrets, readers))

	for _, quieten := range []func(secrets, readers *plan.Target){
		func(secrets, _ *plan.Target) { secrets.Pairs[0].Keep = "it is not pruned" },
		func(secrets, _ *plan.Target) { secrets.Unselected = true },
		func(_, readers *plan.Target) { readers.Pairs[0].Policy.Apply.Skip = "it is skipped" },
		func(_, readers *plan.Target) { readers.Pairs[0].Policy.Apply.Test = true },
		func(_, readers *plan.Target) { readers.Pairs[0].Head.Assumed = "its values are guessed" },
	} {
		secrets, readers := cluster()
		quieten(secrets, readers)
		expect(t, run(nil, secrets, readers))
	}

	fresh := target(t, "fresh", " ConfigMap setings", "+"+web(readsAll, ""))
	fresh.BaseUnknown = "the base does not build"
	expect(t, run(nil, fresh))
}

func TestAReleaseThatIsUnknownForLackOfItsValuesIsStillBroken(t *testing.T) {
	root := target(t, "root", "-ConfigMap values", " HelmRelease web spec: {valuesFrom: [{kind: ConfigMap, name: values}]}")
	expect(t, run(nil, root, &plan.Target{Deployer: &root.Pairs[1].ID, HeadUnknown: true}), "broken-reference web")
}

func TestKeysAreThoseThatTheServerKeeps(t *testing.T) {
	shop := target(t, "shop", " Secret login stringData: {<token|pass>: a}", " "+web(readsToken, ""))
	stored := verdict.Verdict{
		Action: diff.Update,
		Before: object(t, "Secret login data: {token: YQ==}").Object,
		After:  object(t, "Secret login data: {token: YQ==, pass: YQ==}").Object,
	}
	expect(t, run(map[*plan.Pair]verdict.Verdict{shop.Pairs[0]: stored}, shop))
}

func TestAGeneratedNameThatIsWrittenOutBreaksWithTheHash(t *testing.T) {
	shop := target(t, "shop", " ConfigMap settings-<t84bgbmfg7|ft9g8c5k2h>",
		" "+web("envFrom: [{configMapRef: {name: settings-t84bgbmfg7}}]", ""))
	expect(t, run(nil, shop), "broken-reference web")
	shop.Pairs[0].Keep = "it is not pruned"
	expect(t, run(nil, shop))
}
