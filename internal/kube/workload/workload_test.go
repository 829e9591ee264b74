package workload_test

import (
	"slices"
	"testing"

	"github.com/org/diffbot/internal/clustertest"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/kube/workload"
)

func object(t *testing.T, kind, spec string) *manifest.Object {
	t.Helper()
	version := "apps/v1"
	if kind == "Job" || kind == "CronJob" {
		version = "batch/v1"
	}
	return clustertest.Objects(t, "{apiVersion: "+version+", kind: "+kind+", metadata: {name: db}, spec: {"+spec+"}}")[0]
}

func TestReplicasAndSurge(t *testing.T) {
	for _, test := range []struct {
		kind, spec string
		replicas   int64
		surges     bool
	}{
		{"Deployment", "", 1, true},
		{"Deployment", "replicas: 3", 3, true},
		{"Deployment", "replicas: 4", 4, false},
		{"Deployment", "replicas: 0", 0, false},
		{"Deployment", "strategy: {type: Recreate}", 1, false},
		{"Deployment", "strategy: {rollingUpdate: {maxUnavailable: 1}}", 1, false},
		{"Deployment", "strategy: {rollingUpdate: {maxSurge: 0}}", 1, false},
		{"Deployment", "replicas: 9, strategy: {rollingUpdate: {maxUnavailable: 10%}}", 9, true},
		{"StatefulSet", "replicas: 2", 2, false},
		{"DaemonSet", "", 1, false},
		{"DaemonSet", "updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}", 1, true},
		{"Job", "parallelism: 5, completions: 2", 2, false},
		{"CronJob", "jobTemplate: {spec: {parallelism: 3}}", 3, false},
		{"CronJob", "suspend: true", 0, false},
		{"ControllerRevision", "", 0, false},
	} {
		o := object(t, test.kind, test.spec)
		if workload.Replicas(o) != test.replicas || workload.NeedsSurge(o) != test.surges {
			t.Errorf("%s {%s}: got %d replicas, surge %t", test.kind, test.spec, workload.Replicas(o), workload.NeedsSurge(o))
		}
	}
}

func TestRolls(t *testing.T) {
	for _, test := range []struct {
		kind, spec string
		want       bool
	}{
		{"Deployment", "replicas: 1", true},
		{"Deployment", "replicas: 0", false},
		{"Deployment", "paused: true", false},
		{"DaemonSet", "minReadySeconds: 1", true},
		{"DaemonSet", "updateStrategy: {type: OnDelete}", false},
		{"StatefulSet", "replicas: 2, updateStrategy: {rollingUpdate: {partition: 1}}", true},
		{"StatefulSet", "replicas: 2, updateStrategy: {rollingUpdate: {partition: 2}}", false},
		{"StatefulSet", "updateStrategy: {type: OnDelete}", false},
		{"ReplicaSet", "replicas: 1", false},
	} {
		before := object(t, test.kind, test.spec+", template: {spec: {hostname: a}}")
		after := object(t, test.kind, test.spec+", template: {spec: {hostname: b}}")
		if workload.Rolls(before, after) != test.want || workload.Rolls(before, before) {
			t.Errorf("%s {%s}: want %t, and false with the same template", test.kind, test.spec, test.want)
		}
	}
}

func TestClaimsFollowTheOrdinals(t *testing.T) {
	set := object(t, "StatefulSet", "replicas: 2, ordinals: {start: 3}, volumeClaimTemplates: [{metadata: {name: data}}]")
	if got := workload.Claims(set); !slices.Equal(got, []string{"data-db-3", "data-db-4"}) {
		t.Errorf("got %v", got)
	}
}

func TestNoTrialPodWithoutAValidTemplate(t *testing.T) {
	for _, spec := range []string{"", "template: []", "template: {spec: {containers: '${LIST}'}}"} {
		if pod := workload.TrialPod(object(t, "Deployment", spec)); pod != nil {
			t.Errorf("{%s}: got %v", spec, pod)
		}
	}
}
