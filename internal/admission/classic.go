package admission

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/kyverno/kyverno/ext/wildcard"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/org/diffbot/internal/kube/manifest"
)

// A classicSpec is that of a ClusterPolicy or a Policy.
type classicSpec struct {
	Rules                            []classicRule
	Admission                        *bool
	ApplyRules                       string
	ValidationFailureAction          string
	ValidationFailureActionOverrides []override
	WebhookConfiguration             struct{ MatchConditions []admissionv1.MatchCondition }
}

type classicRule struct {
	Name             string
	Match, Exclude   match
	Context          []contextEntry
	Preconditions    any
	CELPreconditions []admissionv1.MatchCondition
	Validate         *validation
	Mutate, Generate map[string]any
	VerifyImages     []struct{ FailureAction string }
}

type validation struct {
	assertion
	Message, FailureAction  string
	FailureActionOverrides  []override
	AllowExistingViolations *bool
	CEL                     *struct {
		Expressions []admissionv1.Validation
		Variables   []admissionv1.Variable
	}
}

// An override gives some namespaces another action.
type override struct {
	Action            string
	Namespaces        []string
	NamespaceSelector *metav1.LabelSelector
}

func (c *classicRule) isStrict() bool {
	return c.Validate != nil && c.Validate.AllowExistingViolations != nil && !*c.Validate.AllowExistingViolations
}

// readClassic passes over a policy that does not decode, since its CRD refuses that too.
func readClassic(o *manifest.Object) (validations, mutations []*rule) {
	var spec classicSpec
	if decode(o.Object["spec"], &spec) != nil || spec.Admission != nil && !*spec.Admission {
		return nil, nil
	}
	controllers := spec.controllers(o.GetAnnotations())
	for i, written := range spec.Rules {
		rules := []*rule{spec.newRule(manifest.IDOf(o), written)}
		excluded := written.Exclude.kinds()
		if slices.ContainsFunc(written.Match.kinds(), isPod) && (len(excluded) == 0 || slices.ContainsFunc(excluded, isPod)) {
			rules[0].controllers = controllers
			for _, t := range templates(controllers) {
				rules = append(rules, spec.newRule(manifest.IDOf(o), t.classicRule(written)))
			}
		}
		for _, r := range rules {
			if i > 0 && spec.ApplyRules == "One" {
				r.notRun = "it counts only if no earlier rule does"
			}
			switch {
			case written.Mutate != nil && written.Mutate["targets"] == nil:
				mutations = append(mutations, r)
			case written.Validate != nil:
				validations = append(validations, r)
			case len(written.VerifyImages) > 0:
				validations = append(validations, r)
				// It adds the digest to each image, whatever its action is.
				digests := *r
				digests.text = "image"
				digests.applies = func(request Request) truth { return r.classic.matches(r.policy, request) }
				mutations = append(mutations, &digests)
			}
		}
	}
	return validations, mutations
}

func (s classicSpec) newRule(policy manifest.ID, c classicRule) *rule {
	r := &rule{policy: policy, name: c.Name, classic: &c}
	r.applies = func(request Request) truth {
		applies := c.matches(policy, request)
		if len(s.WebhookConfiguration.MatchConditions) > 0 {
			applies = min(applies, maybe)
		}
		if c.Mutate != nil || applies == no {
			return applies
		}
		return min(applies, s.enforces(c, request))
	}
	switch v := c.Validate; {
	case c.Mutate != nil:
		r.text = encode(c.Mutate)
	case v == nil:
		r.notRun = "it verifies images"
	case v.CEL != nil:
		r.cel = &celRule{MatchConditions: c.CELPreconditions, Variables: v.CEL.Variables, Validations: v.CEL.Expressions, message: v.Message}
		r.text = encode(r.cel)
		if c.Preconditions != nil {
			r.notRun = "it mixes CEL and JMESPath"
		}
	default:
		r.text = encode([]any{c.Context, c.Preconditions, v.assertion})
	}
	return r
}

func (c *classicRule) matches(policy manifest.ID, request Request) truth {
	// A rule sees a delete only if it asks for that.
	asksForDeletes := slices.ContainsFunc(c.Match.filters(), func(f filter) bool { return slices.Contains(f.Resources.Operations, "DELETE") })
	if request.Object == nil && !asksForDeletes {
		return no
	}
	return min(reaches(policy, request), c.Match.matches(request), c.Exclude.matches(request).not())
}

// enforces goes from the policy's action to the rule's overrides, each of which takes precedence.
func (s classicSpec) enforces(c classicRule, request Request) truth {
	enforces := overridden(isEnforce(s.ValidationFailureAction), s.ValidationFailureActionOverrides, request)
	for _, verification := range c.VerifyImages {
		if verification.FailureAction != "" {
			return isEnforce(verification.FailureAction)
		}
	}
	if c.Validate == nil {
		return enforces
	}
	if c.Validate.FailureAction != "" {
		enforces = isEnforce(c.Validate.FailureAction)
		// Kyverno's versions disagree on whether the policy's overrides come before a rule's action.
		if overridden(enforces, s.ValidationFailureActionOverrides, request) != enforces {
			enforces = maybe
		}
	}
	return overridden(enforces, c.Validate.FailureActionOverrides, request)
}

func isEnforce(action string) truth { return known(strings.EqualFold(action, "Enforce")) }

// overridden returns the action of the first override that matches.
func overridden(enforces truth, overrides []override, request Request) truth {
	for _, o := range slices.Backward(overrides) {
		isNamed := wildcard.CheckPatterns(o.Namespaces, request.subject().GetNamespace()) || o.Namespaces == nil && o.NamespaceSelector != nil
		switch matches := min(known(isNamed), selectsNamespace(o.NamespaceSelector, request)); {
		case matches == yes:
			enforces = isEnforce(o.Action)
		case matches == maybe && enforces != isEnforce(o.Action):
			enforces = maybe
		}
	}
	return enforces
}

// controllers returns the kinds to which Kyverno extends the policy's rules for pods. One rule can keep it from that.
func (s classicSpec) controllers(annotations map[string]string) []string {
	for _, c := range s.Rules {
		if c.Generate != nil || strings.Contains(encode(c.Mutate), `"patchesJson6902"`) {
			return nil
		}
		for _, f := range slices.Concat(c.Match.filters(), c.Exclude.filters()) {
			r := f.Resources
			picksSome := r.Name != "" || len(r.Names) > 0 || r.Selector != nil || r.Annotations != nil
			if picksSome || len(r.Kinds) > 1 && slices.ContainsFunc(r.Kinds, isPod) {
				return nil
			}
		}
	}
	if listed, exists := annotations["pod-policies.kyverno.io/autogen-controllers"]; exists && listed != "all" {
		return controllersNamed(strings.Split(listed, ","))
	}
	return podControllers
}

// classicRule returns the rule that Kyverno generates from one for pods.
func (t template) classicRule(written classicRule) classicRule {
	const longestName = 63
	var c classicRule
	prefix := "request."
	if written.Validate != nil && written.Validate.CEL != nil {
		prefix = ""
	}
	_ = json.Unmarshal([]byte(t.shift(encode(written), prefix)), &c) // It was just encoded from this type.
	c.Name = t.prefix + c.Name
	c.Name = c.Name[:min(len(c.Name), longestName)]
	for _, m := range []*match{&c.Match, &c.Exclude} {
		if len(m.Any)+len(m.All) == 0 && len(m.Resources.Kinds) > 0 {
			m.Resources.Kinds = t.kinds
		}
		for _, filters := range [][]filter{m.Any, m.All} {
			for i, f := range filters {
				if slices.ContainsFunc(f.Resources.Kinds, isPod) {
					filters[i].Resources.Kinds = t.kinds
				}
			}
		}
	}
	if patch := c.Mutate[strategicMerge]; patch != nil {
		c.Mutate[strategicMerge] = t.wrap(patch)
	}
	if c.Validate != nil {
		c.Validate.Pattern = t.wrap(c.Validate.Pattern)
		for i, pattern := range c.Validate.AnyPattern {
			c.Validate.AnyPattern[i] = t.wrap(pattern)
		}
	}
	return c
}
