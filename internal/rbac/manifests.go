package rbac

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/internal/plain"
	"github.com/org/diffbot/internal/plan"
)

// An Account is the service account that diffbot runs as.
type Account struct{ Namespace, Name string }

// roleName cannot be that of a built-in role, or of another account's.
func (a Account) roleName() string { return "diffbot." + a.Namespace + "." + a.Name }

// Manifests returns, as YAML, the account and all that it needs in a mode.
func Manifests(mode string, account Account, targets []*plan.Target) ([]byte, error) {
	n := collect(mode, targets)
	var out bytes.Buffer
	fmt.Fprintf(&out, "# The least that diffbot needs in %s mode.\n", mode)
	for _, remark := range n.remarks {
		fmt.Fprintf(&out, "# %s\n", plain.Line(remark))
	}
	var objects []runtime.Object
	// The restriction comes first, so that the rights never exist without it.
	if n.live {
		objects = account.dryRunsOnly()
	}
	objects = append(objects, &corev1.ServiceAccount{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ServiceAccount"},
		ObjectMeta: metav1.ObjectMeta{Namespace: account.Namespace, Name: account.Name},
	})
	for _, namespace := range slices.Sorted(maps.Keys(n.verbs)) {
		objects = append(objects, account.role(namespace, rules(n.verbs[namespace]))...)
	}
	for _, o := range objects {
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(o)
		if err != nil {
			return nil, err
		}
		delete(fields, "status")
		encoded, err := yaml.Marshal(fields)
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(&out, "---\n%s", encoded)
	}
	return out.Bytes(), nil
}

// rules joins the resources of a group that need the same verbs.
func rules(verbs map[schema.GroupResource][]string) []rbacv1.PolicyRule {
	var rules []rbacv1.PolicyRule
	for _, resource := range slices.SortedFunc(maps.Keys(verbs), func(a, b schema.GroupResource) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), slices.Compare(verbs[a], verbs[b]), cmp.Compare(a.Resource, b.Resource))
	}) {
		last := len(rules) - 1
		if last >= 0 && rules[last].APIGroups[0] == resource.Group && slices.Equal(rules[last].Verbs, verbs[resource]) {
			rules[last].Resources = append(rules[last].Resources, resource.Resource)
		} else {
			rules = append(rules, rbacv1.PolicyRule{
				APIGroups: []string{resource.Group}, Resources: []string{resource.Resource}, Verbs: verbs[resource],
			})
		}
	}
	return rules
}

// role returns a Role and its binding, or for the namespace "" a ClusterRole and its binding.
func (a Account) role(namespace string, rules []rbacv1.PolicyRule) []runtime.Object {
	kind := "Role"
	if namespace == "" {
		kind = "ClusterRole"
	}
	version, meta := rbacv1.SchemeGroupVersion.String(), metav1.ObjectMeta{Namespace: namespace, Name: a.roleName()}
	// The cluster-wide kinds have the same fields.
	return []runtime.Object{
		&rbacv1.Role{TypeMeta: metav1.TypeMeta{APIVersion: version, Kind: kind}, ObjectMeta: meta, Rules: rules},
		&rbacv1.RoleBinding{
			TypeMeta: metav1.TypeMeta{APIVersion: version, Kind: kind + "Binding"}, ObjectMeta: meta,
			RoleRef:  rbacv1.RoleRef{APIGroup: rbacGroup, Kind: kind, Name: meta.Name},
			Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: a.Namespace, Name: a.Name}},
		},
	}
}

// dryRunsOnly returns the policy that refuses the account's real writes, and its binding.
func (a Account) dryRunsOnly() []runtime.Object {
	version, meta := admissionv1.SchemeGroupVersion.String(), metav1.ObjectMeta{Name: a.roleName() + ".dry-runs-only"}
	everything := admissionv1.RuleWithOperations{
		Operations: []admissionv1.OperationType{admissionv1.OperationAll},
		Rule:       admissionv1.Rule{APIGroups: []string{"*"}, APIVersions: []string{"*"}, Resources: []string{"*/*"}},
	}
	return []runtime.Object{
		&admissionv1.ValidatingAdmissionPolicy{
			TypeMeta: metav1.TypeMeta{APIVersion: version, Kind: "ValidatingAdmissionPolicy"}, ObjectMeta: meta,
			Spec: admissionv1.ValidatingAdmissionPolicySpec{
				FailurePolicy: new(admissionv1.Fail),
				MatchConstraints: &admissionv1.MatchResources{
					ResourceRules: []admissionv1.NamedRuleWithOperations{{RuleWithOperations: everything}},
				},
				MatchConditions: []admissionv1.MatchCondition{{
					Name:       "diffbot",
					Expression: fmt.Sprintf("request.userInfo.username == 'system:serviceaccount:%s:%s'", a.Namespace, a.Name),
				}},
				Validations: []admissionv1.Validation{{
					Expression: "request.dryRun == true", Message: "this account may only send dry runs",
				}},
			},
		},
		&admissionv1.ValidatingAdmissionPolicyBinding{
			TypeMeta: metav1.TypeMeta{APIVersion: version, Kind: "ValidatingAdmissionPolicyBinding"}, ObjectMeta: meta,
			Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
				PolicyName: meta.Name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
			},
		},
	}
}
