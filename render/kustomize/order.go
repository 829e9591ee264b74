package kustomize

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kustomize/api/types"
)

// A head is what kustomize identifies an object by.
type head struct {
	APIVersion, Kind string
	Metadata         struct{ Namespace, Name string }
}

// legacyOrder is the order of kinds in the output of kustomize build. kustomize's own sorting is quadratic.
var legacyOrder = types.LegacySortOptions{
	OrderFirst: []string{
		"Namespace", "ResourceQuota", "StorageClass", "CustomResourceDefinition", "ServiceAccount", "PodSecurityPolicy",
		"Role", "ClusterRole", "RoleBinding", "ClusterRoleBinding", "ConfigMap", "Secret", "Endpoints", "Service",
		"LimitRange", "PriorityClass", "PersistentVolume", "PersistentVolumeClaim", "Deployment", "StatefulSet", "CronJob",
		"PodDisruptionBudget",
	},
	OrderLast: []string{"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"},
}

func keepsOrder(options *types.SortOptions) bool {
	return options != nil && options.Order == types.FIFOSortOrder
}

// sortOutput puts objects in the order that a kustomization asks for.
func sortOutput(objects []output, options *types.SortOptions) {
	if keepsOrder(options) {
		return
	}
	order := legacyOrder
	if options != nil && options.LegacySortOptions != nil {
		order = *options.LegacySortOptions
	}
	ranks := map[string]int{}
	for i, kind := range order.OrderFirst {
		ranks[kind] = i - len(order.OrderFirst)
	}
	for i, kind := range order.OrderLast {
		ranks[kind] = i + 1
	}
	// kustomize compares identities as text, in which a part that is missing comes last.
	text := func(o output) string {
		gvk := schema.FromAPIVersionAndKind(o.APIVersion, o.Kind)
		kind := cmp.Or(gvk.Group, "~") + "_" + gvk.Version + "_" + o.Kind
		return kind + "\x00" + cmp.Or(o.Metadata.Namespace, "~") + "|" + o.Metadata.Name
	}
	slices.SortStableFunc(objects, func(a, b output) int {
		if ranks[a.Kind] != ranks[b.Kind] {
			return ranks[a.Kind] - ranks[b.Kind]
		}
		return cmp.Compare(text(a), text(b))
	})
}
