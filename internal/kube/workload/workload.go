// Package workload knows what Kubernetes' controllers make of the kinds that run pods.
//
// [Template] finds the pod template of any such kind, and [TrialPod] makes the pod that its controller
// would. [Replicas], [NeedsSurge] and [Rolls] say how many pods there are and when they are replaced.
// All take manifests as well as stored objects, and change neither.
package workload

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/kube/manifest"
)

// The kinds that run pods, beside [manifest.Job] and [manifest.Pod].
var (
	CronJob               = schema.GroupKind{Group: "batch", Kind: "CronJob"}
	DaemonSet             = schema.GroupKind{Group: "apps", Kind: "DaemonSet"}
	Deployment            = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	ReplicaSet            = schema.GroupKind{Group: "apps", Kind: "ReplicaSet"}
	ReplicationController = schema.GroupKind{Kind: "ReplicationController"}
	StatefulSet           = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
)

var templates = map[schema.GroupKind][]string{
	CronJob:               {"spec", "jobTemplate", "spec", "template"},
	DaemonSet:             {"spec", "template"},
	Deployment:            {"spec", "template"},
	ReplicaSet:            {"spec", "template"},
	ReplicationController: {"spec", "template"},
	StatefulSet:           {"spec", "template"},
	manifest.Job:          {"spec", "template"},
	manifest.Pod:          {},
}

// Is reports whether a kind is a pod, or one whose controller makes pods.
func Is(kind schema.GroupKind) bool {
	_, found := templates[kind]
	return found
}

// Template returns the metadata and spec of a workload's pods without copying them, or nil. A Pod is its own template.
func Template(o *manifest.Object) map[string]any {
	if o == nil || !Is(manifest.KindOf(o)) {
		return nil
	}
	return manifest.Map(o.Object, templates[manifest.KindOf(o)]...)
}

// Containers returns the init containers and the containers of a workload's pods.
func Containers(o *manifest.Object) []map[string]any {
	return ContainersIn(manifest.Map(Template(o), "spec"))
}

// ContainersIn is [Containers] for a pod spec, which may be a custom resource's.
func ContainersIn(spec map[string]any) []map[string]any {
	return append(manifest.Maps(spec, "initContainers"), manifest.Maps(spec, "containers")...)
}

// integer returns the number under a chain of keys, or a fallback.
func integer(fields map[string]any, fallback int64, keys ...string) int64 {
	switch number := manifest.Field(fields, keys...).(type) {
	case int64:
		return number
	case float64:
		return int64(number)
	}
	return fallback
}
