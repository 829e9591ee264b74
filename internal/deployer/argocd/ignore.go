package argocd

import (
	"fmt"

	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/internal/kube/manifest"
)

type ignoreSpec struct {
	Group     string   `json:"group"`
	Kind      string   `json:"kind"`
	Name      string   `json:"name"`
	Namespace string   `json:"namespace"`
	Pointers  []string `json:"jsonPointers"`
	JQ        []string `json:"jqPathExpressions"`
	Managers  []string `json:"managedFieldsManagers"`
}

// An ignoreRule selects fields in which Argo CD overlooks differences. Only its group and kind are globs.
type ignoreRule struct {
	Group, Kind, Name, Namespace string
	Fields, Managers             []string
}

// ignoreRules also returns a remark for each expression that it cannot follow.
func ignoreRules(specs []ignoreSpec) (rules []ignoreRule, remarks []string) {
	for _, spec := range specs {
		rule := ignoreRule{Group: spec.Group, Kind: spec.Kind, Name: spec.Name, Namespace: spec.Namespace, Managers: spec.Managers}
		for _, pointer := range spec.Pointers {
			rule.Fields = append(rule.Fields, field.FromPointer(pointer).String())
		}
		for _, expression := range spec.JQ {
			field, err := field.FromJQ(expression)
			if err != nil {
				const remark = "The jq expression %q in ignoreDifferences is not supported, so its fields are shown."
				remarks = append(remarks, fmt.Sprintf(remark, expression))
				continue
			}
			rule.Fields = append(rule.Fields, field.String())
		}
		rules = append(rules, rule)
	}
	return rules, remarks
}

// ignored returns the fields and the managers that some rules name for an object.
func ignored(rules []ignoreRule, id manifest.ID) (fields, managers []string) {
	for _, rule := range rules {
		named := (rule.Name == "" || rule.Name == id.Name) && (rule.Namespace == "" || rule.Namespace == id.Namespace)
		if named && matches(rule.Group, id.Group) && matches(rule.Kind, id.Kind) {
			fields = append(fields, rule.Fields...)
			managers = append(managers, rule.Managers...)
		}
	}
	return fields, managers
}
