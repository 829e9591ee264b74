package flux

import (
	"slices"
	"testing"
)

func TestAnIgnoreRuleSelectsAsFluxDoes(t *testing.T) {
	web := brief(t, "Deployment web metadata: {labels: {scaled: auto}}").Object
	for target, want := range map[string]bool{
		"":                             true,
		"kind: Deployment|StatefulSet": true,
		"kind: Deploy":                 false,
		"name: 'w.*', group: apps":     true,
		"version: v2":                  false,
		"labelSelector: scaled=auto":   true,
		"annotationSelector: scaled":   false,
	} {
		policy := appOf(t, shopWith("ignore: [{paths: [/spec/replicas], target: {"+target+"}}]")).Sync.Policy(web)
		if slices.Equal(policy.Compare.IgnoreDifferences, []string{"spec.replicas"}) != want {
			t.Errorf("{%s}: got %v", target, policy.Compare.IgnoreDifferences)
		}
	}
}
