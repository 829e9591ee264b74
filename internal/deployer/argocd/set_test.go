package argocd

import (
	"fmt"
	"strings"
	"testing"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/render/worker"
)

var fleet = repository{
	files: `
-- apps/blog/a.yaml --
-- apps/My_Shop/docs/a.yaml --
-- apps/draft/a.yaml --
-- apps/.hidden/a.yaml --
-- apps/link -> blog --
-- envs/top.yaml --
-- envs/eu/prod.yaml --
` + "\ufeff" + `{size: 1000000, zones: [a, b], db: {host: one}, path: own}
-- envs/us/many.json --
[{"team": "red"}, {"team": "blue"}]
-- bad/a.yaml --
password: [CANARY
`,
	objects: clusterSecret("edge", "env: prod") + clusterSecret("lab", "env: test"),
}

func newWorkers(t *testing.T) *worker.Pool {
	workers := worker.NewPool()
	t.Cleanup(workers.Close)
	return workers
}

func named(name string) string {
	return ", template: {metadata: {name: '" + name + "'}, spec: {project: default, " + source + "}}"
}

func git(settings string) string { return "{git: {" + here + ", " + settings + "}}" }

func generated(app deployer.App) []*manifest.Manifest {
	if len(app.Sources) == 0 {
		return nil
	}
	return app.Sources[0].Generated
}

func names(app deployer.App) string {
	var all []string
	for _, m := range generated(app) {
		all = append(all, m.GetName())
	}
	return strings.Join(all, " ")
}

func TestGenerators(t *testing.T) {
	workers := newWorkers(t)
	const sizes = "{list: {elements: [{name: edge, values: {size: big}}, {name: gone, values: {size: big}}]}}"
	for _, c := range []struct {
		goTemplate            bool
		generator, name, want string
	}{
		{false, "{list: {elements: [{a: x, values: {b: z}}], elementsYaml: '[{a: 1}]'}}",
			"{{ a }}-{{values.b}}", "x-z {{ a }}-{{values.b}}"},
		{true, "{list: {elements: [{a: {b: [1]}}]}}", "{{index .a.b 0}}-{{.c}}", "1-<no value>"},
		{true, "{list: {elements: [{a: {b: 'x y'}}, {a: {b: z}}]}, selector: {matchLabels: {a.b: 'x y'}}}", "{{slugify .a.b}}", "x-y"},
		{false, "{list: {elements: [{a: x}], template: {metadata: {name: 'own-{{a}}'}, spec: {project: ''}}}}", "a", "own-x"},
		{false, "{lists: {elements: [{a: x}]}}", "a", ""},

		{false, git("directories: [{path: apps/d*, exclude: true}, {path: apps/*}]"),
			"{{path[0]}}-{{path.basenameNormalized}}", "apps-blog apps-my-shop"},
		{false, git("directories: [{path: apps/My_Shop, exclude: true}, {path: '**/*/docs'}]"), "{{path}}", "apps/My_Shop/docs"},
		{true, git("directories: [{path: apps/b*}], pathParamPrefix: p, values: {v: '{{.p.path.path}}'}"), "{{.values.v}}", "apps/blog"},
		{false, git("files: [{path: envs/*.yaml}]"), "{{path}}-{{path.filename}}", "envs-top.yaml envs/eu-prod.yaml"},
		{false, git("files: [{path: envs/**/*.yaml}]"), "{{size}}-{{zones.1}}-{{db.host}}", "1e+06-b-one"},
		{false, git("files: [{path: envs/eu}], pathParamPrefix: p"), "{{path}}-{{p.path[1]}}", "own-eu"},
		{true, git("files: [{path: envs/*}, {path: '*.yaml', exclude: true}]"), "{{.team}}-{{last .path.segments}}", "blue-us red-us"},
		{true, git("files: [{path: nowhere/*}]"), "a", ""},

		{false, "{clusters: {values: {v: 'v-{{name}}'}}}", "{{values.v}}", "v-edge v-in-cluster v-lab"},
		{false, "{clusters: {selector: {matchExpressions: [{key: env, operator: NotIn, values: [test]}]}}}",
			"{{metadata.labels.env}}", "prod"},
		{true, "{clusters: {flatList: true}}", "{{range .clusters}}{{.name}}.{{end}}", "edge.lab.in-cluster."},
		{true, "{clusters: {selector: {matchLabels: {env: prod}}}}",
			"{{toJson . | contains \"CANARY\"}}-{{.server}}", "false-https://edge.test"},

		{
			true, "{matrix: {generators: [{list: {elements: [{r: eu, db: {host: first}}, {r: none}]}}, " +
				git("files: [{path: 'envs/{{.r}}/*'}], values: {a: '{{.r}}', b: '{{.path.filename}}'}") + "]}}",
			"{{.db.host}}-{{.values.a}}-{{.values.b}}", "first-eu-prod.yaml",
		},
		{
			true, "{matrix: {generators: [" + git("files: [{path: envs/eu/*}]") +
				`, {list: {elementsYaml: '[{{range .zones}}{zone: {{.}} },{{end}}]'}}]}}`, "{{.zone}}", "a b",
		},
		{
			false, "{matrix: {generators: [{list: {elements: [{e: test}]}}, {clusters: {selector: {matchLabels: {env: '{{e}}'}}}}]}}",
			"{{e}}-{{name}}", "test-lab",
		},
		{
			false, "{merge: {mergeKeys: [name], generators: [{clusters: {values: {size: small}}}, " + sizes + "]}}",
			"{{name}}-{{values.size}}", "edge-big in-cluster-small lab-small",
		},
		{
			true, "{merge: {mergeKeys: [name], generators: [{clusters: {values: {size: small, k: kept}}}, " + sizes + "]}}",
			"{{.name}}-{{.values.size}}-{{.values.k}}", "edge-big-kept in-cluster-small-kept lab-small-kept",
		},
		{
			false, "{merge: {mergeKeys: [a], generators: [{list: {elements: [{a: x, b: full}]}}, {list: {elements: [{a: x, b: ''}]}}]}}",
			"{{a}}{{b}}", "x",
		},
	} {
		spec := fmt.Sprintf("goTemplate: %t, generators: [%s]", c.goTemplate, c.generator)
		app := fleet.app(t, workers, "ApplicationSet", "name: s", spec+named(c.name))
		says(t, c.generator, app.Error+app.Unknown+app.Hint.Text, "")
		equal(t, c.generator, names(app), c.want)
	}
}

func TestOneErrorStopsTheSet(t *testing.T) {
	workers := newWorkers(t)
	const (
		one  = "{list: {elements: [{a: x}]}}"
		many = "{list: {elementsYaml: '[{{range until 100}}{a: b},{{end}}]'}}"
	)
	nested := func(kind, children string) string {
		return "{" + kind + ": {mergeKeys: [a], generators: [" + children + "]}}"
	}
	strict := "goTemplate: true, goTemplateOptions: [missingkey=error], "
	for _, c := range []struct{ settings, generator, name, want string }{
		{strict, git("files: [{path: envs/top.yaml}]"), "{{.a}}", `envs/top.yaml: a template fails: at <.a>: map has no entry for key "a"`},
		{strict, one, `{{env "HOME"}}`, `function "env" not defined`},
		{strict, one, `{{range until 100}}{{repeat 1000000 "a"}}{{end}}`, "limit of 64 MiB"},
		{strict, nested("matrix", one+", "+nested("matrix", many+", "+many)), "a", "limit of 5000 results"},
		{"goTemplate: true, goTemplateOptions: [strict], ", one, "a", `"strict" in goTemplateOptions`},
		{"templatePatch: 'spec: {source: [a]}', ", one, "a", "templatePatch: spec.source has the wrong type"},
		{"", one, "", "no name"},
		{"", git("files: [{path: bad/*}]"), "a", "bad/a.yaml: invalid YAML"},
		{"", "{list: {elements: [{a: 1}]}}", "a", "a in element 1 of a list is not a string"},
		{"", nested("matrix", one), "a", "must have two"},
		{"", nested("matrix", one+", {list: {elements: [{a: z}]}}"), "a", "different values for a"},
		{"", nested("merge", one+", {list: {elements: [{a: z}, {a: z}]}}"), "a", "same mergeKeys"},
		{"", "{list: {elements: []}, selector: {matchExpressions: [{key: a, operator: Is}]}}", "a", "selector for a"},
	} {
		app := fleet.app(t, workers, "ApplicationSet", "name: s", c.settings+"generators: ["+one+", "+c.generator+"]"+named(c.name))
		says(t, c.generator, app.Error, c.want)
		equal(t, "it has sources or quotes a value", len(app.Sources) > 0 || strings.Contains(app.Error, "CANARY"), false)
	}
}

func TestWhatCannotBeGeneratedIsUnknownAndNotEmpty(t *testing.T) {
	workers := newWorkers(t)
	const (
		sealed = "{apiVersion: bitnami.com/v1alpha1, kind: SealedSecret, metadata: {name: a}, " +
			"spec: {template: {metadata: {labels: {argocd.argoproj.io/secret-type: cluster}}}}}"
		merged     = "generators: [{merge: {mergeKeys: [name], generators: [{clusters: {}}, {list: {elements: [{name: eu}]}}]}}]"
		all        = "generators: [{clusters: {}}]"
		perCluster = ", template: {metadata: {name: a}, spec: {source: {path: 'overlays/{{name}}'}}}"
	)
	encrypted := clusterSecret("ENC[AES256_GCM,data:a]", "")
	own := strings.Replace(clusterSecret("hub", "role: hub"), "https://hub.test", inClusterServer, 1)
	elsewhere := strings.Replace(clusterSecret("edge", ""), "name: s,", "name: s, namespace: other,", 1)
	selecting := func(labels string) string {
		return "generators: [{clusters: {selector: {matchLabels: {" + labels + "}}}}]"
	}
	listed := []deployer.Cluster{{Name: "eu", Server: "https://eu.test"}}
	for _, c := range []struct {
		env                  repository
		spec, names, unknown string
		hint                 bool
	}{
		{repository{}, "generators: [{clusterDecisionResource: {}}]" + named("a"), "", "clusterDecisionResource", true},
		{repository{}, "generators: [{pullRequest: {}}]" + named("a"), "", "pullRequest", true},
		{repository{}, "generators: [{plugin: {}}, {list: {elements: [{a: b}]}}]" + named("a"), "a", "plugin", true},
		{repository{}, "generators: [{git: {repoURL: 'https://u:p@b.test', files: [{path: a}]}}]" + named("a"),
			"", "https://b.test: HTTP 404", true},
		{repository{}, all + named("{{name}}"), "in-cluster", "", true},
		{repository{}, all + perCluster, "", "clusters", true},
		{repository{}, all + named("{{metadata.labels.env}}"), "", "clusters", true},
		{repository{}, "generators: [{clusters: {selector: {matchLabels: {a: b}}}}]" + named("a"), "", "clusters", true},
		{repository{}, merged + named("a"), "", "clusters", true},
		{repository{objects: own}, selecting("role: hub") + named("{{name}}"), "hub", "", false},
		{repository{objects: own}, selecting("role: spoke") + named("{{name}}"), "", "", false},
		{repository{objects: own}, selecting("member: eu") + named("{{name}}"), "", "clusters", true},
		{repository{objects: fleet.objects}, selecting("member: eu") + named("{{name}}"), "", "", false},
		{repository{objects: elsewhere}, all + named("{{name}}"), "in-cluster", "", true},
		{repository{objects: sealed}, all + named("{{name}}"), "", "clusters", true},
		{repository{objects: encrypted}, all + named("{{name}}"), "", "clusters", true},
		{repository{objects: encrypted, clusters: listed}, all + named("{{name}}"), "eu in-cluster", "", false},
	} {
		app := c.env.app(t, workers, "ApplicationSet", "name: s", c.spec)
		says(t, c.spec, app.Error, "")
		says(t, c.spec, app.Unknown, c.unknown)
		equal(t, c.spec, []any{names(app), app.Hint.Text != ""}, []any{c.names, c.hint})
	}
}

func TestAGeneratedApplication(t *testing.T) {
	app := fleet.app(t, newWorkers(t), "ApplicationSet", "name: s", `goTemplate: true, generators: [`+git("files: [{path: envs/eu/*}]")+`],
		template: {metadata: {name: a, namespace: lost, labels: {'{{.db.host}}': '{{len .zones}}'}},
			spec: {project: team, revisionHistoryLimit: 3}},
		templatePatch: '{metadata: {finalizers: [own]}, spec: {project: other, syncPolicy: {retry: {limit: {{len .zones}} } } } } # YAML'`)
	says(t, "the error", app.Error, "")
	want := parse(t, `{apiVersion: argoproj.io/v1alpha1, kind: Application,
		metadata: {name: a, namespace: argocd, labels: {one: '2'}, finalizers: [own, `+resourcesFinalizer+`]},
		spec: {project: team, revisionHistoryLimit: 3, syncPolicy: {retry: {limit: 2}}}}`)
	if got := generated(app)[0]; !manifest.Same(got.Object, want.Object) || got.Origin != want.Origin {
		t.Errorf("got %#v from %v", got.Object, got.Origin)
	}
	equal(t, "the files", app.Sources[0].AlsoReads, []string{"envs/eu/prod.yaml"})
}

func TestFinalizersOfGeneratedApplications(t *testing.T) {
	workers := newWorkers(t)
	for settings, want := range map[string][]string{
		"template: {metadata: {name: a}}":                                                  {resourcesFinalizer},
		"template: {metadata: {name: a, finalizers: [own]}}":                               {"own"},
		"template: {metadata: {name: a}}, syncPolicy: {preserveResourcesOnDeletion: true}": nil,
	} {
		app := fleet.app(t, workers, "ApplicationSet", "name: s", "generators: [{list: {elements: [{a: b}]}}], "+settings)
		equal(t, settings, generated(app)[0].GetFinalizers(), want)
	}
}

func TestThePolicyOfASet(t *testing.T) {
	workers := newWorkers(t)
	const spec = "generators: [{list: {elements: [{a: b}, {a: b}, {a: c}]}}], " +
		"ignoreApplicationDifferences: [{name: c, jsonPointers: [/spec/a]}]"
	forced := configMap("argocd-cmd-params-cm", "applicationsetcontroller.policy: create-delete")
	for _, c := range []struct {
		objects, finalizers, policy string
		createOnly, noPrune, orphan bool
	}{
		{"", "a", "sync", false, false, false},
		{"", "", "create-only", true, true, false},
		{"", "a", "create-update", false, true, true},
		{forced, "", "create-update", true, false, false},
	} {
		settings := spec + ", syncPolicy: {applicationsSync: " + c.policy + "}" + named("{{a}}")
		app := repository{objects: c.objects}.app(t, workers, "ApplicationSet", "name: s, finalizers: ["+c.finalizers+"]", settings)
		twice := app.Sync.Policy(generated(app)[0].Object)
		once := app.Sync.Policy(generated(app)[1].Object)
		equal(t, c.policy, []bool{once.Apply.CreateOnly != "", once.Prune.Disabled != "", once.Prune.Orphan != ""}, []bool{c.createOnly, c.noPrune, c.orphan})
		says(t, "a name that is used twice", twice.Apply.Reject, "several Applications")
		says(t, "a name that is used once", once.Apply.Reject, "")
		equal(t, "the ignored field", []bool{once.Compare.IgnoreDifferences[0] == "spec.a", twice.Compare.IgnoreDifferences[0] == "spec.a"}, []bool{true, false})
	}
}

func TestWhatAnUnknownSetMayRead(t *testing.T) {
	workers := newWorkers(t)
	from := func(source string) string { return ", template: {metadata: {name: a}, spec: {" + source + "}}" }
	for spec, want := range map[string]string{
		"generators: [{pullRequest: {}}]" + from("source: {path: './.k8s/{{branch}}'}"):                    ".k8s/",
		"generators: [{pullRequest: {}}]" + from("sourceHydrator: {drySource: {path: web}}"):               "web",
		"generators: [{pullRequest: {template: {spec: {source: {path: b}}}}}]" + from("source: {path: a}"): "a b",
	} {
		app := repository{}.app(t, workers, "ApplicationSet", "name: s", spec)
		equal(t, spec, strings.Join(app.MayRead, " "), want)
	}
}
