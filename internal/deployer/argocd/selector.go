package argocd

import (
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// selects is a label selector's match, for keys and values that need not be valid labels, such as URLs.
func selects(selector metav1.LabelSelector, pairs map[string]string) bool {
	for key, want := range selector.MatchLabels {
		if value, found := pairs[key]; !found || value != want {
			return false
		}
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
	keys := slices.Collect(maps.Keys(selector.MatchLabels))
	for _, expression := range selector.MatchExpressions {
		keys = append(keys, expression.Key)
	}
	return !slices.ContainsFunc(keys, func(key string) bool {
		_, found := pairs[key]
		return !found
	})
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
