// Package admission says what the policy engines of a repository make of an object. It runs Kyverno's
// rules as far as they need nothing but the object, and names the others and Gatekeeper's constraints.
//
// [Read] turns manifests into rules: classic.go has ClusterPolicy and Policy, cel.go the kinds that are written in CEL,
// and gatekeeper.go the constraints. [Policies.Review] mutates an object (mutate.go), and then validates it
// (validate.go). CEL runs in the sandbox, as the objects that [Policies.AdmissionPolicies] returns.
package admission

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/internal/kube/manifest"
)

const (
	classicGroup    = "kyverno.io"
	celGroup        = "policies.kyverno.io"
	constraintGroup = "constraints.gatekeeper.sh"
)

// Policies are those of one cluster.
type Policies struct {
	validations, mutations []*rule
	exceptions             []exception
	settings               settings
}

// A rule validates or mutates. One that Kyverno generates for the controllers of pods is a rule of its own.
type rule struct {
	policy manifest.ID
	// name is empty where a policy is one rule.
	name string
	// applies says whether it matches a request, and would refuse or mutate it.
	applies func(Request) truth
	// controllers are the kinds for which a rule is generated from this one.
	controllers []string
	// notRun says why it cannot be run, or is "".
	notRun string
	// text is what it checks or writes, as JSON.
	text    string
	classic *classicRule
	cel     *celRule
}

func (r *rule) String() string {
	if r.name == "" {
		return r.policy.Name
	}
	return r.policy.Name + "/" + r.name
}

// A Request is what the API server sends to a webhook.
type Request struct {
	// Object is nil for a delete, and Old for a create.
	Object, Old *manifest.Object
	// Resource is the plural by which the server knows the kind.
	Resource string
	// Namespace is the object's, or nil if the repository does not show it.
	Namespace *manifest.Object
	// Controller is the kind of the workload that makes the object, if that is a pod.
	Controller string
}

func (r Request) subject() *manifest.Object { return cmp.Or(r.Object, r.Old) }

func (r Request) operation() string {
	switch {
	case r.Object == nil:
		return "DELETE"
	case r.Old == nil:
		return "CREATE"
	}
	return "UPDATE"
}

// A Violation is a rule that an object breaks. It quotes none of the object's values.
type Violation struct {
	Policy manifest.ID
	// Rule is the policy's name, with the rule's if it has one.
	Rule, Message string
	// Field is empty if the rule names none.
	Field field.Path
	// Doubt says why the cluster may take the object all the same, or is "".
	Doubt string
	// Strict means that the rule says that it allows no existing violation.
	Strict bool
	// Extended means that Kyverno also applies the rule to the controller of this pod.
	Extended bool
}

// A Review is what the enforcing rules make of a request.
type Review struct {
	Violations []Violation
	// NotRun names those that match and could not be run, each with the reason.
	NotRun []string
}

// Is reports whether a kind is a policy, or an exception from one.
func Is(kind schema.GroupKind) bool {
	isKyverno := kind.Group == classicGroup || kind.Group == celGroup
	return isKyverno || kind.Group == constraintGroup
}

// Read finds the policies and Kyverno's settings among a cluster's objects.
func Read(manifests []*manifest.Manifest) *Policies {
	p := &Policies{settings: readSettings(manifests)}
	manifests = slices.DeleteFunc(slices.Clone(manifests), func(m *manifest.Manifest) bool { return !Is(manifest.KindOf(m.Object)) })
	slices.SortStableFunc(manifests, func(a, b *manifest.Manifest) int { return a.ID().Compare(b.ID()) })
	for _, m := range manifests {
		if m.GetKind() == "PolicyException" {
			p.exceptions = append(p.exceptions, readException(m))
		}
	}
	for _, m := range manifests {
		var validations, mutations []*rule
		switch kind := manifest.KindOf(m.Object); {
		case kind.Group == constraintGroup:
			validations = readConstraint(m.Object)
		case kind.Group == classicGroup && (kind.Kind == "ClusterPolicy" || kind.Kind == "Policy"):
			validations, mutations = readClassic(m.Object)
		case kind.Group == celGroup && strings.HasSuffix(kind.Kind, "ValidatingPolicy"):
			validations = readCEL(m.Object, p.exceptions)
		case kind.Group == celGroup && strings.HasSuffix(kind.Kind, "MutatingPolicy"):
			mutations = readCEL(m.Object, nil)
		}
		for _, r := range slices.Concat(validations, mutations) {
			if m.Assumed != "" || len(m.Variables) > 0 && manifest.Holds(m.Object.Object["spec"], manifest.HasVariable) {
				r.notRun = cmp.Or(r.notRun, "it holds a value that is unknown")
			}
		}
		p.validations = append(p.validations, validations...)
		p.mutations = append(p.mutations, mutations...)
	}
	return p
}

// Empty reports whether there is no rule that validates.
func (p *Policies) Empty() bool { return len(p.validations) == 0 }

// Enforcing names the enforcing rules that may match a request, and runs none.
func (p *Policies) Enforcing(request Request) []string {
	var names []string
	for _, r := range p.validations {
		if r.applies(request) != no && p.settings.admits(r, request) != no && !slices.Contains(r.controllers, request.Controller) {
			names = append(names, r.String())
		}
	}
	return names
}

// Review runs the enforcing rules that match a request.
func (p *Policies) Review(request Request, send Sender) Review {
	var review Review
	request, skipped := p.mutate(request)
	for _, r := range p.validations {
		applies := p.applies(r, request)
		if applies == no {
			continue
		}
		isExtended := slices.Contains(r.controllers, request.Controller)
		failed, err := r.validate(request, send)
		if err != nil && !isExtended {
			review.NotRun = append(review.NotRun, r.String()+" ("+err.Error()+")")
		}
		if err != nil || failed == nil {
			continue
		}
		v := Violation{Policy: r.policy, Rule: r.String(), Message: failed.message, Doubt: failed.doubt, Extended: isExtended}
		v.Strict = r.classic != nil && r.classic.isStrict()
		if len(failed.fields) == 1 {
			v.Field = failed.fields[0]
		}
		if applies == maybe {
			v.Doubt = "Git does not show whether the rule applies, which may depend on the namespace's labels or on who deploys"
		}
		if at := slices.IndexFunc(skipped, func(mutation *rule) bool { return mayMend(mutation, r, failed.fields) }); at >= 0 {
			v.Doubt = "the mutating policy " + skipped[at].String() + " was not run, and may mend that"
		}
		review.Violations = append(review.Violations, v)
	}
	return review
}

// applies says whether Kyverno runs a rule on a request.
func (p *Policies) applies(r *rule, request Request) truth {
	applies := r.applies(request)
	if applies == no {
		return no
	}
	for _, e := range p.exceptions {
		applies = min(applies, e.exempts(r, request).not())
	}
	return min(applies, p.settings.admits(r, request))
}

// A failure is what a rule has against an object.
type failure struct {
	message, doubt string
	// fields are those of which one would have to change, if the rule names them.
	fields []field.Path
}

// validate returns nil for an object that passes. Its error says why the rule was not run.
func (r *rule) validate(request Request, send Sender) (*failure, error) {
	switch {
	case r.notRun != "":
		return nil, errors.New(r.notRun)
	case request.Object == nil:
		return nil, errors.New("it is about a delete")
	case r.cel != nil:
		return r.cel.validate(request, send)
	}
	failed, err := r.classic.validate(request)
	if failed == nil || request.Old == nil || r.classic.isStrict() {
		return failed, err
	}
	// Kyverno allows an update if it would refuse to create the old object too.
	before := request
	before.Object, before.Old = request.Old, nil
	if failedBefore, err := r.classic.validate(before); err != nil || failedBefore != nil && r.applies(before) != no {
		return nil, err
	}
	return failed, nil
}

// decode reads untyped data into a struct.
func decode(from, into any) error { return json.Unmarshal([]byte(encode(from)), into) }

// encode is for what was read from JSON or YAML, and so cannot fail.
func encode(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// Texts returns those by which to find the apps that hold policies. It returns none for a repository that
// shows no sign of an enforcing one. mentions reports whether any of its files holds a text.
func Texts(mentions func(string) bool) []string {
	var texts []string
	if mentions(constraintGroup + "/") {
		texts = append(texts, constraintGroup+"/")
	}
	// The second is Kyverno's chart of policies, and the third their repository.
	kyverno := slices.DeleteFunc([]string{classicGroup + "/v", "kyverno-policies", "kyverno/policies"}, func(text string) bool { return !mentions(text) })
	if len(kyverno) > 0 && slices.ContainsFunc([]string{"Enforce", "ction: enforce", "ValidatingPolicy"}, mentions) {
		texts = append(texts, kyverno...)
	}
	return texts
}

// SettingsText finds the app that installs Kyverno, whose settings exempt objects.
const SettingsText = "kyverno"
