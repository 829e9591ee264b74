package flux

import (
	"fmt"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/internal/kube/manifest"
)

func validateDriftRules(rules []kustomizev1.IgnoreRule) error {
	for i, rule := range rules {
		_, err := match(targetOf(rule), &manifest.Object{})
		if err != nil {
			return fmt.Errorf("spec.ignore[%d].target is not valid: %w", i, err)
		}
	}
	return nil
}

// targetOf returns a rule's selector, which kustomize spells as Flux does.
func targetOf(rule kustomizev1.IgnoreRule) types.Selector {
	selector, _ := convert[types.Selector](rule.Target)
	return selector
}

// ignoredFields returns the paths that Flux sets when it creates an object, and then leaves as they are.
func ignoredFields(rules []kustomizev1.IgnoreRule, o *manifest.Object) []string {
	var fields []string
	for _, rule := range rules {
		if !selects(targetOf(rule), o) {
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
	ofKind := identity.MatchGvk(resid.Gvk{Group: kind.Group, Version: kind.Version, Kind: kind.Kind})
	named := identity.MatchName(o.GetName()) && identity.MatchNamespace(o.GetNamespace())
	marked := byLabel.Matches(labels.Set(o.GetLabels())) && byAnnotation.Matches(labels.Set(o.GetAnnotations()))
	return ofKind && named && marked, nil
}
