package flux

import (
	"fmt"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/internal/kube/manifest"
)

// A driftRule names fields that Flux sets when it creates an object, and then leaves as they are.
type driftRule struct {
	// Paths are JSON pointers.
	Paths  []string       `json:"paths"`
	Target types.Selector `json:"target"`
}

func validateDriftRules(rules []driftRule) error {
	for i, rule := range rules {
		_, err := match(rule.Target, &manifest.Object{})
		if err != nil {
			return fmt.Errorf("spec.ignore[%d].target is not valid: %w", i, err)
		}
	}
	return nil
}

// ignoredFields returns the paths that rules name in an object.
func ignoredFields(rules []driftRule, o *manifest.Object) []string {
	var fields []string
	for _, rule := range rules {
		if !selects(rule.Target, o) {
			continue
		}
		for _, pointer := range rule.Paths {
			fields = append(fields, field.FromPointer(pointer).String())
		}
	}
	return fields
}

// selects reports whether a selector is valid and picks an object.
func selects(selector types.Selector, o *manifest.Object) bool {
	matches, err := match(selector, o)
	return err == nil && matches
}

// match takes the group, version, kind, name and namespace of a selector for anchored regular expressions.
func match(selector types.Selector, o *manifest.Object) (bool, error) {
	identity, err := types.NewSelectorRegex(&selector)
	if err != nil {
		return false, err
	}
	byLabel, err := labels.Parse(selector.LabelSelector)
	if err != nil {
		return false, err
	}
	byAnnotation, err := labels.Parse(selector.AnnotationSelector)
	if err != nil {
		return false, err
	}
	kind := o.GroupVersionKind()
	return identity.MatchGvk(resid.Gvk{Group: kind.Group, Version: kind.Version, Kind: kind.Kind}) &&
		identity.MatchName(o.GetName()) && identity.MatchNamespace(o.GetNamespace()) &&
		byLabel.Matches(labels.Set(o.GetLabels())) && byAnnotation.Matches(labels.Set(o.GetAnnotations())), nil
}
