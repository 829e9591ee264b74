package workload_test

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/internal/clustertest"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/kube/workload"
)

// Each workload's pods have the label app, with its name.
const workloads = `
{apiVersion: apps/v1, kind: Deployment, metadata: {name: deploy}, spec: {selector: {matchLabels: {app: deploy}},
 template: {metadata: {name: unused, labels: {app: deploy}, annotations: {team: shop}}, spec: {CONTAINERS}}}}
---
{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: set}, spec: {selector: {matchLabels: {app: set}},
 template: {metadata: {labels: {app: set}, finalizers: [example.com/hold]}, spec: {CONTAINERS}}}}
---
{apiVersion: v1, kind: ReplicationController, metadata: {name: old}, spec: {template: {metadata: {labels: {app: old}}, spec: {CONTAINERS}}}}
---
{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {selector: {matchLabels: {app: db}},
 serviceName: peers, ordinals: {start: 4},
 volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}],
 template: {metadata: {labels: {app: db}}, spec: {volumes: [{name: tmp, emptyDir: {}}, {name: data, emptyDir: {}}], CONTAINERS}}}}
---
{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent}, spec: {selector: {matchLabels: {app: agent}},
 template: {metadata: {labels: {app: agent}}, spec: {hostNetwork: true, CONTAINERS,
  tolerations: [{key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 5},
   {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoSchedule}],
  affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
   {matchExpressions: [{key: spot, operator: DoesNotExist}]}]}}}}}}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: once}, spec: {
 template: {metadata: {labels: {app: once}}, spec: {restartPolicy: Never, CONTAINERS}}}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: indexed}, spec: {completionMode: Indexed, completions: 1, backoffLimitPerIndex: 1,
 template: {metadata: {labels: {app: indexed}}, spec: {restartPolicy: Never, CONTAINERS}}}}
---
{apiVersion: batch/v1, kind: CronJob, metadata: {name: cron}, spec: {schedule: "* * * * *", jobTemplate: {spec: {
 template: {metadata: {labels: {app: cron}}, spec: {restartPolicy: Never, CONTAINERS}}}}}}
`

func TestTrialPodsAreThoseOfTheRealControllers(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts a server and its controllers")
	}
	program, err := exec.LookPath("kube-controller-manager")
	if err != nil {
		t.Skip("kube-controller-manager is not on PATH")
	}
	ctx := t.Context()
	cluster, err := clustertest.Start(ctx)
	check(t, err)
	t.Cleanup(cluster.Stop)
	objects := clustertest.Objects(t, strings.ReplaceAll(workloads, "CONTAINERS",
		"containers: [{name: main, image: example.invalid/app:1}]"))
	check(t, cluster.Apply(ctx, clustertest.ServerSide, clustertest.Objects(t, `
{apiVersion: v1, kind: Node, metadata: {name: node}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}`)...))
	check(t, cluster.Apply(ctx, clustertest.ServerSide, objects...))

	// The server fills in the same defaults for both pods. The trial ones go first, as a StatefulSet's name will be taken.
	trials := map[string]*manifest.Object{}
	for _, o := range objects {
		pod := workload.TrialPod(o)
		trials[o.GetName()], err = cluster.For(pod).Create(ctx, pod, metav1.CreateOptions{DryRun: apply.DryRun})
		check(t, err)
		if manifest.KindOf(o) == workload.CronJob {
			// A missed run starts at once.
			o.Object["status"] = map[string]any{"lastScheduleTime": time.Now().Add(-2 * time.Minute).Format(time.RFC3339)}
			_, err = cluster.For(o).ApplyStatus(ctx, o.GetName(), o, metav1.ApplyOptions{FieldManager: "test"})
			check(t, err)
		}
	}
	startControllers(t, program, cluster)

	for name, trial := range trials {
		var made *manifest.Object
		err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
			pods, err := cluster.For(trial).List(ctx, metav1.ListOptions{LabelSelector: "app=" + name})
			if err == nil && len(pods.Items) > 0 {
				made = &pods.Items[0]
			}
			return made != nil, err
		})
		if err != nil {
			t.Fatalf("%s has no pod: %v", name, err)
		}
		if difference := cmp.Diff(fixed(t, made), fixed(t, trial)); difference != "" {
			t.Errorf("%s (-real +trial):\n%s", name, difference)
		}
	}
}

func startControllers(t *testing.T, program string, cluster *clustertest.Cluster) {
	t.Helper()
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	check(t, os.WriteFile(kubeconfig, cluster.Kubeconfig(""), 0o600))
	manager := exec.CommandContext(t.Context(), program, "--kubeconfig", kubeconfig, "--leader-elect=false", "--secure-port=0",
		"--flex-volume-plugin-dir", t.TempDir(),
		"--controllers=deployment,replicaset,replicationcontroller,statefulset,daemonset,job,cronjob")
	manager.Stderr = t.Output()
	check(t, manager.Start())
	// The end of the test kills it, so Wait always fails.
	t.Cleanup(func() { _ = manager.Wait() })
}

// random matches what a cluster makes up: an identifier, a hash, the minute of a run, and the end of a name.
var random = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\b[4-9bcdf]{6,10}\b|\b\d{8}\b|-[2-9b-z]{5}"`)

// fixed returns the lines of a pod, without what differs from one run to the next.
func fixed(t *testing.T, pod *manifest.Object) []string {
	t.Helper()
	pod.SetManagedFields(nil)
	pod.SetResourceVersion("")
	pod.SetCreationTimestamp(metav1.Time{})
	for _, owner := range manifest.Maps(pod.Object, "metadata", "ownerReferences") {
		delete(owner, "blockOwnerDeletion")
	}
	text, err := json.MarshalIndent(pod.Object, "", " ")
	check(t, err)
	return strings.Split(random.ReplaceAllString(string(text), "RANDOM"), "\n")
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
