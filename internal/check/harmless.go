package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/kube/workload"
	"github.com/org/diffbot/internal/plan"
)

// adviceIfHarmless returns what to do about a broken link that may do no harm, or "" if it surely does.
func adviceIfHarmless(c *change, from *deployedObject, l link) string {
	switch {
	case from.id.GroupKind == ingress && reachesTargetPort(c, from, l):
		return "ingress-nginx also accepts a targetPort, but other controllers do not. Use the Service's port."
	case l.part != "" || !isDeletedForGood(c, l.to):
		return ""
	case l.to.GroupKind == serviceAccount && slices.Contains(bindings, from.id.GroupKind):
		return "Remove that subject too."
	case from.id.GroupKind == verticalAutoscaler:
		return "Remove the autoscaler too."
	case workload.Is(from.id.GroupKind) && onlyPullsWith(c, from, l):
		return "Keep it if an image is private, or else remove it from imagePullSecrets."
	}
	return ""
}

// isDeletedForGood reports whether the base has an object, and the change adds none that it may be renamed or moved to.
func isDeletedForGood(c *change, id manifest.ID) bool {
	return len(c.providing(id, plan.Base)) > 0 && !slices.ContainsFunc(c.objects, func(o *deployedObject) bool {
		mayReplace := func(other manifest.ID) bool {
			isAlike := other.GroupKind == id.GroupKind || workload.Is(other.GroupKind) && workload.Is(id.GroupKind)
			isNear := other.Namespace == id.Namespace || other.Name == id.Name
			return isAlike && isNear && len(c.providing(other, plan.Base)) == 0
		}
		return slices.ContainsFunc(provides(o.after), mayReplace)
	})
}

// reachesTargetPort reports whether an Ingress for nginx names a port of its Service by the targetPort.
func reachesTargetPort(c *change, from *deployedObject, l link) bool {
	class := cmp.Or(manifest.String(from.head.Object, "spec", "ingressClassName"), from.head.GetAnnotations()["kubernetes.io/ingress.class"])
	return strings.Contains(class, "nginx") && slices.ContainsFunc(values[any](headOf(c, l.to), "spec.ports.targetPort"), func(port any) bool {
		return fmt.Sprint(port) == l.part
	})
}
