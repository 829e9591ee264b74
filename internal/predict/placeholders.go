package predict

import (
	"context"
	"encoding/base64"
	"regexp"
	"slices"
	"strings"

	"github.com/org/diffbot/diff/verdict"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/kube/workload"
)

// The sandbox has no controllers and knows only a part of the cluster. This file makes up what a running
// cluster would have, and says where a verdict rests on that.

const (
	claimSize              = "spec.resources.requests.storage"
	defaultClassAnnotation = "storageclass.kubernetes.io/is-default-class"
)

var defaultClass = manifest.ID{GroupKind: manifest.StorageClass, Name: "cluster-default"}

// placeholder returns a namespace, a ServiceAccount or a class that lets its user pass. The user may be nil.
func placeholder(id manifest.ID, user *manifest.Object) *manifest.Object {
	o := &manifest.Object{Object: map[string]any{}}
	switch id.GroupKind {
	case manifest.StorageClass:
		o.Object = map[string]any{"provisioner": "diffbot.invalid/placeholder", "allowVolumeExpansion": true}
	case manifest.RuntimeClass:
		o.Object["handler"] = "placeholder"
		if overhead := manifest.Field(workload.Template(user), "spec", "overhead"); overhead != nil {
			o.Object["overhead"] = map[string]any{"podFixed": overhead}
		}
	case manifest.PriorityClass:
		o.Object["value"] = manifest.Field(workload.Template(user), "spec", "priority")
		o.Object["preemptionPolicy"] = manifest.Field(workload.Template(user), "spec", "preemptionPolicy")
	}
	o.SetGroupVersionKind(id.WithVersion("v1"))
	o.SetNamespace(id.Namespace)
	o.SetName(id.Name)
	if id == defaultClass {
		o.SetAnnotations(map[string]string{defaultClassAnnotation: "true"})
	}
	return o
}

// users returns the objects of a session for which the server looks up a ServiceAccount or a class.
func (s *session) users() syncObjects {
	return s.toDryRun.where(is(manifest.Claim, manifest.Pod)).union(s.workloads)
}

// fillDependencies makes up those of an object's dependencies that unknown selects, unless the sandbox has them.
func fillDependencies(ctx context.Context, s *store, user *manifest.Object, unknown func(manifest.ID) bool) error {
	for _, id := range dependencies(user) {
		if !unknown(id) {
			continue
		}
		if err := s.putPlaceholder(ctx, id, user); err != nil {
			return err
		}
	}
	return nil
}

// usesUnknownDefault reports whether an object's base is a claim that leaves its class to a default that the job does not hold.
func usesUnknownDefault(j *job, o *syncObject) bool {
	isDefault := func(class *syncObject) bool {
		return class.ID.GroupKind == manifest.StorageClass && class.base != nil &&
			class.base.GetAnnotations()[defaultClassAnnotation] == "true"
	}
	namesNoClass := o.base != nil && manifest.Field(o.base.Object, "spec", "storageClassName") == nil
	return o.ID.GroupKind == manifest.Claim && namesNoClass && !slices.ContainsFunc(j.objects, isDefault)
}

// bind marks a claim as bound, since nothing about an unbound one can change.
func bind(claim, status map[string]any) {
	status["phase"] = "Bound"
	status["accessModes"] = manifest.Field(claim, "spec", "accessModes")
	status["capacity"] = manifest.Field(claim, "spec", "resources", "requests")
}

// nameVolume gives a claim the name of its volume, as binding does.
func nameVolume(claim, _ map[string]any) {
	if spec := manifest.Map(claim, "spec"); spec["volumeName"] == nil {
		spec["volumeName"] = "placeholder"
	}
}

// withUnknownClass returns the verdict on a claim without the name that the sandbox made up for the default class.
func withUnknownClass(v verdict.Verdict) verdict.Verdict {
	const field = "storageClassName"
	isMadeUp := func(claim *manifest.Object) bool {
		return claim != nil && manifest.String(claim.Object, "spec", field) == defaultClass.Name
	}
	shown := func(claim *manifest.Object) *manifest.Object {
		if isMadeUp(claim) {
			claim = claim.DeepCopy()
			manifest.Map(claim.Object, "spec")[field] = "(the cluster's default class)"
		}
		return claim
	}
	v.Causes = slices.Clone(v.Causes)
	for i, cause := range v.Causes {
		if isMadeUp(v.Before) && cause.Field == "spec."+field {
			v.Causes[i].Message = "unless this names the cluster's default class, it is a change, and " + cause.Message
		}
	}
	v.Before, v.After, v.AfterBase = shown(v.Before), shown(v.After), shown(v.AfterBase)
	return v
}

// withUncertainFailure takes back that the sync fails, if only the class that the sandbox made up for a claim is in the way.
func withUncertainFailure(v verdict.Verdict) verdict.Verdict {
	isOther := func(cause verdict.Cause) bool { return cause.Field != "spec.storageClassName" }
	if v.Before == nil || manifest.String(v.Before.Object, "spec", "storageClassName") != defaultClass.Name || slices.ContainsFunc(v.Causes, isOther) {
		return v
	}
	return replaceNeedsForce(v, finding.NeedsForceUnlessDefault)
}

// pinsAddress reports whether a Service now names its address, where the cluster has assigned it one.
func pinsAddress(o *syncObject) bool {
	if o.ID.GroupKind != manifest.Service || !o.stays() {
		return false
	}
	// Unlike ClusterIPs, this counts a headless Service as having chosen.
	wasAssigned := manifest.String(o.base.Object, "spec", "clusterIP") == "" && manifest.Field(o.base.Object, "spec", "clusterIPs") == nil
	return wasAssigned && len(manifest.ClusterIPs(o.head)) > 0
}

// withUncertainAddress takes back that the sync fails, if only the address that the sandbox assigned is in the way.
func withUncertainAddress(v verdict.Verdict) verdict.Verdict {
	isOther := func(cause verdict.Cause) bool { return !strings.HasPrefix(cause.Field, "spec.clusterIP") }
	if slices.ContainsFunc(v.Causes, isOther) {
		return v
	}
	return replaceNeedsForce(v, finding.NeedsForceUnlessAssigned)
}

func replaceNeedsForce(v verdict.Verdict, row finding.Row) verdict.Verdict {
	v.Notes = slices.Clone(v.Notes)
	for i, note := range v.Notes {
		if note.Code == finding.NeedsForce.Code && note.Variant == finding.NeedsForce.Variant {
			v.Notes[i] = row.Note("", "")
		}
	}
	return v
}

// establish marks a CRD as established, since until then its scope and kind can change.
func establish(crd, status map[string]any) {
	status["acceptedNames"] = manifest.Field(crd, "spec", "names")
	status["conditions"] = []any{
		map[string]any{"type": "NamesAccepted", "status": "True"},
		map[string]any{"type": "Established", "status": "True"},
	}
}

// assumption says what a verdict against the base takes for granted, or returns "".
func assumption(s *session, o *syncObject, v verdict.Verdict) string {
	if !o.stays() || v.Action == verdict.Unchanged {
		return ""
	}
	isPlaceholder := func(id manifest.ID) bool { return s.store.placeholders[id] }
	unknownDefault := usesUnknownDefault(s.job, o)
	crd := s.definitions.byKind[o.ID.GroupKind].crd
	resized := o.ID.GroupKind == manifest.Claim && v.Changes(claimSize)
	unknownClass := unknownDefault || slices.ContainsFunc(dependencies(o.head), isPlaceholder)
	switch kind := o.ID.GroupKind; {
	case v.Action == verdict.Update && resized && unknownClass:
		return "Its StorageClass is not among the target's objects, and is assumed to allow expansion."
	case v.Action == verdict.Recreate && unknownDefault && v.Changes("spec.storageClassName"):
		return "The PersistentVolumeClaim has your cluster's default class. If that is the class now named, it does not change."
	case v.Action == verdict.Recreate && pinsAddress(o):
		return "If the address now named is the one that the Service already has, it does not change."
	case v.Action == verdict.Update && kind == manifest.CRD && dropsVersion(o):
		return "It drops a version. The cluster refuses that if it ever stored objects in it, which status.storedVersions of the CRD shows."
	case v.Changes("spec.replicas") && manifest.Field(o.head.Object, "spec", "replicas") == nil && isAutoscaled(s.job, o):
		return "An autoscaler targets it. If that has ever scaled it, a server-side apply leaves the replica count alone."
	case crd != nil && o.base.GetAPIVersion() != o.head.GetAPIVersion() &&
		manifest.String(crd.Object, "spec", "conversion", "strategy") == "Webhook":
		return "Its versions are converted by a webhook, which the sandbox does not call."
	}
	return ""
}

func dropsVersion(crd *syncObject) bool {
	kept := manifest.Maps(crd.head.Object, "spec", "versions")
	return slices.ContainsFunc(manifest.Maps(crd.base.Object, "spec", "versions"), func(old map[string]any) bool {
		return !slices.ContainsFunc(kept, func(version map[string]any) bool { return manifest.String(version, "name") == old["name"] })
	})
}

func isAutoscaled(j *job, o *syncObject) bool {
	return slices.ContainsFunc(j.objects, func(scaler *syncObject) bool {
		return scaler.base != nil && scaler.ID.Namespace == o.ID.Namespace &&
			manifest.String(scaler.base.Object, "spec", "scaleTargetRef", "name") == o.ID.Name
	})
}

// vaultPathAnnotation lets argocd-vault-plugin fill in any <key> of an object.
const vaultPathAnnotation = "avp.kubernetes.io/path"

var (
	// vaultReference is a placeholder of argocd-vault-plugin or of vals.
	vaultReference = regexp.MustCompile(`<path:[^#>]+#[^>]+>|\bref\+[a-z\d]+://`)
	vaultKey       = regexp.MustCompile(`<[^<>\n]+>`)
	// webhookReference is Bank-Vaults'. Its webhook leaves a workload as it is, and fills in the running process.
	webhookReference = regexp.MustCompile(`(?:^|>>|\$\{)vault:[^#\s]+#`)
)

// isVaultPlaceholder reports whether a text of a manifest is replaced on its way into the cluster.
func isVaultPlaceholder(m *manifest.Object) func(string) bool {
	takesKeys := manifest.String(m.Object, "metadata", "annotations", vaultPathAnnotation) != ""
	isSecret := manifest.KindOf(m) == manifest.Secret
	isWorkload := workload.Template(m) != nil
	return func(text string) bool {
		if isSecret {
			if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
				text = string(decoded)
			}
		}
		if takesKeys && vaultKey.MatchString(text) {
			return true
		}
		mayRefer := strings.Contains(text, "#") || strings.Contains(text, "ref+")
		if !mayRefer {
			return false
		}
		return vaultReference.MatchString(text) || !isWorkload && webhookReference.MatchString(text)
	}
}

// usesVault reports whether the cluster has a secret where a manifest has a placeholder.
func usesVault(m *manifest.Manifest) bool {
	return manifest.KindOf(m.Object) != manifest.CRD && manifest.Holds(m.Object.Object, isVaultPlaceholder(m.Object))
}
