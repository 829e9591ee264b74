package verdict

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/secret"
)

const assigned = "(assigned by the server)"

var (
	serverFields = field.MustParse(
		"metadata.resourceVersion", "metadata.uid", "metadata.generation",
		"metadata.selfLink", "metadata.creationTimestamp", "metadata.deletionTimestamp",
		"metadata.deletionGracePeriodSeconds", "metadata.ownerReferences[*].uid",
		"spec.template.metadata.creationTimestamp",
		"spec.jobTemplate.metadata.creationTimestamp", "spec.jobTemplate.spec.template.metadata.creationTimestamp",
		"spec.volumeClaimTemplates[*].metadata.creationTimestamp", "spec.volumeClaimTemplates[*].status",
		`metadata.annotations["`+corev1.LastAppliedConfigAnnotation+`"]`,
		`metadata.annotations["deployment.kubernetes.io/revision"]`,
		`metadata.annotations["deprecated.daemonset.template.generation"]`,
	)
	jobIdentity = field.MustParse(
		`metadata.labels["*controller-uid"]`,
		`spec.selector.matchLabels["*controller-uid"]`,
		`spec.template.metadata.labels["*controller-uid"]`,
	)
	claimBinding = field.MustParse(
		`metadata.annotations["pv.kubernetes.io/*"]`, `metadata.annotations["volume.*kubernetes.io/storage-provisioner"]`,
		`metadata.annotations["volume.kubernetes.io/selected-node"]`, "spec.claimRef.uid", "spec.claimRef.resourceVersion",
	)
	// Admission gives each Pod a volume with its account's token, under a random name.
	tokenVolume = field.MustParse(
		"spec.volumes[name=kube-api-access-*]",
		"spec.containers[*].volumeMounts[name=kube-api-access-*]", "spec.initContainers[*].volumeMounts[name=kube-api-access-*]",
	)
	serviceAddresses = field.MustParse("spec.clusterIP", "spec.clusterIPs[*]")
)

// Sides are the versions of an object that a diff is made from. Each is a normalized copy, or nil.
// AfterBase is there only where the cluster may have drifted.
type Sides struct{ Before, After, AfterBase map[string]any }

// Sides returns what the verdict compares. They still hold secrets.
func (v Verdict) Sides() Sides {
	var s Sides
	if v.FromManifests {
		before := v.Base
		if v.Before != nil && (v.Base == nil || manifest.Same(v.Base, v.Head)) {
			before = within(v.Before, v.Head)
		}
		s = Sides{Before: NormalizeManifest(before), After: NormalizeManifest(v.Head)}
	} else {
		s = Sides{Before: Normalize(v.Before), After: Normalize(v.After)}
		if v.Drifts {
			s.AfterBase = Normalize(v.AfterBase)
		}
		actual := []*manifest.Object{v.Base, v.Head}
		if v.fromBase {
			hideAssigned(s.Before, actual...)
		} else {
			actual = append(actual, v.Before)
		}
		hideAssigned(s.After, actual...)
		hideAssigned(s.AfterBase, actual...)
	}
	// An update shows whether the server stores a status. Elsewhere, only a create's result can.
	updated := v.Action == Update || v.Action == Unchanged
	declared := s.After["status"] != nil && v.Head != nil && v.Head.Object["status"] != nil
	if v.FromManifests || !updated && !declared {
		delete(s.Before, "status")
		delete(s.After, "status")
	}
	return s
}

// Decrypted returns a manifest in the shape that it has once SOPS has decrypted it. It may be nil.
func Decrypted(desired *manifest.Object) *manifest.Object {
	if desired == nil || desired.Object["sops"] == nil {
		return desired
	}
	desired = desired.DeepCopy()
	secret.Unwrap(desired.Object)
	return desired
}

// Normalize returns a copy of an object's fields without the server's own.
func Normalize(o *manifest.Object) map[string]any {
	if o == nil {
		return nil
	}
	fields := runtime.DeepCopyJSON(withoutManagedFields(o.Object))
	kind := manifest.KindOf(o)
	noise := serverFields
	switch kind {
	case manifest.Job:
		noise = slices.Concat(noise, jobIdentity)
	case manifest.Claim, manifest.Volume:
		noise = slices.Concat(noise, claimBinding)
	case manifest.Pod:
		noise = slices.Concat(noise, tokenVolume)
	}
	for _, path := range noise {
		path.Remove(fields)
	}
	// Every built-in kind with a status keeps it out of reach of an apply.
	if manifest.BuiltIn(kind.Group) {
		delete(fields, "status")
	}
	return fields
}

// withoutManagedFields returns a shallow copy. They are half of a stored object, and not worth copying.
func withoutManagedFields(fields map[string]any) map[string]any {
	metadata := maps.Clone(manifest.Map(fields, "metadata"))
	if metadata == nil {
		return fields
	}
	delete(metadata, "managedFields")
	fields = maps.Clone(fields)
	fields["metadata"] = metadata
	return fields
}

// NormalizeManifest is Normalize for a manifest, which the server has not put into its stored form.
func NormalizeManifest(o *manifest.Object) map[string]any {
	fields := Normalize(o)
	secret.FoldStringData(fields)
	dropEmpty(fields)
	return fields
}

// dropEmpty removes nulls and empty lists. An empty map stays, as it can select everything.
func dropEmpty(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			dropEmpty(item)
		}
	case map[string]any:
		for key, item := range value {
			if list, isList := item.([]any); item == nil || isList && len(list) == 0 {
				delete(value, key)
			}
			dropEmpty(item)
		}
	}
}

// hideAssigned marks, in place, the addresses and node ports of a Service that none of the real objects names.
func hideAssigned(fields map[string]any, actual ...*manifest.Object) {
	service := &manifest.Object{Object: fields}
	if fields == nil || manifest.KindOf(service) != manifest.Service {
		return
	}
	var ports []int64
	addresses := []string{"None"}
	for _, o := range actual {
		ports = append(ports, manifest.NodePorts(o)...)
		addresses = append(addresses, manifest.ClusterIPs(o)...)
	}
	for _, slot := range manifest.NodePortFields(service) {
		if port, isSet := slot.Value().(int64); isSet && !slices.Contains(ports, port) {
			slot.Parent[slot.Key] = assigned
		}
	}
	for _, path := range serviceAddresses {
		path.Replace(fields, func(value any) any {
			if address, _ := value.(string); !slices.Contains(addresses, address) {
				return assigned
			}
			return value
		})
	}
}

// within returns the part of a stored object that a manifest speaks of.
func within(stored, desired *manifest.Object) *manifest.Object {
	fields, _ := project(stored.Object, NormalizeManifest(desired)).(map[string]any)
	return &manifest.Object{Object: fields}
}

func project(stored, declared any) any {
	switch stored := stored.(type) {
	case map[string]any:
		if declared, isMap := declared.(map[string]any); isMap {
			part := map[string]any{}
			for key := range declared {
				if value, found := stored[key]; found {
					part[key] = project(value, declared[key])
				}
			}
			return part
		}
	case []any:
		if declared, isList := declared.([]any); isList {
			part := slices.Clone(stored)
			for i := range min(len(stored), len(declared)) {
				part[i] = project(stored[i], declared[i])
			}
			return part
		}
	}
	return stored
}
