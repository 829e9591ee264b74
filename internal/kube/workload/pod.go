package workload

import (
	"cmp"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	daemonutil "k8s.io/kubernetes/pkg/controller/daemon/util"

	"github.com/org/diffbot/internal/kube/manifest"
)

// Placeholders for what only a running cluster knows. Each has the usual length of the real value.
const (
	trialHash     = "5d8f7c9b64"
	trialUID      = "00000000-0000-4000-8000-000000000000"
	trialSuffix   = "x7k2p"
	trialSchedule = "30000000"
	trialNode     = "node"
)

// TrialPod returns the pod that a workload's controller would send to the server, or nil if the object has no
// such controller or no valid template. It has a fixed name, which for a StatefulSet a cluster may hold already.
func TrialPod(o *manifest.Object) *manifest.Object {
	kind := manifest.KindOf(o)
	var template corev1.PodTemplateSpec
	if kind == manifest.Pod || Template(o) == nil || runtime.DefaultUnstructuredConverter.FromUnstructured(Template(o), &template) != nil {
		return nil
	}
	pod := &corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Labels: template.Labels, Annotations: template.Annotations, Finalizers: template.Finalizers},
		Spec:       template.Spec,
	}
	pod.Namespace = o.GetNamespace()
	name := cmp.Or(o.GetName(), truncate(o.GetGenerateName(), 58)+trialSuffix)
	switch kind {
	case Deployment:
		setOwner(pod, ReplicaSet, truncate(name, 242)+"-"+trialHash)
		metav1.SetMetaDataLabel(&pod.ObjectMeta, appsv1.DefaultDeploymentUniqueLabelKey, trialHash)
	case StatefulSet:
		setOwner(pod, kind, name)
		asStatefulSetPod(pod, o)
	case DaemonSet:
		setOwner(pod, kind, name)
		asDaemonSetPod(pod)
	case manifest.Job:
		asJobPod(pod, name, manifest.Map(o.Object, "spec"))
	case CronJob:
		asJobPod(pod, name+"-"+trialSchedule, manifest.Map(o.Object, "spec", "jobTemplate", "spec"))
	default:
		setOwner(pod, kind, name)
	}
	pod.Name = cmp.Or(pod.Name, truncate(pod.GenerateName, 58)+trialSuffix)
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(pod)
	if err != nil {
		return nil
	}
	delete(fields, "status")
	return &manifest.Object{Object: fields}
}

// setOwner leaves out blockOwnerDeletion, which some clusters allow only to those who may edit the owner.
func setOwner(pod *corev1.Pod, kind schema.GroupKind, name string) {
	pod.GenerateName = truncate(name, 252) + "-"
	pod.OwnerReferences = []metav1.OwnerReference{{
		APIVersion: kind.WithVersion("v1").GroupVersion().String(),
		Kind:       kind.Kind,
		Name:       name,
		UID:        trialUID,
		Controller: new(true),
	}}
}

// asStatefulSetPod makes it the last pod, which has the longest name and is the first to be replaced.
func asStatefulSetPod(pod *corev1.Pod, set *manifest.Object) {
	ordinal := firstOrdinal(set) + max(Replicas(set), 1) - 1
	pod.Name = podName(set, ordinal)
	pod.Spec.Hostname = pod.Name
	pod.Spec.Subdomain = manifest.String(set.Object, "spec", "serviceName")
	metav1.SetMetaDataLabel(&pod.ObjectMeta, appsv1.StatefulSetRevisionLabel, truncate(set.GetName(), 223)+"-"+trialHash)
	metav1.SetMetaDataLabel(&pod.ObjectMeta, appsv1.StatefulSetPodNameLabel, pod.Name)
	metav1.SetMetaDataLabel(&pod.ObjectMeta, appsv1.PodIndexLabel, strconv.FormatInt(ordinal, 10))

	var claims []corev1.Volume
	for _, template := range manifest.Maps(set.Object, "spec", "volumeClaimTemplates") {
		claim := corev1.Volume{Name: manifest.String(template, "metadata", "name")}
		claim.PersistentVolumeClaim = &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claimName(template, pod.Name)}
		sameName := func(volume corev1.Volume) bool { return volume.Name == claim.Name }
		pod.Spec.Volumes = slices.DeleteFunc(pod.Spec.Volumes, sameName)
		claims = append(slices.DeleteFunc(claims, sameName), claim)
	}
	pod.Spec.Volumes = append(claims, pod.Spec.Volumes...)
}

func asDaemonSetPod(pod *corev1.Pod) {
	metav1.SetMetaDataLabel(&pod.ObjectMeta, appsv1.DefaultDaemonSetUniqueLabelKey, trialHash)
	metav1.SetMetaDataLabel(&pod.ObjectMeta, "pod-template-generation", "1")

	daemonutil.AddOrUpdateDaemonPodTolerations(&pod.Spec)
	// The controller picks the node, and puts that in the place of any required node affinity.
	pod.Spec.Affinity = daemonutil.ReplaceDaemonSetPodNodeNameNodeAffinity(pod.Spec.Affinity, trialNode)
}

func asJobPod(pod *corev1.Pod, job string, spec map[string]any) {
	setOwner(pod, manifest.Job, job)
	pod.Finalizers = append(pod.Finalizers, batchv1.JobTrackingFinalizer)
	if spec["manualSelector"] != true {
		generated := map[string]string{
			batchv1.JobNameLabel: job, "job-name": job, batchv1.ControllerUidLabel: trialUID, "controller-uid": trialUID,
		}
		for key, value := range generated {
			metav1.SetMetaDataLabel(&pod.ObjectMeta, key, cmp.Or(pod.Labels[key], value))
		}
	}
	if spec["completionMode"] != string(batchv1.IndexedCompletion) {
		return
	}
	pod.GenerateName = truncate(job, 55) + "-0-"
	pod.Spec.Hostname = job + "-0"
	metav1.SetMetaDataLabel(&pod.ObjectMeta, batchv1.JobCompletionIndexAnnotation, "0")
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, batchv1.JobCompletionIndexAnnotation, "0")
	if spec["backoffLimitPerIndex"] != nil {
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, batchv1.JobIndexFailureCountAnnotation, "0")
	}
	addIndexVariable(pod.Spec.InitContainers)
	addIndexVariable(pod.Spec.Containers)
}

func addIndexVariable(containers []corev1.Container) {
	field := &corev1.ObjectFieldSelector{FieldPath: "metadata.labels['" + batchv1.JobCompletionIndexAnnotation + "']"}
	index := corev1.EnvVar{Name: "JOB_COMPLETION_INDEX", ValueFrom: &corev1.EnvVarSource{FieldRef: field}}
	for i, container := range containers {
		if !slices.ContainsFunc(container.Env, func(own corev1.EnvVar) bool { return own.Name == index.Name }) {
			containers[i].Env = append(containers[i].Env, index)
		}
	}
}

func truncate(name string, length int) string { return name[:min(len(name), length)] }
