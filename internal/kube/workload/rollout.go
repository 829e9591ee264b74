package workload

import (
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/org/diffbot/internal/kube/manifest"
)

// Replicas returns how many pods a workload runs at once. A DaemonSet counts as one, since the nodes are unknown.
func Replicas(o *manifest.Object) int64 {
	spec := manifest.Map(o.Object, "spec")
	switch kind := manifest.KindOf(o); {
	case !Is(kind) || spec["suspend"] == true:
		return 0
	case kind == CronJob:
		return parallelism(manifest.Map(spec, "jobTemplate", "spec"))
	case kind == manifest.Job:
		return parallelism(spec)
	}
	return integer(spec, 1, "replicas")
}

func parallelism(job map[string]any) int64 {
	atOnce := integer(job, 1, "parallelism")
	return min(atOnce, integer(job, atOnce, "completions"))
}

// Rolls reports whether an update has the controller replace running pods. Both objects should come from a
// server, as two manifests can spell the same template differently.
func Rolls(before, after *manifest.Object) bool {
	if Replicas(before) == 0 || Replicas(after) == 0 || reflect.DeepEqual(Template(before), Template(after)) {
		return false
	}
	strategy := manifest.Map(after.Object, "spec", "updateStrategy")
	switch manifest.KindOf(after) {
	case Deployment:
		return manifest.Field(after.Object, "spec", "paused") != true
	case DaemonSet:
		return strategy["type"] != "OnDelete"
	case StatefulSet:
		return strategy["type"] != "OnDelete" && integer(strategy, 0, "rollingUpdate", "partition") < min(Replicas(before), Replicas(after))
	}
	return false
}

// NeedsSurge reports whether a rollout must create a new pod before it may delete an old one.
func NeedsSurge(o *manifest.Object) bool {
	switch manifest.KindOf(o) {
	case Deployment:
		strategy := manifest.Map(o.Object, "spec", "strategy")
		rolling := manifest.Map(strategy, "rollingUpdate")
		// Where both round to zero, the controller lets one pod be unavailable.
		return strategy["type"] != "Recreate" &&
			scaled(rolling["maxUnavailable"], "25%", Replicas(o), false) == 0 &&
			scaled(rolling["maxSurge"], "25%", Replicas(o), true) > 0
	case DaemonSet:
		strategy := manifest.Map(o.Object, "spec", "updateStrategy")
		return strategy["type"] != "OnDelete" && scaled(manifest.Field(strategy, "rollingUpdate", "maxSurge"), "0", 1, true) > 0
	}
	return false
}

// scaled resolves a count or a percentage. One that is not valid counts as zero, as the server refuses it anyway.
func scaled(value any, fallback string, total int64, roundUp bool) int {
	if value == nil {
		value = fallback
	}
	count, _ := intstr.GetScaledValueFromIntOrPercent(new(intstr.Parse(fmt.Sprint(value))), int(total), roundUp)
	return count
}

// maxClaims bounds the work for a replica count that no cluster could run.
const maxClaims = 10_000

// Claims returns the names of the claims that a StatefulSet's pods use from its claim templates.
func Claims(o *manifest.Object) []string {
	if o == nil || manifest.KindOf(o) != StatefulSet {
		return nil
	}
	var names []string
	for _, template := range manifest.Maps(o.Object, "spec", "volumeClaimTemplates") {
		for i := range min(Replicas(o), maxClaims) {
			names = append(names, claimName(template, podName(o, firstOrdinal(o)+i)))
		}
	}
	return names
}

func firstOrdinal(set *manifest.Object) int64 {
	return integer(set.Object, 0, "spec", "ordinals", "start")
}

func podName(set *manifest.Object, ordinal int64) string {
	return fmt.Sprintf("%s-%d", set.GetName(), ordinal)
}

func claimName(template map[string]any, pod string) string {
	return manifest.String(template, "metadata", "name") + "-" + pod
}
