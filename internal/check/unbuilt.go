package check

import (
	"slices"
	"strings"

	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
)

// unknownTargets returns those whose head is not known in full, but for the one that an object deploys: what a
// deployer needs cannot come from that.
func unknownTargets(c *change, from *deployedObject) []*plan.Target {
	return slices.DeleteFunc(slices.Clone(c.targets), func(t *plan.Target) bool {
		return !hasUnknownHead(t) || from.isDeployerOf(t)
	})
}

// mayBeUnbuilt reports whether an object is likely to be in what could not be built. A chart names objects after its release.
func mayBeUnbuilt(c *change, from *deployedObject, id manifest.ID) bool {
	return slices.ContainsFunc(unknownTargets(c, from), func(t *plan.Target) bool {
		if t == from.target || t.Deployer == nil {
			return !t.Unselected
		}
		isNamedAfter := strings.Contains(id.Name, t.Deployer.Name) || deployerHolds(c, t, id.Name)
		return isNamedAfter && mayDeploy(c, t, id)
	})
}

// mayDeploy reports whether a target of unknown content may hold an object. A chart keeps to the namespaces that it is given.
func mayDeploy(c *change, t *plan.Target, id manifest.ID) bool {
	isChart := t.Deployer != nil && (t.Chart != nil || t.Deployer.Kind == "HelmRelease")
	isOfFlux := strings.HasSuffix(id.Group, ".toolkit.fluxcd.io")
	lacksOnlyPart := t.Err == nil && len(t.Pairs) > 0
	switch {
	case !isChart && isOfFlux && lacksOnlyPart:
		// A remote base in an app's folder is the app's CRDs or manifests, unless that folder is one for such objects.
		return slices.ContainsFunc(t.Pairs, func(p *plan.Pair) bool { return p.ID.GroupKind == id.GroupKind })
	case !isChart:
		return true
	case isOfFlux:
		// A chart deploys no more of Flux than its values ask for.
		return manifest.Holds(deployerField(c, t, "values"), func(text string) bool { return text == id.Name })
	}
	isGiven := id.Namespace == t.Deployer.Namespace || deployerHolds(c, t, id.Namespace)
	return isGiven || id.Namespace == "" || len(c.providers[*t.Deployer]) == 0
}

func deployerHolds(c *change, t *plan.Target, name string) bool {
	return manifest.Holds(deployerField(c, t), func(text string) bool { return text == name })
}

// deployerField returns a field of the spec of a target's deployer in the head, or nil.
func deployerField(c *change, t *plan.Target, keys ...string) any {
	deployers := c.providing(*t.Deployer, plan.Head)
	if len(deployers) == 0 {
		return nil
	}
	return manifest.Field(manifest.Map(deployers[0].after.Object, "spec"), keys...)
}
