package admission

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/org/diffbot/internal/kube/manifest"
)

// A celRule is the part of a policy that a ValidatingAdmissionPolicy has too.
type celRule struct {
	MatchConditions []admissionv1.MatchCondition
	Variables       []admissionv1.Variable
	Validations     []admissionv1.Validation
	// message is for a validation that has none.
	message string
}

// A celSpec is that of a ValidatingPolicy, an ImageValidatingPolicy or a MutatingPolicy, or of their namespaced forms.
type celSpec struct {
	celRule
	MatchConstraints  admissionv1.MatchResources
	ValidationActions []string
	Mutations         []any
	Evaluation        struct {
		Mode      string
		Admission struct{ Enabled *bool }
	}
	Autogen struct {
		PodControllers struct{ Controllers []string }
	}
}

// readCEL passes over a policy that does not decode, since its CRD refuses that too.
func readCEL(o *manifest.Object, exceptions []exception) []*rule {
	var spec celSpec
	if decode(o.Object["spec"], &spec) != nil {
		return nil
	}
	isOff := spec.Evaluation.Mode == "JSON" || spec.Evaluation.Admission.Enabled != nil && !*spec.Evaluation.Admission.Enabled
	if isOff || len(spec.ValidationActions) > 0 && !slices.Contains(spec.ValidationActions, "Deny") {
		return nil
	}
	policy := manifest.IDOf(o)
	newRule := func(c celRule, asMatched func(Request) (schemaName, bool)) *rule {
		r := &rule{policy: policy, cel: &c, text: encode(c)}
		r.applies = func(request Request) truth {
			name, fits := asMatched(request)
			return min(known(fits), reaches(policy, request), spec.matches(name, request))
		}
		for _, e := range exceptions {
			c.MatchConditions = slices.Concat(c.MatchConditions, e.conditionsFor(policy))
		}
		if spec.Mutations != nil {
			r.text = encode([]any{c.Variables, spec.Mutations})
		}
		if strings.Contains(policy.Kind, "Image") {
			r.notRun = "it verifies images"
		}
		return r
	}
	rules := []*rule{newRule(spec.celRule, func(request Request) (schemaName, bool) {
		gvk := request.subject().GroupVersionKind()
		return schemaName{gvk.Group, gvk.Version, request.Resource}, true
	})}
	rules[0].controllers = spec.controllers()
	for _, t := range templates(rules[0].controllers) {
		var shifted celRule
		_ = json.Unmarshal([]byte(t.shift(encode(spec.celRule), "", "metadata.namespace")), &shifted) // It was just encoded from this type.
		rules = append(rules, newRule(shifted, func(request Request) (schemaName, bool) {
			return pods, t.holds(request.subject().GroupVersionKind())
		}))
	}
	return rules
}

// A schemaName is how the rules of a webhook name a kind.
type schemaName struct{ group, version, resource string }

var pods = schemaName{"", "v1", "pods"}

func (s celSpec) matches(name schemaName, request Request) truth {
	o, constraints := request.subject(), s.MatchConstraints
	covers := func(r admissionv1.NamedRuleWithOperations) bool {
		isOutOfScope := r.Scope != nil && *r.Scope != admissionv1.AllScopes && (*r.Scope == admissionv1.ClusterScope) != (o.GetNamespace() == "")
		isNamed := len(r.ResourceNames) == 0 || slices.Contains(r.ResourceNames, o.GetName())
		isResource := lists(r.Resources, name.resource) || slices.Contains(r.Resources, "*/*")
		isKind := lists(r.APIGroups, name.group) && lists(r.APIVersions, name.version) && isResource
		return isKind && isNamed && !isOutOfScope && lists(r.Operations, admissionv1.OperationType(request.operation()))
	}
	if !slices.ContainsFunc(constraints.ResourceRules, covers) || slices.ContainsFunc(constraints.ExcludeResourceRules, covers) {
		return no
	}
	return min(selects(constraints.ObjectSelector, o.GetLabels()), selectsNamespace(constraints.NamespaceSelector, request))
}

func lists[Name ~string](names []Name, name Name) bool {
	return slices.Contains(names, name) || slices.Contains(names, "*")
}

// controllers returns the kinds to which Kyverno extends a policy that is for all pods and nothing else.
func (s celSpec) controllers() []string {
	m := s.MatchConstraints
	hasSelector := m.ObjectSelector != nil && len(m.ObjectSelector.MatchLabels)+len(m.ObjectSelector.MatchExpressions) > 0
	if hasSelector || len(m.ExcludeResourceRules) > 0 || len(m.ResourceRules) != 1 {
		return nil
	}
	r := m.ResourceRules[0]
	if !slices.Equal(slices.Concat(r.APIGroups, r.APIVersions, r.Resources, r.ResourceNames), []string{pods.group, pods.version, pods.resource}) {
		return nil
	}
	if listed := s.Autogen.PodControllers.Controllers; listed != nil {
		return controllersNamed(listed)
	}
	return podControllers
}

// A Sender dry-runs a request on a server that has the [Policies.AdmissionPolicies], and returns its error.
type Sender func(request Request, fieldManager string) error

// AdmissionPolicies returns a ValidatingAdmissionPolicy and a binding for each CEL rule that may match one of some requests.
// Each acts only on a request whose field manager is its name, and refuses that with its result.
func (p *Policies) AdmissionPolicies(requests []Request) []*manifest.Object {
	var objects []*manifest.Object
	for _, r := range p.validations {
		isAsked := func(request Request) bool { return r.applies(request) != no }
		if r.cel != nil && r.notRun == "" && slices.ContainsFunc(requests, isAsked) {
			objects = append(objects, r.cel.objects()...)
		}
	}
	return objects
}

func (c *celRule) name() string {
	return fmt.Sprintf("diffbot-%.12x", sha256.Sum256([]byte(encode(c))))
}

const (
	resultPrefix = "diffbot-result-"
	passed       = "passed"
)

func (c *celRule) objects() []*manifest.Object {
	name := c.name()
	conditions := []any{map[string]any{
		"name": name, "expression": "has(request.options.fieldManager) && request.options.fieldManager == '" + name + "'",
	}}
	for i, condition := range c.MatchConditions {
		conditions = append(conditions, map[string]any{"name": fmt.Sprint("condition-", i), "expression": condition.Expression})
	}
	var variables, validations []any
	for _, v := range c.Variables {
		variables = append(variables, map[string]any{"name": v.Name, "expression": v.Expression})
	}
	// The messages are left out, as one that is computed could quote a secret.
	for i, v := range c.Validations {
		validations = append(validations, map[string]any{"expression": v.Expression, "message": fmt.Sprint(resultPrefix, i)})
	}
	validations = append(validations, map[string]any{"expression": "false", "message": resultPrefix + passed})
	object := func(kind string, spec map[string]any) *manifest.Object {
		return &manifest.Object{Object: map[string]any{
			"apiVersion": admissionv1.SchemeGroupVersion.String(), "kind": kind, "metadata": map[string]any{"name": name}, "spec": spec,
		}}
	}
	all := []any{"*"}
	everything := map[string]any{"apiGroups": all, "apiVersions": all, "resources": all, "operations": []any{"CREATE", "UPDATE"}}
	return []*manifest.Object{
		object("ValidatingAdmissionPolicy", map[string]any{
			"matchConstraints": map[string]any{"resourceRules": []any{everything}},
			"matchConditions":  conditions, "variables": variables, "validations": validations,
		}),
		object("ValidatingAdmissionPolicyBinding", map[string]any{"policyName": name, "validationActions": []any{"Deny"}}),
	}
}

var (
	result       = regexp.MustCompile(`denied request: ` + resultPrefix + `(\w+)$`)
	readsCluster = regexp.MustCompile(`\buserInfo\b|\bauthorizer\.|\bparams\.`)
)

func (c *celRule) validate(request Request, send Sender) (*failure, error) {
	text := encode(c)
	if readsCluster.MatchString(text) {
		return nil, errNeedsCluster
	}
	err := send(request, c.name())
	if err == nil || apierrors.IsAlreadyExists(err) {
		return nil, nil // Its match conditions do not hold.
	}
	found := result.FindStringSubmatch(err.Error())
	switch {
	case found == nil && strings.Contains(err.Error(), "compilation"):
		return nil, errors.New("it needs more than Kubernetes' own CEL")
	case found == nil:
		return nil, errors.New("the sandbox could not evaluate it")
	case found[1] == passed:
		return nil, nil
	}
	index, err := strconv.Atoi(found[1])
	if err != nil || index >= len(c.Validations) {
		return nil, errors.New("the sandbox could not evaluate it")
	}
	failed := &failure{message: cmp.Or(c.Validations[index].Message, c.message, "failed expression: "+c.Validations[index].Expression)}
	if request.Namespace == nil && strings.Contains(text, "namespaceObject") {
		failed.doubt = "the rule reads the namespace, which the repository does not show"
	}
	return failed, nil
}
