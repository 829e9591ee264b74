package predict

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/kube/workload"
	"github.com/org/diffbot/internal/plan"
)

// Admission inputs are the objects that the server consults when it checks others.

const admissionGroup = "admissionregistration.k8s.io"

var (
	serviceAccount = schema.GroupKind{Kind: "ServiceAccount"}
	ingress        = schema.GroupKind{Group: "networking.k8s.io", Kind: "Ingress"}
	ingressClass   = schema.GroupKind{Group: ingress.Group, Kind: "IngressClass"}

	classKinds  = []schema.GroupKind{manifest.StorageClass, manifest.PriorityClass, manifest.RuntimeClass, ingressClass}
	limitKinds  = []schema.GroupKind{manifest.LimitRange, manifest.Quota}
	policyKinds = []schema.GroupKind{
		{Group: admissionGroup, Kind: "ValidatingAdmissionPolicy"}, {Group: admissionGroup, Kind: "ValidatingAdmissionPolicyBinding"},
		{Group: admissionGroup, Kind: "MutatingAdmissionPolicy"}, {Group: admissionGroup, Kind: "MutatingAdmissionPolicyBinding"},
	}

	isClassOrLimit = is(slices.Concat(classKinds, limitKinds)...)
	isPolicy       = is(policyKinds...)
	isNamespace    = is(manifest.Namespace)
	isAccount      = is(serviceAccount)
	isCRD          = is(manifest.CRD)
)

// isInput leaves out policies, which count only where no object of a cluster is around.
func isInput(o *syncObject) bool { return isNamespace(o) || isClassOrLimit(o) || isAccount(o) }

// Classes returns the kinds of class that admission consults for a kind, or for its pods.
func Classes(kind schema.GroupKind) []schema.GroupKind {
	if workload.Is(kind) {
		return []schema.GroupKind{manifest.PriorityClass, manifest.RuntimeClass}
	}
	return map[schema.GroupKind][]schema.GroupKind{
		manifest.Claim:         {manifest.StorageClass},
		manifest.PriorityClass: {manifest.PriorityClass},
		ingress:                {ingressClass},
	}[kind]
}

// usedBy returns a function that reports whether another target's pair bears on some objects.
func usedBy(own syncObjects) func(*plan.Pair) bool {
	namespaces := map[string]bool{}
	kinds := map[schema.GroupKind]bool{}
	classes := map[schema.GroupKind]bool{}
	named := map[manifest.ID]bool{}
	for _, o := range own {
		namespaces[o.ID.Namespace] = true
		kinds[o.ID.GroupKind] = true
		for _, class := range Classes(o.ID.GroupKind) {
			classes[class] = true
		}
		for _, id := range slices.Concat(dependencies(o.base), dependencies(o.head)) {
			named[id] = true
		}
	}
	return func(pair *plan.Pair) bool {
		switch kind := pair.ID.GroupKind; {
		case kind == manifest.Namespace:
			return namespaces[pair.ID.Name]
		case kind == manifest.CRD:
			return kinds[manifest.Defined(pair.Manifest().Object)]
		case slices.Contains(limitKinds, kind):
			return namespaces[pair.ID.Namespace]
		case slices.Contains(policyKinds, kind):
			// Without its parameters, a policy would refuse everything.
			return manifest.Field(pair.Manifest().Object.Object, "spec", "paramKind") == nil
		}
		return classes[pair.ID.GroupKind] || named[pair.ID]
	}
}

// dependencies returns the ServiceAccount and the classes that a claim, a pod or a workload's pods name. It may be nil.
func dependencies(o *manifest.Object) []manifest.ID {
	var ids []manifest.ID
	if o != nil && manifest.KindOf(o) == manifest.Claim {
		ids = append(ids, manifest.ID{GroupKind: manifest.StorageClass, Name: manifest.String(o.Object, "spec", "storageClassName")})
	}
	if spec := manifest.Map(workload.Template(o), "spec"); spec != nil {
		account := cmp.Or(manifest.String(spec, "serviceAccountName"), manifest.String(spec, "serviceAccount"), defaultAccount)
		ids = append(ids,
			manifest.ID{GroupKind: serviceAccount, Namespace: o.GetNamespace(), Name: account},
			manifest.ID{GroupKind: manifest.RuntimeClass, Name: manifest.String(spec, "runtimeClassName")},
			manifest.ID{GroupKind: manifest.PriorityClass, Name: manifest.String(spec, "priorityClassName")},
		)
	}
	return slices.DeleteFunc(ids, func(id manifest.ID) bool { return slices.Contains(alwaysThere, id.Name) })
}

const defaultAccount = "default"

// alwaysThere are no name at all, and the classes that every server has.
var alwaysThere = []string{"", "system-cluster-critical", "system-node-critical"}

// editsAdmission reports whether the change to an input may alter what the server says to a pod, claim or workload.
func editsAdmission(input, o *syncObject) bool {
	comesOrGoes := input.base == nil || input.head == nil
	switch {
	case !input.edited:
		return false
	case isNamespace(input):
		var before map[string]string
		if input.base != nil {
			before = input.base.GetLabels()
		}
		return input.ID.Name == o.ID.Namespace && input.head != nil && !maps.Equal(before, input.head.GetLabels())
	case is(limitKinds...)(input):
		return input.ID.Namespace == o.ID.Namespace && (comesOrGoes || !manifest.SameSpec(input.base, input.head))
	}
	return comesOrGoes && slices.Contains(dependencies(o.head), input.ID)
}
