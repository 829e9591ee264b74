package check_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/org/diffbot/internal/check"
	"github.com/org/diffbot/internal/plan"
)

// playFor is play for the findings with one code.
func playFor(t *testing.T, code string, scenarios map[string]scenario) {
	t.Helper()
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) {
			found := run(nil, target(t, "shop", s.lines...))
			expect(t, slices.DeleteFunc(found, func(f string) bool { return !strings.HasPrefix(f, code) }), s.want...)
		})
	}
}

func TestMorePrivilege(t *testing.T) {
	const (
		gains      = "more-privilege web: It gains "
		privileged = "securityContext: {privileged: true}"
		admin      = "roleRef: {kind: ClusterRole, name: cluster-admin}, "
	)
	rule := func(groups, resources, verbs string) string {
		return " Role web rules: [{apiGroups: [" + groups + "], resources: [" + resources + "], verbs: [" + verbs + "]}]"
	}
	hostPath := func(path string) string { return " " + web("", "volumes: [{hostPath: {path: "+path+"}}]") }
	playFor(t, "more-privilege", map[string]scenario{
		"a new workload":      change("+"+web(privileged, "hostPID: true")).gives(gains+"a privileged", gains+"the host's PID"),
		"the host's network":  change(" " + web("", "hostNetwork: <false|true>")).gives(gains + "the host's network"),
		"an image bump":       change(" " + web("image: <a|b>, "+privileged, "hostNetwork: true")),
		"a renamed container": change(" " + web("name: <a|b>, "+privileged, "")),
		"a renamed workload":  change("-"+web(privileged, ""), "+"+strings.Replace(web(privileged, ""), "web", "site", 1)),
		"a wider path":        change(hostPath("</var/log|/>")).gives(gains + "a path"),
		"a path next to it":   change(hostPath("</var/log|/var/logs>")).gives(gains + "a path"),
		"a narrower path":     change(hostPath("</var/|/var/log>")),

		"a wildcard":              change(rule("apps", "deployments", "<get|'*'>")).gives(gains + "a wildcard"),
		"a wildcard spelt out":    change(rule("''", "<'*'|secrets>", "get")),
		"writing Secrets":         change(rule("''", "secrets", "get<|, update>")).gives(gains + "access to Secrets"),
		"another group's secrets": change(rule("example.com", "<pods|secrets>", "get")),

		"another administrator": change(" ClusterRoleBinding web " + admin + "subjects: [{kind: User, name: <a|b>}]").gives(gains + "a subject"),
		"fewer administrators":  change(" ClusterRoleBinding web " + admin + "subjects: [{kind: User, name: a}<, {kind: User, name: b}|>]"),
		"another role":          change("+ClusterRoleBinding web roleRef: {kind: ClusterRole, name: view}, subjects: [{kind: User, name: a}]"),
	})
	agent := web(privileged, "")
	expect(t, run(nil, target(t, "old", "-"+agent), target(t, "new", "+"+agent)))
}

func TestCannotStart(t *testing.T) {
	const (
		nonRoot = "securityContext: {runAsNonRoot: true}"
		root    = "securityContext: {runAsUser: 0}"
		subPath = "name: app, volumeMounts: [{subPathExpr: 'logs/$(POD)'}], "
	)
	playFor(t, "cannot-start", map[string]scenario{
		"the pod's user":         change(" " + web("name: app, <|"+nonRoot+">", root)).gives("cannot-start web: Container app runs as user 0"),
		"so already":             change(" " + web("image: <a|b>, "+root, nonRoot)),
		"the image's user":       change("+" + web("", nonRoot)),
		"an unknown user":        change("+" + web("securityContext: {runAsUser: '${UID}', runAsNonRoot: true}", root)),
		"Windows":                change("+" + web(root, nonRoot+", nodeSelector: {kubernetes.io/os: windows}")),
		"a variable that goes":   change(" " + web(subPath+"env: [{name: <POD|NAME>, value: a}]", "")).gives("cannot-start web: A subPathExpr"),
		"one that may be loaded": change("+" + web(subPath+readsAll, "")),
	})
}

func TestRolloutStuck(t *testing.T) {
	const (
		toRolling = "strategy: {type: <Recreate|RollingUpdate>}"
		pinned    = "nodeSelector: {kubernetes.io/hostname: a}"
		stuck     = "rollout-stuck web: Its new pod needs the PersistentVolumeClaim files"
	)
	deployment := func(spec, pod string) string {
		line := web("image: <a|b>, "+mounts, "volumes: [{name: v, persistentVolumeClaim: {claimName: files}}], "+pod)
		return " " + strings.Replace(line, "spec: {", "spec: {"+spec+", ", 1)
	}
	claim := func(mode string) string { return " PersistentVolumeClaim files spec: {accessModes: [" + mode + "]}" }
	once := claim("ReadWriteOnce")
	playFor(t, "rollout-stuck", map[string]scenario{
		"a new strategy":         change(deployment(toRolling, ""), once).gives(stuck),
		"no pod may be missing":  change(deployment("replicas: <4|1>", ""), once).gives(stuck),
		"so already":             change(deployment("replicas: 1", ""), once),
		"no rollout":             change(strings.Replace(deployment(toRolling, ""), "<a|b>", "a", 1), once),
		"a shared claim":         change(deployment(toRolling, ""), claim("ReadWriteOnce, ReadWriteMany")),
		"an unknown claim":       change(deployment(toRolling, "")),
		"one node":               change(deployment(toRolling, pinned), once),
		"one node and one pod":   change(deployment(toRolling, pinned), claim("ReadWriteOncePod")).gives(stuck),
		"a class on one node":    change(deployment(toRolling, ""), strings.Replace(once, "{", "{storageClassName: local-path, ", 1)),
		"a claim that none held": change(strings.Replace(deployment("replicas: 1", ""), mounts, "<|"+mounts+">", 1), once),
	})
}

func TestBlocksDrain(t *testing.T) {
	const blocks = "blocks-drain web: It allows no eviction, because "
	pods := func(replicas string) string {
		return " " + strings.Replace(web("", ""), "spec: {", "spec: {replicas: "+replicas+", ", 1)
	}
	budget := func(limit string) string {
		return " PodDisruptionBudget web spec: {selector: {matchLabels: {app: website}}, " + limit + "}"
	}
	scaler := " HorizontalPodAutoscaler web spec: {minReplicas: <2|1>, scaleTargetRef: {kind: Deployment, name: web}}"
	playFor(t, "blocks-drain", map[string]scenario{
		"a share rounds up":    change(pods("3"), budget("minAvailable: <50|70>%")).gives(blocks + "its minAvailable keeps all 3 pods"),
		"so does what may go":  change(pods("<3|1>"), budget("maxUnavailable: 10%")),
		"none may go":          change(pods("3"), budget("maxUnavailable: <1|0>")).gives(blocks + "its maxUnavailable is 0"),
		"no limit":             change(pods("3"), budget("<minAvailable: 1|>")).gives(blocks + "it sets neither"),
		"an autoscaler's min":  change(" "+web("", ""), scaler, budget("minAvailable: 1")).gives(blocks + "its minAvailable keeps the only pod"),
		"so already":           change(pods("<2|1>"), budget("minAvailable: 2")),
		"no pods":              change(pods("<2|0>"), budget("minAvailable: 1")),
		"an unknown count":     change(pods("<2|'${N}'>"), budget("minAvailable: 1")),
		"a second workload":    change(pods("<2|1>"), strings.Replace(pods("1"), "web", "canary", 1), budget("minAvailable: 1")),
		"pods that are others": change(pods("<2|1>"), strings.Replace(budget("minAvailable: 1"), "website", "api", 1)),
	})
}

func TestMentionsForBudgetsAndRollouts(t *testing.T) {
	const volumes = "template: {spec: {containers: [{" + mounts + "}], volumes: [{name: v, persistentVolumeClaim: {claimName: files}}]}}"
	for line, want := range map[string]string{
		"+PodDisruptionBudget b spec: {selector: {matchLabels: {app: website}}}":                  "website",
		" Deployment db spec: {replicas: <2|1>, selector: {matchLabels: {app: website}}}":         "website",
		" HorizontalPodAutoscaler h1 spec: {minReplicas: <2|1>, scaleTargetRef: {name: website}}": "website",
		" Deployment db spec: {strategy: {type: <Recreate|RollingUpdate>}, " + volumes + "}":      "files",
	} {
		if got := check.Mentions(&plan.Cluster{Targets: []*plan.Target{target(t, "shop", line)}}); !slices.Contains(got, want) {
			t.Errorf("%s: got %q, want %q among them", line, got, want)
		}
	}
}
