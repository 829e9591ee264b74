package flux

import (
	"strings"
	"testing"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/render/worker"
)

// setsOf returns a function that reads a ResourceSet "apps" with some spec, beside a few providers.
func setsOf(t *testing.T) func(spec string, variables ...string) deployer.App {
	t.Helper()
	workers := worker.NewPool()
	t.Cleanup(workers.Close)
	env := repository{objects: []*manifest.Manifest{brief(t, "ConfigMap shared data: {region: eu}")}}
	for name, fields := range map[string]string{
		"eu-1":  "metadata: {labels: {use: region}}, spec: {type: Static, defaultValues: {app: eu}}",
		"us-1":  "metadata: {labels: {use: region}}, spec: {type: Static, defaultValues: {app: us}}",
		"pulls": "spec: {type: GitHubPullRequest}",
	} {
		m := brief(t, "ResourceSet "+name+" "+fields)
		m.SetKind(inputProviderKind.Kind)
		env.objects = append(env.objects, m)
	}
	return func(spec string, variables ...string) deployer.App {
		set := brief(t, "ResourceSet apps metadata: {name: apps}, spec: {"+spec+"}")
		set.Variables = variables
		return Tool{Workers: workers}.App(t.Context(), set, env)
	}
}

// rendersNamed returns the template of a ConfigMap.
func rendersNamed(name string) string {
	return `resourcesTemplate: '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "` + name + `"}}'`
}

func generated(app deployer.App) []*manifest.Manifest {
	if len(app.Sources) == 0 {
		return nil
	}
	return app.Sources[0].Generated
}

func TestASetRendersEachInput(t *testing.T) {
	read := setsOf(t)
	byApp := rendersNamed("<< inputs.app >>")
	const permuted = "inputStrategy: {name: Permute}, "
	for _, test := range []struct{ spec, names, unknown, failure string }{
		{spec: "inputs: [{app: a}, {app: b}, {app: a}], " + byApp, names: "a b"},
		{spec: "inputs: [{app: a}], steps: [{" + byApp + "}, {" + rendersNamed("last") + "}]", names: "a last"},
		{spec: rendersNamed("once"), names: "once"},
		{spec: "inputs: [{}], " + rendersNamed("<< inputs.provider.name >>.<< inputs.provider.namespace >>"), names: "apps.flux-system"},
		{spec: "inputs: [{app: 'Fix/The Bug!'}], " + rendersNamed("<< inputs.app | slugify >>"), names: "fix-the-bug"},
		{spec: "inputs: [{app: a}], inputsFrom: [{selector: {matchLabels: {use: region}}}], " + byApp, names: "a eu us"},
		{spec: permuted + "inputsFrom: [{name: eu-1}, {name: us-1}], " + rendersNamed("<< inputs.eu_1.app >>-<< inputs.us_1.app >>"), names: "eu-us"},
		{spec: "inputStrategy: {name: Permute, includeEmptyProviders: true}, inputsFrom: [{name: eu-1}], " + byApp},

		{spec: "inputs: [{app: a}], inputsFrom: [{name: pulls}], " + byApp, names: "a", unknown: "outside the repository"},
		{spec: permuted + "inputs: [{app: a}], inputsFrom: [{name: pulls}], " + byApp, unknown: "outside the repository"},
		{spec: "inputsFrom: [{name: elsewhere}], " + byApp, unknown: "not in the repository"},
		{spec: "inputsFrom: [{selector: {matchLabels: {use: other}}}], " + byApp, unknown: "matches its selector"},
		{spec: "inputs: [], " + byApp, unknown: "it has no inputs"},

		{spec: "inputsFrom: [{name: gone}], " + byApp, failure: "does not exist"},
		{spec: "inputs: [{name: a}], " + byApp, failure: `no entry for key "app"`},
		{spec: "inputs: 3, " + byApp, failure: "spec.inputs"},
		{spec: "inputs: [{}], " + rendersNamed(`<< env "HOME" >>`), failure: `"env" not defined`},
		{spec: "inputs: [{}], resourcesTemplate: 'a: b: c'", failure: "spec.resourcesTemplate gives no valid manifest"},
		{spec: "inputs: [{}], " + rendersNamed(`<< range until 70 >><< repeat 1048576 "x" >><< end >>`), failure: "limit of 64 MiB"},
	} {
		app := read(test.spec)
		var names []string
		for _, m := range generated(app) {
			names = append(names, m.GetName())
		}
		holds := func(got, want string) bool { return strings.Contains(got, want) && (got == "") == (want == "") }
		if strings.Join(names, " ") != test.names || !holds(app.Unknown, test.unknown) || !holds(app.Error, test.failure) {
			t.Errorf("%s: got %q, the unknown %q and the error %q", test.spec, names, app.Unknown, app.Error)
		}
	}
}

func TestASetWithAnUnknownVariableDoesNotFail(t *testing.T) {
	app := setsOf(t)("inputs: [{app: '${APP}'}], "+rendersNamed("<< inputs.app.name >>"), "APP")
	if app.Error != "" || app.Unknown == "" {
		t.Errorf("got %s", asJSON(t, app))
	}
}

func TestTheOperatorsAnnotationsDecideWhatBecomesOfAnObject(t *testing.T) {
	configMap := func(name, setting, value string) string {
		return "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + ", annotations: {" + operatorGroup + "/" + setting + ": " + value + "}}},"
	}
	app := setsOf(t)("inputs: [{}], commonMetadata: {labels: {team: a}}, resources: [" +
		configMap("skipped", "reconcile", "disabled") +
		configMap("kept", "prune", "disabled") +
		configMap("forced", "force", "enabled") +
		configMap("copied", "copyFrom", "flux-system/shared") +
		configMap("unfilled", "copyFrom", "other/shared") +
		configMap("'pr-<< inputs.id >>'", "prune", "enabled") + "]")
	objects := generated(app)
	if len(objects) != 5 {
		t.Fatalf("got %s", asJSON(t, app))
	}
	for i, m := range objects {
		name, policy := m.GetName(), app.Sync.Policy(m.Object)
		for what, isRight := range map[string]bool{
			"labels":     m.GetLabels()["team"] == "a",
			"pruning":    (policy.Prune.Disabled != "") == (name == "kept"),
			"force":      (policy.Apply.Force != deployer.ForceNever) == (name == "forced"),
			"data":       (manifest.String(m.Object.Object, "data", "region") == "eu") == (name == "copied"),
			"assumption": (m.Assumed != "") == (i >= 3),
		} {
			if !isRight {
				t.Errorf("%s has the wrong %s", name, what)
			}
		}
	}
}
