package admission

import (
	"slices"

	"github.com/kyverno/kyverno/ext/wildcard"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/org/diffbot/internal/kube/manifest"
)

type constraintSpec struct {
	EnforcementAction        string
	ScopedEnforcementActions []scopedAction
	Match                    struct {
		Kinds                            []constraintKinds
		Name                             string
		Namespaces, ExcludedNamespaces   []string
		LabelSelector, NamespaceSelector *metav1.LabelSelector
	}
}

type scopedAction struct{ Action string }

type constraintKinds struct{ APIGroups, Kinds []string }

// readConstraint returns a rule that is only ever named, if a constraint denies. That is its default.
func readConstraint(o *manifest.Object) []*rule {
	var spec constraintSpec
	if decode(o.Object["spec"], &spec) != nil {
		return nil
	}
	action := spec.EnforcementAction
	if action != "" && action != "deny" && !slices.Contains(spec.ScopedEnforcementActions, scopedAction{"deny"}) {
		return nil
	}
	return []*rule{{policy: manifest.IDOf(o), applies: spec.matches, notRun: "it is Gatekeeper's " + o.GetKind()}}
}

func (s constraintSpec) matches(request Request) truth {
	o, m := request.subject(), s.Match
	isKind := func(k constraintKinds) bool {
		isInGroup := len(k.APIGroups) == 0 || lists(k.APIGroups, manifest.KindOf(o).Group)
		return isInGroup && (len(k.Kinds) == 0 || lists(k.Kinds, o.GetKind()))
	}
	namespace := namespaceOf(o)
	switch {
	case request.Object == nil,
		len(m.Kinds) > 0 && !slices.ContainsFunc(m.Kinds, isKind),
		m.Name != "" && !wildcard.Match(m.Name, o.GetName()),
		namespace != "" && len(m.Namespaces) > 0 && !wildcard.CheckPatterns(m.Namespaces, namespace),
		namespace != "" && wildcard.CheckPatterns(m.ExcludedNamespaces, namespace):
		return no
	}
	return min(selects(m.LabelSelector, o.GetLabels()), selectsNamespace(m.NamespaceSelector, request))
}
