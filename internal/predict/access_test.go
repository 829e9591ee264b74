package predict_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/internal/clustertest"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/internal/rbac"
	"github.com/org/diffbot/internal/report"
)

const account = "system:serviceaccount:default:diffbot"

func team(word string) string {
	return fmt.Sprintf(`
{apiVersion: v1, kind: Namespace, metadata: {name: team}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: team}, data: {a: %[1]s}}
---
{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: team}, stringData: {a: CANARY-%[1]s}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: wide}, rules: [{apiGroups: ["*"], resources: ["*"], verbs: [%[1]s]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: wide, namespace: team},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: wide}, subjects: [{kind: User, name: %[1]s}]}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, namespace: team},
 spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: %[1]s}]}}}}
`, word)
}

// grant deploys the team and gives the account what "diffbot rbac" prints for a target.
func grant(t *testing.T, target *plan.Target) {
	t.Helper()
	deploy(t, clustertest.ServerSide, clustertest.Discovery+"---"+team("get"))
	manifests, err := rbac.Manifests(target.Settings.Mode, rbac.Account{Namespace: "default", Name: "diffbot"}, []*plan.Target{target})
	if err != nil {
		t.Fatal(err)
	}
	applyMore(t, clustertest.ServerSide, string(manifests))
}

func TestThePrintedRolesAreEnoughToDiff(t *testing.T) {
	head := team("list") + "---\n{apiVersion: v1, kind: Namespace, metadata: {name: new}}\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: first, namespace: new}}"
	for name, want := range map[string]string{
		diff.ModeLive:   "update ClusterRole wide\ncreate ConfigMap first unverified\nupdate ConfigMap settings\nrecreate Job migrate needs-force\ncreate Namespace new\nupdate RoleBinding wide\nupdate Secret login",
		diff.ModeMirror: "update ClusterRole wide\ncreate ConfigMap first\nupdate ConfigMap settings\nrecreate Job migrate needs-force\ncreate Namespace new\nupdate RoleBinding wide\nupdate Secret login unverified",
	} {
		target := newTarget(t, name, team("get"), head)
		grant(t, target)
		result := runTarget(t.Context(), newServers(t, theCluster.Kubeconfig(account)), target)
		if got := verdicts(result.Changes); got != want || result.Err != nil || len(result.Remarks) > 0 || strings.Contains(text(result), "CANARY") {
			t.Errorf("%s mode gives:\n%s\n%s", name, got, text(result))
		}
	}
}

func TestTheLiveAccountCannotWriteOrLiftItsRestriction(t *testing.T) {
	policy := `
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: diffbot.default.diffbot.dry-runs-only},
 spec: {policyName: other, validationActions: [Warn]}}`
	// The roles are printed for a target that even holds the binding.
	grant(t, newTarget(t, diff.ModeLive, "", team("get")+"---"+policy))
	config := theCluster.Config()
	config.Impersonate.UserName = account
	asAccount := *theCluster
	asAccount.Client = dynamic.NewForConfigOrDie(config)
	widerRole := `
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: diffbot.default.diffbot}, rules: [{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}]}`
	for _, o := range clustertest.Objects(t, team("list")+"---"+policy+"\n---"+widerRole) {
		_, applyErr := apply.Applier{Strategy: clustertest.ServerSide}.Send(t.Context(), asAccount.For(o), o, nil, nil)
		for _, err := range []error{applyErr, asAccount.For(o).Delete(t.Context(), o.GetName(), metav1.DeleteOptions{})} {
			if !apierrors.IsForbidden(err) && !apierrors.IsInvalid(err) {
				t.Errorf("a real write to %s got: %v", manifest.IDOf(o), err)
			}
		}
	}
}

func TestAMissingPermissionIsNoFaultOfTheManifest(t *testing.T) {
	grant(t, newTarget(t, diff.ModeMirror, "", team("get")))
	result := runTarget(t.Context(), newServers(t, theCluster.Kubeconfig(account)), newTarget(t, diff.ModeLive, team("get"), team("list")))
	if got := verdicts(result.Changes); strings.Contains(got, "rejected") || !strings.Contains(got, "update ConfigMap settings unverified") ||
		!strings.Contains(text(result), "missing permission: patch configmaps in namespace team") || result.Err == nil {
		t.Errorf("got:\n%s\n%s", got, text(result))
	}
}

// allow gives the account some verbs on some resources, and nothing else.
func allow(verbs, resources string) string {
	return fmt.Sprintf(`%s---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: few}, rules: [{apiGroups: ["*"], verbs: [%s], resources: [%s]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: few},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: few}, subjects: [{kind: User, name: %q}]}
`, clustertest.Discovery, verbs, resources, account)
}

func TestBindingANewRoleNeedsNoRightToBind(t *testing.T) {
	deploy(t, clustertest.ServerSide, allow("get, create, patch", "roles, rolebindings"))
	result := runTarget(t.Context(), newServers(t, theCluster.Kubeconfig(account)), newTarget(t, diff.ModeLive, "", `
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: new}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: new}, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: new}}`))
	if got := verdicts(result.Changes); got != "create Role new\ncreate RoleBinding new unverified" || result.Err != nil {
		t.Errorf("got:\n%s\n%s", got, text(result))
	}
}

func TestAClassThatCannotBeReadRejectsNothing(t *testing.T) {
	claim := func(size string) string {
		return "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: default}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: " + size + "}}}}"
	}
	deploy(t, clustertest.ServerSide, allow("get, list", "persistentvolumeclaims, namespaces"))
	stored := clustertest.Objects(t, claim("1Gi"))[0]
	manifest.Map(stored.Object, "spec")["storageClassName"] = "was-the-default"
	stored.SetUID("data")
	stored.Object["status"] = map[string]any{"phase": "Bound"}
	if err := theCluster.Put(t.Context(), schema.GroupResource{Resource: "persistentvolumeclaims"}, stored); err != nil {
		t.Fatal(err)
	}
	result := runTarget(t.Context(), newServers(t, theCluster.Kubeconfig(account)), newTarget(t, diff.ModeMirror, claim("1Gi"), claim("2Gi")))
	if got := verdicts(result.Changes); got != "update PersistentVolumeClaim data unverified" || strings.Contains(text(result), "storageClassName") {
		t.Errorf("got:\n%s\n%s", got, text(result))
	}
}

func TestAChangeCannotPrintWhatIsOnlyInTheCluster(t *testing.T) {
	deploy(t, clustertest.ServerSide, team("get")+`---
{apiVersion: v1, kind: ConfigMap, metadata: {name: private, namespace: kube-system}, data: {a: CANARY}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: filled-in, namespace: team}, data: {a: CANARY}}
---
{apiVersion: v1, kind: Secret, metadata: {name: token, namespace: team, annotations: {copy: CANARY-copy}}, stringData: {a: CANARY}}`)
	head := `
{apiVersion: v1, kind: ConfigMap, metadata: {name: private, namespace: kube-system}, data: {a: guess}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: filled-in, namespace: team}, data: {a: "${FROM_A_SECRET}"}}
---
{apiVersion: v1, kind: Secret, metadata: {name: token, namespace: team}, type: example.com/forces-a-recreate}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: tell}, spec: {
 matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [DELETE], resources: [secrets]}]},
 validations: [{expression: "false", messageExpression: "'told ' + oldObject.data.a.substring(1)"}]}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: tell}, spec: {policyName: tell, validationActions: [Deny]}}`
	for _, namespaces := range [][]string{{"team"}, nil} {
		for _, name := range []string{diff.ModeLive, diff.ModeMirror} {
			target := newTarget(t, name, "", head)
			target.Settings.Namespaces = namespaces
			pairNamed(t, target, "filled-in").Head.Variables = []string{"FROM_A_SECRET"}
			if namespaces == nil {
				target.Pairs = slices.DeleteFunc(target.Pairs, func(pair *plan.Pair) bool { return pair.ID.Name == "private" })
			}
			kubeconfig := theCluster.Behind(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if strings.Contains(r.URL.Path, "kube-system") {
					t.Errorf("%s mode asked for %s", name, r.URL.Path)
				}
				next.ServeHTTP(w, r)
			})
			result := judgeWith(t.Context(), newServers(t, kubeconfig), report.Options{FullRecreate: true}, target)
			shown := text(result)
			if !strings.Contains(verdicts(result.Changes), "recreate Secret token") || strings.Contains(shown, "CANARY") || strings.Contains(shown, "0FOQVJZ") {
				t.Errorf("%s mode gives:\n%s\n%s", name, verdicts(result.Changes), shown)
			}
		}
	}
}
