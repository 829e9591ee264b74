package predict

import (
	"cmp"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
)

// rbacAt returns the roles and bindings of the job's clusters on one side of the change. The target's own old
// ones count for the head too, since they are in force when its sync starts.
func (a authorizer) rbacAt(side plan.Side) []*manifest.Manifest {
	var found []*manifest.Manifest
	for i, pair := range slices.Concat(a.Pairs, a.relatedPairs) {
		m := pair.Base
		isPrunedElsewhere := pair.Keep == "" && i >= len(a.Pairs)
		if side == plan.Head && (pair.Head != nil || isPrunedElsewhere) {
			m = pair.Head
		}
		if m != nil && pair.ID.Group == rbacv1.GroupName {
			found = append(found, m)
		}
	}
	return found
}

// showsBindings reports whether the manifests bind the ServiceAccount by name, and no binding's subjects are unknown.
func (a authorizer) showsBindings() bool {
	if slices.ContainsFunc(a.related, func(other *plan.Target) bool { return other.HeadUnknown }) {
		return false
	}
	named := false
	for _, m := range a.rbacAt(plan.Head) {
		if manifest.Holds(m.Object.Object["subjects"], manifest.HasVariable) || manifest.HasVariable(m.GetNamespace()) {
			return false
		}
		named = named || bindsUser(m.Object, a.account)
	}
	return named
}

func bindsUser(binding *manifest.Object, account manifest.ID) bool {
	return slices.ContainsFunc(manifest.Maps(binding.Object, "subjects"), func(subject map[string]any) bool {
		if subject["kind"] == rbacv1.UserKind {
			return subject["name"] == userName(account)
		}
		namespace := cmp.Or(manifest.String(subject, "namespace"), binding.GetNamespace())
		return subject["kind"] == rbacv1.ServiceAccountKind && subject["name"] == account.Name && namespace == account.Namespace
	})
}

func bindsGroup(binding *manifest.Object, account manifest.ID) bool {
	return slices.ContainsFunc(manifest.Maps(binding.Object, "subjects"), func(subject map[string]any) bool {
		return subject["kind"] == rbacv1.GroupKind && slices.Contains(groupsOf(account), manifest.String(subject, "name"))
	})
}

// rightsAt returns the bindings of a ServiceAccount, each with its role.
func (a authorizer) rightsAt(side plan.Side) []*manifest.Object {
	all := a.rbacAt(side)
	var rights []*manifest.Object
	for _, m := range all {
		if bindsUser(m.Object, a.account) || bindsGroup(m.Object, a.account) {
			rights = append(rights, withoutServerFields(m.Object), boundRole(roleRef(m.Object), all))
		}
	}
	return slices.DeleteFunc(rights, func(o *manifest.Object) bool { return manifest.Unaddressable(o) != "" || !apply.Decodable(o) })
}

// roleRef returns the role that a binding names.
func roleRef(binding *manifest.Object) manifest.ID {
	ref := manifest.Map(binding.Object, "roleRef")
	role := manifest.ID{GroupKind: schema.GroupKind{Group: rbacv1.GroupName, Kind: manifest.String(ref, "kind")}}
	role.Name = manifest.String(ref, "name")
	if role.Kind == "Role" {
		role.Namespace = binding.GetNamespace()
	}
	return role
}

// boundRole returns a role from among some manifests. One whose rules they do not show, such as the aggregated admin,
// is taken to allow everything, so that only the reach of its binding can refuse an object.
func boundRole(id manifest.ID, all []*manifest.Manifest) *manifest.Object {
	for _, m := range all {
		fields := m.Object.Object
		rulesKnown := fields["aggregationRule"] == nil && m.Assumed == "" && len(m.Variables) == 0
		if m.ID() == id && rulesKnown {
			return withoutServerFields(m.Object)
		}
	}
	role := placeholder(id, nil)
	everything := []any{"*"}
	role.Object["rules"] = []any{map[string]any{"apiGroups": everything, "resources": everything, "verbs": everything}}
	return role
}
