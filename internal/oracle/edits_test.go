package oracle_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// A place is where a commit keeps an object.
type place string

const (
	nowhere     place = "nowhere"
	templates   place = "templates"
	crdsFolder  place = "crds"
	plain       place = "a manifest"
	onUpgrade   place = "templates, if IsUpgrade"
	onInstall   place = "templates, if IsInstall"
	installHook place = "pre-install"
	upgradeHook place = "pre-upgrade"
	preHook     place = "pre-install,pre-upgrade"
	postHook    place = "post-install,post-upgrade"
)

// A change is what the head does to an object's text.
type change string

const (
	same        change = "same"
	mutable     change = "a mutable field"
	immutable   change = "an immutable field"
	invalid     change = "an invalid label"
	repeatedKey change = "a repeated key"
	revision    change = "the revision in a label"
)

// A kind is a manifest that lacks its metadata. FIXED stands in a field that cannot change, and has one of two values.
type kind struct {
	name, text string
	fixed      [2]string
}

const podSpec = "containers: [{name: main, image: 'example.invalid/web:1'}]"

var (
	crdKind = kind{"widgets.GROUP", "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n" +
		"spec: {group: GROUP, scope: FIXED, names: {kind: Widget, plural: widgets}, versions: [" +
		"{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}", [2]string{"Namespaced", "Cluster"}}
	widgetKind = kind{name: "widget", text: "apiVersion: GROUP/v1\nkind: Widget"}
	kinds      = []kind{
		{"settings", "apiVersion: v1\nkind: ConfigMap\nimmutable: true\ndata: {colour: FIXED}", [2]string{"red", "blue"}},
		{"data", "apiVersion: v1\nkind: PersistentVolumeClaim\nspec: {accessModes: [FIXED], resources: {requests: {storage: 1Gi}}}",
			[2]string{"ReadWriteOnce", "ReadWriteMany"}},
		{"migrate", "apiVersion: batch/v1\nkind: Job\nspec: {template: {spec: {restartPolicy: FIXED, " + podSpec + "}}}",
			[2]string{"Never", "OnFailure"}},
		{"server", "apiVersion: apps/v1\nkind: Deployment\nspec: {selector: {matchLabels: {app: FIXED}}, " +
			"template: {metadata: {labels: {app: FIXED}}, spec: {" + podSpec + "}}}", [2]string{"web", "shop"}},
		crdKind,
	}
)

// A state is an object in one commit.
type state struct {
	place  place
	keep   bool
	change change
}

type object struct {
	kind       kind
	base, head state
}

// An edit is a new version of a chart. Its name is that of the chart, its namespace and its Kustomization.
type edit struct {
	name    string
	objects []object
	// settings are in the HelmRelease of both commits, and headSettings in the head's alone.
	settings, headSettings string
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func generateEdit(random *rand.Rand, name string) edit {
	e := edit{name: name}
	e.settings = pick(random, "", "", "", "", "upgrade: {crds: Skip}", "upgrade: {crds: CreateReplace}", "upgrade: {disableHooks: true}",
		"upgrade: {remediation: {retries: 1}}", "upgrade: {remediation: {retries: 1, strategy: uninstall}}", "install: {serverSideApply: false}")
	if random.IntN(12) == 0 {
		e.headSettings = "releaseName: renamed"
	}
	for _, i := range random.Perm(len(kinds))[:1+random.IntN(2)] {
		o := generateObject(random, kinds[i])
		e.objects = append(e.objects, o)
		defined := o.kind == crdKind && slices.Contains([]place{templates, crdsFolder, plain}, o.head.place)
		if defined && o.head.change != immutable && random.IntN(2) == 0 {
			e.objects = append(e.objects, object{widgetKind, state{nowhere, false, same}, state{pick(random, templates, plain), false, same}})
		}
	}
	return e
}

func generateObject(random *rand.Rand, of kind) object {
	// Git does not show how often the base was upgraded, so nothing in the base depends on that.
	basePlaces := []place{nowhere, templates, templates, templates, plain, installHook, preHook}
	headPlaces := []place{nowhere, templates, templates, templates, plain, onUpgrade, onInstall, installHook, upgradeHook, preHook, postHook}
	if of == crdKind {
		// Helm refuses to delete a CRD that is a hook, and charts have crds/ for the purpose.
		basePlaces = []place{nowhere, templates, crdsFolder, plain}
		headPlaces = []place{nowhere, templates, crdsFolder, crdsFolder, plain}
	}
	o := object{kind: of}
	o.base = state{pick(random, basePlaces...), random.IntN(4) == 0, same}
	o.head = state{pick(random, headPlaces...), o.base.keep != (random.IntN(8) == 0), same}
	changes := []change{same, same, same, mutable, mutable, mutable, immutable, immutable, invalid}
	if o.head.place != plain && o.head.place != crdsFolder {
		changes = append(changes, repeatedKey, revision)
	}
	o.head.change = pick(random, changes...)
	entersRelease := o.base.place == plain && (o.head.place == templates || o.head.place == onUpgrade)
	if entersRelease && o.head.change == immutable {
		// That upgrade fails only if it comes before the Kustomization prunes, and Git does not show which is first.
		o.head.change = mutable
	}
	return o
}

func (e edit) String() string {
	text := fmt.Sprintf("settings %q %q", e.settings, e.headSettings)
	for _, o := range e.objects {
		text += fmt.Sprintf("; %s %v -> %v", o.kind.name, o.base, o.head)
	}
	return text
}

// text returns an object's manifest or template.
func (s state) text(of kind) string {
	labels := map[change]string{
		same: "tier: a", immutable: "tier: a", mutable: "tier: b", invalid: "tier: 'b c'",
		repeatedKey: "tier: a, tier: b", revision: "tier: 'r{{ .Release.Revision }}'",
	}
	fixed := of.fixed[0]
	if s.change == immutable {
		fixed = of.fixed[1]
	}
	annotations := []string{"team: shop"}
	if s.keep {
		annotations = append(annotations, "helm.sh/resource-policy: keep")
	}
	if slices.Contains([]place{installHook, upgradeHook, preHook, postHook}, s.place) {
		annotations = append(annotations, "helm.sh/hook: '"+string(s.place)+"'")
	}
	text := fmt.Sprintf("%s\nmetadata: {name: %s, labels: {%s}, annotations: {%s}}\n",
		strings.ReplaceAll(of.text, "FIXED", fixed), of.name, labels[s.change], strings.Join(annotations, ", "))
	if condition := map[place]string{onUpgrade: "IsUpgrade", onInstall: "IsInstall"}[s.place]; condition != "" {
		return "{{- if .Release." + condition + " }}\n" + text + "{{- end }}\n"
	}
	return text
}

// side returns the files of one commit, and of the chart version that it uses.
func (e edit) side(side, version, settings string, stateOf func(object) state) string {
	app := side + "/apps/" + e.name + "/"
	chart := "served/" + e.name + "-" + version + "/"
	files := fmt.Sprintf(`-- %[1]sChart.yaml --
{apiVersion: v2, name: %[3]s, version: %[4]s}
-- %[1]stemplates/account.yaml --
apiVersion: v1
kind: ServiceAccount
metadata: {name: web}
-- %[2]srelease.yaml --
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web}
spec:
  interval: 1h
  chart: {spec: {chart: %[3]s, version: %[4]s, sourceRef: {kind: HelmRepository, name: charts, namespace: flux-system}}}
  %[5]s
`, chart, app, e.name, version, settings)
	for i, o := range e.objects {
		folder := chart + "templates/"
		switch stateOf(o).place {
		case nowhere:
			continue
		case crdsFolder:
			folder = chart + "crds/"
		case plain:
			folder = app
		}
		files += fmt.Sprintf("-- %sobject-%d.yaml --\n%s", folder, i, stateOf(o).text(o.kind))
	}
	return strings.ReplaceAll(files, "GROUP", e.name+".example.com")
}

// caseOf returns an acceptance case that makes all the edits in one commit.
// It shows helm-controller's version, without which a fault that only some versions refuse is a warning.
func caseOf(edits []edit) string {
	text := `Generated edits of charts.
-- want --
modes sandbox
repository
-- both/clusters/prod/controller.yaml --
apiVersion: apps/v1
kind: Deployment
metadata: {name: helm-controller, namespace: flux-system}
spec:
  selector: {matchLabels: {app: helm-controller}}
  template:
    metadata: {labels: {app: helm-controller}}
    spec: {containers: [{name: manager, image: "ghcr.io/fluxcd/helm-controller:v1.6.3"}]}
-- both/clusters/prod/sync.yaml --
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: flux-system, namespace: flux-system}
spec: {interval: 1h, url: "https://example.com/acme/fleet", ref: {branch: main}}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: charts, namespace: flux-system}
spec: {interval: 1h, url: "http://@SERVER@/charts"}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: flux-system, namespace: flux-system}
spec: {interval: 1h, path: ./clusters/prod, prune: true, sourceRef: {kind: GitRepository, name: flux-system}}
`
	for _, e := range edits {
		text += fmt.Sprintf(`-- both/clusters/prod/%[1]s.yaml --
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: %[1]s, namespace: flux-system}
spec: {interval: 1h, path: ./apps/%[1]s, targetNamespace: %[1]s, prune: true, sourceRef: {kind: GitRepository, name: flux-system}}
`, e.name)
		text += e.side("base", "1.0.0", e.settings, func(o object) state { return o.base })
		text += e.side("head", "1.1.0", e.settings+"\n  "+e.headSettings, func(o object) state { return o.head })
	}
	return text
}
