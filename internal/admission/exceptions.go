package admission

import (
	"slices"
	"strings"

	"github.com/kyverno/kyverno/ext/wildcard"
	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/org/diffbot/internal/kube/manifest"
)

// An exception is a PolicyException of either group.
type exception struct {
	// These are for classic policies.
	Exceptions []exceptedRules
	Match      match
	Conditions any
	// These are for the others.
	PolicyRefs      []policyRef
	MatchConditions []admissionv1.MatchCondition

	hasUnknowns bool
}

type exceptedRules struct {
	PolicyName string
	RuleNames  []string
}

type policyRef struct{ Name, Kind string }

func readException(m *manifest.Manifest) exception {
	var e exception
	if decode(m.Object.Object["spec"], &e) != nil {
		return exception{}
	}
	e.hasUnknowns = m.Assumed != "" || len(m.Variables) > 0
	return e
}

// exempts leaves the match conditions of an exception to the sandbox.
func (e exception) exempts(r *rule, request Request) truth {
	name := r.policy.Name
	if r.policy.Kind == "Policy" {
		name = r.policy.Namespace + "/" + name
	}
	isNamed := r.classic != nil && slices.ContainsFunc(e.Exceptions, func(rules exceptedRules) bool {
		return rules.PolicyName == name && wildcard.CheckPatterns(rules.RuleNames, r.name)
	})
	if e.hasUnknowns && (isNamed || e.refersTo(r.policy)) {
		return maybe
	}
	if !isNamed {
		return no
	}
	holds, err := newScope(request).holds(e.Conditions)
	if err != nil {
		return min(maybe, e.Match.matches(request))
	}
	return min(known(holds), e.Match.matches(request))
}

func (e exception) refersTo(policy manifest.ID) bool {
	return slices.Contains(e.PolicyRefs, policyRef{policy.Name, policy.Kind})
}

// conditionsFor returns the match condition that keeps a policy from what is exempt, if this is an exception from it.
func (e exception) conditionsFor(policy manifest.ID) []admissionv1.MatchCondition {
	if !e.refersTo(policy) {
		return nil
	}
	all := []string{"true"}
	for _, condition := range e.MatchConditions {
		// The line break ends a comment.
		all = append(all, "("+condition.Expression+"\n)")
	}
	return []admissionv1.MatchCondition{{Expression: "!(" + strings.Join(all, " && ") + ")"}}
}
