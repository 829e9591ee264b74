package argocd

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
)

// selects is a label selector's match, for keys and values that need not be valid labels, such as URLs.
func selects(selector metav1.LabelSelector, pairs map[string]string) bool {
	if !labels.SelectorFromValidatedSet(selector.MatchLabels).Matches(labels.Set(pairs)) {
		return false
	}
	for _, expression := range selector.MatchExpressions {
		value, holds := pairs[expression.Key]
		if len(expression.Values) > 0 {
			holds = holds && slices.Contains(expression.Values, value)
		}
		wanted := expression.Operator == metav1.LabelSelectorOpIn || expression.Operator == metav1.LabelSelectorOpExists
		if holds != wanted {
			return false
		}
	}
	return true
}

// hasKeysOf reports whether each key that a selector asks about is there, whatever its value.
func hasKeysOf(selector metav1.LabelSelector, pairs map[string]string) bool {
	keys := sets.KeySet(selector.MatchLabels)
	for _, expression := range selector.MatchExpressions {
		keys.Insert(expression.Key)
	}
	return sets.KeySet(pairs).IsSuperset(keys)
}

func checkSelector(selector metav1.LabelSelector) error {
	for _, expression := range selector.MatchExpressions {
		valid := false
		switch expression.Operator {
		case metav1.LabelSelectorOpIn, metav1.LabelSelectorOpNotIn:
			valid = len(expression.Values) > 0
		case metav1.LabelSelectorOpExists, metav1.LabelSelectorOpDoesNotExist:
			valid = len(expression.Values) == 0
		}
		if !valid {
			return fmt.Errorf("the selector for %s needs In or NotIn with values, or Exists or DoesNotExist without", expression.Key)
		}
	}
	return nil
}
