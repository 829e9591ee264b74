package predict

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/manifest"
)

// policies returns the admission policies and bindings of both sides.
func (r *run) policies() []*manifest.Object {
	var policies []*manifest.Object
	for _, it := range r.where(is(policyKinds...)) {
		policies = append(policies, it.Base, it.Head)
	}
	return slices.DeleteFunc(policies, func(o *manifest.Object) bool { return o == nil })
}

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

// parameterTest returns a function that reports whether one of the target's bindings may name an item.
func (r *run) parameterTest() func(*item) bool {
	policies := r.policies()
	hasKind := is(paramKinds(policies)...)
	return func(it *item) bool {
		return hasKind(it) && slices.ContainsFunc(policies, func(binding *manifest.Object) bool {
			ref := manifest.Map(binding.Object, "spec", "paramRef")
			if ref["selector"] == nil {
				return ref["name"] == it.id.Name
			}
			wanted := labels.Set{}
			for key := range manifest.Map(ref, "selector", "matchLabels") {
				wanted[key] = manifest.String(ref, "selector", "matchLabels", key)
			}
			return wanted.AsSelector().Matches(labels.Set(it.subject().GetLabels()))
		})
	}
}

// doubtOldRules qualifies verdicts by a cluster's policies and quotas, where the change edits those.
// The new ones cannot be put in force: a policy from the change could print the cluster's secrets.
func (r *run) doubtOldRules(subjects []*item) {
	edited := r.where(func(it *item) bool { return it.arrives() || it.change.Action == diff.Delete })
	policies, parameters := filter(edited, is(policyKinds...)), filter(edited, r.parameterTest())
	quotas := filter(edited, is(manifest.Quota))
	for _, it := range subjects {
		byEditedRule := func(reason string) bool {
			return strings.Contains(reason, "AdmissionPolicy '") && len(parameters) > 0 ||
				slices.ContainsFunc(policies, func(policy *item) bool { return strings.Contains(reason, "'"+policy.id.Name+"'") }) ||
				slices.ContainsFunc(quotas, func(quota *item) bool {
					return quota.id.Namespace == it.id.Namespace && strings.Contains(reason, "exceeded quota: "+quota.id.Name+",")
				})
		}
		switch i := slices.IndexFunc(it.change.Reasons, byEditedRule); {
		case i >= 0 && it.change.Action == diff.Rejected:
			r.imply(it, "It is refused by a rule that this change edits, so it may pass afterwards: "+it.change.Reasons[i]+".")
		case it.arrives() && len(policies)+len(parameters) > 0 && !slices.Contains(policies, it) && !slices.Contains(parameters, it):
			it.note(diff.NoteUnverified, "It was judged by the cluster's admission policies as they are before this change. Sandbox mode judges by the new ones.")
		}
	}
}
