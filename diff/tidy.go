package diff

import (
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/org/diffbot/internal/fieldpath"
	"github.com/org/diffbot/internal/manifest"
	"github.com/org/diffbot/internal/secret"
)

const assigned = "(assigned by the server)"

var (
	bookkeeping = paths(
		"metadata.managedFields", "metadata.resourceVersion", "metadata.uid", "metadata.generation",
		"metadata.selfLink", "metadata.creationTimestamp", "metadata.deletionTimestamp",
		"metadata.deletionGracePeriodSeconds", "metadata.ownerReferences[*].uid",
		"spec.template.metadata.creationTimestamp",
		"spec.jobTemplate.metadata.creationTimestamp", "spec.jobTemplate.spec.template.metadata.creationTimestamp",
		"spec.volumeClaimTemplates[*].metadata.creationTimestamp", "spec.volumeClaimTemplates[*].status",
		`metadata.annotations["`+corev1.LastAppliedConfigAnnotation+`"]`,
		`metadata.annotations["deployment.kubernetes.io/revision"]`,
		`metadata.annotations["deprecated.daemonset.template.generation"]`,
	)
	jobIdentity = paths(
		`metadata.labels["*controller-uid"]`,
		`spec.selector.matchLabels["*controller-uid"]`,
		`spec.template.metadata.labels["*controller-uid"]`,
	)
	claimBinding = paths(
		`metadata.annotations["pv.kubernetes.io/*"]`, `metadata.annotations["volume.*kubernetes.io/storage-provisioner"]`,
		`metadata.annotations["volume.kubernetes.io/selected-node"]`, "spec.claimRef.uid", "spec.claimRef.resourceVersion",
	)
	tokenVolume = regexp.MustCompile(`^kube-api-access-[a-z0-9]{5}$`)
)

// paths parses field paths, and skips any that is not valid.
func paths(texts ...string) []fieldpath.Path {
	var parsed []fieldpath.Path
	for _, text := range texts {
		if path, err := fieldpath.Parse(text); err == nil {
			parsed = append(parsed, path)
		}
	}
	return parsed
}

// tidy returns a copy of an object's fields without the server's bookkeeping.
func tidy(o *manifest.Object) map[string]any {
	if o == nil {
		return nil
	}
	fields, kind := o.DeepCopy().Object, manifest.KindOf(o)
	noise := bookkeeping
	switch kind {
	case manifest.Job:
		noise = slices.Concat(noise, jobIdentity)
	case manifest.Claim, manifest.Volume:
		noise = slices.Concat(noise, claimBinding)
	case manifest.Pod:
		manifest.ReplaceStrings(fields, func(text string) string { return tokenVolume.ReplaceAllString(text, "kube-api-access") })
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

// tidyManifest is tidy for a manifest, which the server has not put into its stored form.
func tidyManifest(o *manifest.Object) map[string]any {
	fields := tidy(o)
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
		ports, addresses = append(ports, manifest.NodePorts(o)...), append(addresses, manifest.ClusterIPs(o)...)
	}
	for _, slot := range manifest.NodePortFields(service) {
		if port, isSet := slot.Value().(int64); isSet && !slices.Contains(ports, port) {
			slot.Parent[slot.Key] = assigned
		}
	}
	for _, path := range paths("spec.clusterIP", "spec.clusterIPs[*]") {
		path.Replace(fields, func(value any) any {
			if address, _ := value.(string); !slices.Contains(addresses, address) {
				return assigned
			}
			return value
		})
	}
}

// within returns the part of a stored object that a manifest speaks of.
func within(live, desired *manifest.Object) *manifest.Object {
	fields, _ := project(live.Object, tidyManifest(desired)).(map[string]any)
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
