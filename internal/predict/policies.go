package predict

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/diff/verdict"
	"github.com/org/diffbot/internal/kube/manifest"
)

// paramKinds returns the kinds from which some admission policies take their parameters.
func paramKinds(policies []*manifest.Object) []schema.GroupKind {
	var kinds []schema.GroupKind
	for _, policy := range policies {
		if param := manifest.Map(policy.Object, "spec", "paramKind"); param != nil {
			kinds = append(kinds, manifest.KindOf(&manifest.Object{Object: param}))
		}
	}
	return kinds
}

// parameters returns the objects that the job's bindings may name.
func (j *job) parameters() syncObjects {
	var policies []*manifest.Object
	for _, o := range j.objects.where(isPolicy) {
		policies = append(policies, manifest.Objects(o.Manifests())...)
	}
	return j.objects.where(is(paramKinds(policies)...)).where(func(o *syncObject) bool {
		return slices.ContainsFunc(policies, func(binding *manifest.Object) bool { return names(binding, o.Manifest().Object) })
	})
}

// names reports whether a binding selects an object as its parameter.
func names(binding, o *manifest.Object) bool {
	ref := manifest.Map(binding.Object, "spec", "paramRef")
	if ref["selector"] == nil {
		return ref["name"] == o.GetName()
	}
	var given metav1.LabelSelector
	if runtime.DefaultUnstructuredConverter.FromUnstructured(manifest.Map(ref, "selector"), &given) != nil {
		return false
	}
	selector, err := metav1.LabelSelectorAsSelector(&given)
	return err == nil && selector.Matches(labels.Set(o.GetLabels()))
}

// editedRules are the policies and their parameters that the change edits. Beside a cluster's objects the new
// ones cannot be put in force, since a policy from the change could print the cluster's secrets.
type editedRules struct{ policies, parameters syncObjects }

func rulesEditedBy(j *job, found *dryRunResults) editedRules {
	changes := func(o *syncObject) bool {
		if a, checked := found.answers[o]; checked {
			return a.Accepted() || a.Action == verdict.Delete
		}
		return o.edited
	}
	return editedRules{j.objects.where(isPolicy).where(changes), j.parameters().where(changes)}
}

// refuse reports whether a cause comes from a rule that the change edits.
func (r editedRules) refuse(cause verdict.Cause) bool {
	named := func(policy *syncObject) bool { return policy.ID.Name == cause.Rule || policy.ID.Name == cause.Binding }
	return cause.Type == verdict.Denied && (len(r.parameters) > 0 || slices.ContainsFunc(r.policies, named))
}

// mayApplyTo reports whether an edited rule may apply to an object.
func (r editedRules) mayApplyTo(o *syncObject) bool {
	return len(r.policies)+len(r.parameters) > 0 && !slices.Contains(r.policies, o) && !slices.Contains(r.parameters, o)
}
