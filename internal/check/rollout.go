package check

import (
	"cmp"
	"context"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/kube/workload"
	"github.com/org/diffbot/internal/plan"
)

func init() { register(stuckRollouts) }

// stuckRollouts finds Deployments whose new pod waits for a claim, while the old pod that holds it waits for the new one.
func stuckRollouts(_ context.Context, c *change) ([]Finding, error) {
	var findings []Finding
	for _, o := range c.objects {
		isUpdated := o.id.GroupKind == workload.Deployment && o.action == diff.Update && keepsRunning(o)
		if !isUpdated || !isNewlyApplied(o) || !workload.Rolls(o.before, o.after) || hasUnknownRollout(o) {
			continue
		}
		wasSoAlready := len(contestedClaims(c, o.before)) > 0 || len(contestedClaims(c, cmp.Or(o.base, o.before))) > 0
		held := slices.DeleteFunc(contestedClaims(c, o.after), func(name string) bool {
			return !slices.Contains(mountedClaims(o.before), name)
		})
		if !wasSoAlready && len(held) > 0 {
			findings = append(findings, o.finding(finding.RolloutStuck, claims(held), ""))
		}
	}
	return findings, nil
}

func hasUnknownRollout(o *deployedObject) bool {
	return hasUnknownSize(o) || manifest.Holds(manifest.Field(o.head.Object, "spec", "strategy"), manifest.HasVariable)
}

func mountedClaims(o *manifest.Object) []string {
	return values[string](podSpec(o), "volumes.persistentVolumeClaim.claimName")
}

// contestedClaims returns the claims that an old and a new pod of a Deployment need at once, and may not both get.
func contestedClaims(c *change, deployment *manifest.Object) []string {
	if !workload.NeedsSurge(deployment) {
		return nil
	}
	var contested []string
	for _, name := range mountedClaims(deployment) {
		claim := headOf(c, manifest.ID{GroupKind: manifest.Claim, Namespace: deployment.GetNamespace(), Name: name})
		modes := values[string](claim, "spec.accessModes")
		// Pods on one node can share a ReadWriteOnce claim.
		isForOneNode := slices.Equal(modes, []string{string(corev1.ReadWriteOnce)})
		mayPart := isForOneNode && !staysOnOneNode(deployment) && !isNodeLocal(c, claim)
		if mayPart || slices.Contains(modes, string(corev1.ReadWriteOncePod)) {
			contested = append(contested, name)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(contested)))
}

// headOf returns the fields that an object has after the change, or nil if no manifest shows them.
func headOf(c *change, id manifest.ID) map[string]any {
	for _, o := range c.providing(id, plan.Head) {
		if o.id == id {
			return o.after.Object
		}
	}
	return nil
}

func staysOnOneNode(deployment *manifest.Object) bool {
	const required = "requiredDuringSchedulingIgnoredDuringExecution"
	spec := manifest.Map(workload.Template(deployment), "spec")
	isNamed := manifest.String(spec, "nodeName") != "" || manifest.String(spec, "nodeSelector", corev1.LabelHostname) != ""
	followsPods := slices.Contains(values[string](spec, "affinity.podAffinity."+required+".topologyKey"), corev1.LabelHostname)
	terms := manifest.Maps(spec, "affinity", "nodeAffinity", required, "nodeSelectorTerms")
	hasOneHost := len(terms) == 1 && slices.ContainsFunc(manifest.Maps(terms[0], "matchExpressions"), func(e map[string]any) bool {
		return e["key"] == corev1.LabelHostname && e["operator"] == "In" && len(values[string](e, "values")) == 1
	})
	return isNamed || followsPods || hasOneHost
}

// localClass matches the usual names of classes whose volumes are on one node, to which the scheduler sends each pod.
var localClass = regexp.MustCompile(`local|host-?path|lvm`)

func isNodeLocal(c *change, claim map[string]any) bool {
	volume := headOf(c, manifest.ID{GroupKind: manifest.Volume, Name: manifest.String(claim, "spec", "volumeName")})
	isLocalVolume := manifest.Map(volume, "spec", "local") != nil || manifest.Map(volume, "spec", "hostPath") != nil
	return isLocalVolume || localClass.MatchString(manifest.String(claim, "spec", "storageClassName"))
}

// rolloutTexts finds the claims of a Deployment that begins to start new pods before old ones leave.
func rolloutTexts(o *deployedObject) []string {
	isUpdated := o.id.GroupKind == workload.Deployment && o.base != nil && o.head != nil
	if !isUpdated || workload.NeedsSurge(o.base) || !workload.NeedsSurge(o.head) {
		return nil
	}
	return mountedClaims(o.head)
}
