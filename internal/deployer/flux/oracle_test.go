package flux_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fluxcd/pkg/ssa"
	"github.com/fluxcd/pkg/ssa/jsondiff"
	"github.com/fluxcd/pkg/ssa/normalize"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/diff/cluster"
	"github.com/org/diffbot/internal/clustertest"
	"github.com/org/diffbot/internal/filetest"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/pipeline"
)

const group = "kustomize.toolkit.fluxcd.io"

// An edit is one object before and after.
type edit struct {
	name, base, head string
	// earlier is applied before the base, and ignore is a JSON pointer for the Kustomization's ignore rule.
	earlier, ignore string
}

func edits() []edit {
	object := func(version, kind string) func(string) string {
		return func(fields string) string {
			return "{apiVersion: " + version + ", kind: " + kind + ", metadata: {name: it}, " + fields + "}"
		}
	}
	config := object("v1", "ConfigMap")
	secret := object("v1", "Secret")
	service := object("v1", "Service")
	const pod = "{metadata: {labels: {app: web, tier: front}}, spec: {containers: [{name: main, image: example.invalid/web%s}], %s}}"
	deployment := func(spec, container string) string {
		spec = cmp.Or(spec, "replicas: 1")
		if !strings.HasPrefix(spec, "selector") {
			spec += ", selector: {matchLabels: {app: web}}"
		}
		return object("apps/v1", "Deployment")("spec: {" + spec + ", template: " + fmt.Sprintf(pod, container, "") + "}")
	}
	job := func(tag string) string {
		return object("batch/v1", "Job")("spec: {template: " + fmt.Sprintf(pod, tag, "restartPolicy: Never") + "}")
	}
	claim := func(mode string) string {
		return object("v1", "PersistentVolumeClaim")("spec: {accessModes: [" + mode + "], resources: {requests: {storage: 1Gi}}}")
	}
	binding := func(role string) string {
		const rbac = "rbac.authorization.k8s.io"
		return object(rbac+"/v1", "RoleBinding")("roleRef: {apiGroup: " + rbac + ", kind: Role, name: " + role + "}")
	}
	with := func(annotation, text string) string {
		return strings.Replace(text, "{name: it}", "{name: it, annotations: {"+group+"/"+annotation+"}}", 1)
	}
	red := config("data: {colour: red}")
	blue := config("data: {colour: blue}")
	web := deployment("", "")
	return []edit{
		{name: "create", head: red},
		{name: "update", base: red, head: blue},
		{name: "prune", base: red},
		{name: "respelt", base: web, head: deployment("", ", imagePullPolicy: Always")},
		{name: "immutable-data", base: config("immutable: true, data: {a: b}"), head: config("immutable: true, data: {a: c}")},
		{name: "immutable-selector", base: web, head: deployment("selector: {matchLabels: {tier: front}}", "")},
		{name: "immutable-job", base: job(":1"), head: job(":2")},
		{name: "immutable-role", base: binding("reader"), head: binding("writer")},
		{name: "immutable-claim", base: claim("ReadWriteOnce"), head: claim("ReadWriteMany")},
		{name: "immutable-type", base: secret("type: a"), head: secret("type: b")},
		{name: "immutable-address", base: service("spec: {ports: [{port: 80}]}"),
			head: service("spec: {clusterIP: None, ports: [{port: 80}]}")},
		{name: "invalid-new", head: deployment("replicas: -1", "")},
		{name: "invalid-spec", base: web, head: deployment("replicas: -1", "")},
		{name: "invalid-claim", base: claim("ReadWriteOnce"), head: claim("ReadWriteOnly")},
		{name: "invalid-label", base: red, head: strings.Replace(red, "{name: it}", "{name: it, labels: {a: 'b c'}}", 1)},
		{name: "wrong-type", base: web, head: deployment("replicas: many", "")},
		{name: "leftover-default", base: web, head: deployment("strategy: {type: Recreate}", "")},
		{name: "unknown-field", base: web, head: deployment("", ":2, pullPolicy: Always")},
		{name: "only-unknown-field", base: web, head: deployment("", ", pullPolicy: Always")},
		{name: "unknown-top-field", base: red, head: config("data: {colour: blue}, spec: {a: b}")},
		{name: "string-data", base: secret("stringData: {a: one, b: two}"), head: secret("stringData: {a: one}")},
		{name: "forced-now", base: job(":1"), head: with("force: enabled", job(":2"))},
		{name: "forced-before", base: with("force: enabled", job(":1")), head: job(":2")},
		{name: "skipped-now", base: red, head: with("reconcile: disabled", blue)},
		{name: "skipped-new", head: with("ssa: Ignore", blue)},
		{name: "no-longer-skipped", earlier: red, base: with("ssa: Ignore", red), head: blue},
		{name: "create-only", base: red, head: with("ssa: IfNotPresent", blue)},
		{name: "create-only-new", head: with("ssa: IfNotPresent", blue)},
		{name: "create-only-pruned", base: with("ssa: IfNotPresent", red)},
		{name: "not-pruned", base: with("prune: disabled", red)},
		{name: "ignored", base: web, head: deployment("replicas: 2", ""), ignore: "/spec/replicas"},
		{name: "ignored-and-more", base: web, head: deployment("replicas: 2", ":2"), ignore: "/spec/replicas"},
		{name: "ignored-immutable", base: secret("type: a"), head: secret("type: b"), ignore: "/type"},
	}
}

// A trial is a Kustomization that deploys one edit to a namespace of the same name.
type trial struct {
	edit
	force, prune bool
}

func trials() []trial {
	var all []trial
	for _, e := range edits() {
		all = append(all, trial{edit: e, prune: true})
		if e.head == "" {
			e.name += "-pruning-off"
		} else {
			e.name += "-with-force"
		}
		all = append(all, trial{edit: e, force: e.head != "", prune: e.head != ""})
	}
	return all
}

// files returns a repository with each trial's Kustomization, and its manifest on one side.
func files(trials []trial, side func(trial) string) string {
	const kustomization = "---\n{apiVersion: " + group + "/v1, kind: Kustomization, metadata: {name: %s, namespace: flux-system}, " +
		"spec: {interval: 1h, path: apps/%[1]s, targetNamespace: %[1]s, force: %t, prune: %t, ignore: [%s], " +
		"sourceRef: {kind: GitRepository, name: flux-system}}}\n"
	cluster := "-- cluster/apps.yaml --\n"
	apps := ""
	for _, trial := range trials {
		rule := ""
		if trial.ignore != "" {
			rule = "{paths: [" + trial.ignore + "]}"
		}
		cluster += fmt.Sprintf(kustomization, trial.name, trial.force, trial.prune, rule)
		apps += "-- apps/" + trial.name + "/it.yaml --\n---\n" + side(trial) + "\n"
	}
	return cluster + apps
}

// TestVerdictsAreWhatFluxDoes applies each edit for real, with the library and the options of kustomize-controller.
func TestVerdictsAreWhatFluxDoes(t *testing.T) {
	if testing.Short() {
		t.Skip("it really applies each edit")
	}
	server, err := clustertest.Start(t.Context())
	must(t, err)
	t.Cleanup(server.Stop)
	config := server.Config()
	config.QPS = -1
	kube, err := client.New(config, client.Options{})
	must(t, err)
	flux := controller{server: server, manager: ssa.NewResourceManager(kube, nil, ssa.Owner{Field: "kustomize-controller", Group: group})}

	all := trials()
	for _, trial := range all {
		namespace := clustertest.Objects(t, "{apiVersion: v1, kind: Namespace, metadata: {name: "+trial.name+"}}")[0]
		must(t, kube.Create(t.Context(), namespace))
		must(t, flux.reconcile(t, trial, "", trial.earlier))
		must(t, flux.reconcile(t, trial, trial.earlier, trial.base))
	}
	dir := filetest.Repository(t, files(all, func(trial trial) string { return trial.base }))
	filetest.Commit(t, dir, files(all, func(trial trial) string { return trial.head }))
	reports := map[string]diff.Report{}
	for _, mode := range []string{diff.ModeSandbox, diff.ModeLive} {
		reports[mode] = predict(t, dir, mode, server)
	}

	for _, trial := range all {
		before := flux.stored(t, trial)
		err := flux.reconcile(t, trial, trial.base, trial.head)
		happened := outcome(before, flux.stored(t, trial), err)
		for mode, report := range reports {
			if predicted, change := verdict(report, trial.name); predicted != happened {
				t.Errorf("%s in %s mode: predicted %q, but Flux did %q (%v); notes: %v",
					trial.name, mode, predicted, happened, err, change.Notes)
			}
		}
	}
}

func predict(t *testing.T, dir, mode string, server *clustertest.Cluster) diff.Report {
	t.Helper()
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	must(t, os.WriteFile(kubeconfig, server.Kubeconfig(""), 0o600))
	options := pipeline.Options{Sandboxes: clustertest.Sandboxes}
	options.Dir = dir
	options.Base = "HEAD~"
	options.Head = "HEAD"
	options.Mode = mode
	for _, trial := range trials() {
		options.Paths = append(options.Paths, "apps/"+trial.name)
	}
	options.Kubeconfig = cluster.Kubeconfig{Path: kubeconfig}
	report, err := pipeline.Run(t.Context(), options)
	must(t, err)
	for _, target := range report.Targets {
		if target.Error != "" {
			t.Errorf("%s in %s mode: %s", target.Name, mode, target.Error)
		}
	}
	return report
}

// The outcomes beside those of a [diff.Action].
const (
	fails           = "fail"
	deletesAndFails = "delete, then fail"
)

// outcome says what happened to an object.
func outcome(before, after *manifest.Object, err error) string {
	switch {
	case err != nil && before != nil && after == nil:
		return deletesAndFails
	case err != nil:
		return fails
	case before == nil && after != nil:
		return string(diff.Create)
	case before != nil && after == nil:
		return string(diff.Delete)
	case reflect.DeepEqual(before, after):
		return string(diff.Unchanged)
	case before.GetUID() != after.GetUID():
		return string(diff.Recreate)
	}
	return string(diff.Update)
}

// verdict returns what a report says will happen to the object in a namespace.
func verdict(report diff.Report, namespace string) (string, diff.Change) {
	for _, target := range report.Targets {
		for _, change := range target.Changes {
			has := func(code string) bool {
				return slices.ContainsFunc(change.Notes, func(note diff.Note) bool { return note.Code == code })
			}
			switch {
			case change.Namespace != namespace:
			case change.Action == diff.Rejected && strings.Contains(strings.Join(change.Reasons, "\n"), "stays deleted"):
				return deletesAndFails, change
			case change.Action == diff.Rejected || has(finding.NeedsForce.Code):
				return fails, change
			default:
				return string(change.Action), change
			}
		}
	}
	return string(diff.Unchanged), diff.Change{}
}

// A controller does for one object what kustomize-controller does for a Kustomization.
type controller struct {
	server  *clustertest.Cluster
	manager *ssa.ResourceManager
}

func (c controller) reconcile(t *testing.T, trial trial, applied, desired string) error {
	t.Helper()
	skipped := map[string]string{group + "/reconcile": "disabled", group + "/ssa": "Ignore"}
	if desired == "" {
		if applied == "" || !trial.prune {
			return nil
		}
		options := ssa.DefaultDeleteOptions()
		options.Inclusions = c.manager.GetOwnerLabels(trial.name, "flux-system")
		options.Exclusions = skipped
		options.Exclusions[group+"/prune"] = "disabled"
		_, err := c.manager.DeleteAll(t.Context(), trial.objects(t, applied), options)
		return err
	}
	objects := trial.objects(t, desired)
	c.manager.SetOwnerLabels(objects, trial.name, "flux-system")
	if err := normalize.UnstructuredList(objects); err != nil {
		return err
	}
	options := ssa.DefaultApplyOptions()
	options.WaitInterval = 10 * time.Millisecond
	options.Force = trial.force
	options.ForceSelector = map[string]string{group + "/force": "enabled"}
	options.IfNotPresentSelector = map[string]string{group + "/ssa": "IfNotPresent"}
	options.ExclusionSelector = skipped
	if trial.ignore != "" {
		options.DriftIgnoreRules = []jsondiff.IgnoreRule{{Paths: []string{trial.ignore}}}
	}
	_, err := c.manager.ApplyAllStaged(t.Context(), objects, options)
	if err != nil || manifest.KindOf(objects[0]) != manifest.Claim {
		return err
	}
	// No controller runs that would let go of a claim once it is deleted.
	release := []byte(`{"metadata": {"finalizers": null}}`)
	_, err = c.server.For(objects[0]).Patch(t.Context(), "it", types.MergePatchType, release, metav1.PatchOptions{})
	return err
}

func (c controller) stored(t *testing.T, trial trial) *manifest.Object {
	t.Helper()
	stored, err := cluster.Get(t.Context(), c.server.For(trial.objects(t, cmp.Or(trial.head, trial.base))[0]), "it")
	must(t, err)
	return stored
}

func (trial trial) objects(t *testing.T, text string) []*manifest.Object {
	t.Helper()
	objects := clustertest.Objects(t, text)
	objects[0].SetNamespace(trial.name)
	return objects
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
