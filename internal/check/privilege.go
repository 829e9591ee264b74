package check

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/component-helpers/auth/rbac/validation"

	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/kube/workload"
)

func init() { register(morePrivilege) }

// morePrivilege finds workloads, roles and bindings that gain power over a node or the cluster.
// Its notes quote no value, so objects that gain the same share a sentence.
func morePrivilege(_ context.Context, c *change) ([]Finding, error) {
	var findings []Finding
	for _, o := range c.objects {
		var compare func(before, after *manifest.Object) []finding.Row
		switch kind := o.id.GroupKind; {
		case kind == role || kind == clusterRole:
			compare = roleGains
		case slices.Contains(bindings, kind):
			compare = bindingGains
		case podTemplate(o.head) != nil:
			compare = podGains
		}
		if compare == nil || !isNewlyApplied(o) {
			continue
		}
		for _, row := range gained(c, o, compare) {
			findings = append(findings, o.finding(row, "", ""))
		}
	}
	return findings, nil
}

func podGains(before, after *manifest.Object) []finding.Row {
	old, spec := manifest.Map(podTemplate(before), "spec"), manifest.Map(podTemplate(after), "spec")
	turnsOn := func(key string) bool { return spec[key] == true && old[key] != true }
	var gains []finding.Row
	if gainsPrivilegedContainer(old, spec) {
		gains = append(gains, finding.Privileged)
	}
	if turnsOn("hostNetwork") {
		gains = append(gains, finding.HostNetwork)
	}
	if turnsOn("hostPID") || turnsOn("hostIPC") {
		gains = append(gains, finding.HostProcesses)
	}
	if gainsHostPath(old, spec) {
		gains = append(gains, finding.HostPath)
	}
	return gains
}

// gainsPrivilegedContainer is false where a privileged container is only renamed.
func gainsPrivilegedContainer(old, spec map[string]any) bool {
	had, hadOthers := splitByPrivilege(old)
	has, _ := splitByPrivilege(spec)
	return len(has) > len(had) || slices.ContainsFunc(has, func(name string) bool { return slices.Contains(hadOthers, name) })
}

func splitByPrivilege(spec map[string]any) (privileged, others []string) {
	for _, container := range workload.ContainersIn(spec) {
		isHostProcess := securitySetting(spec, container, "windowsOptions", "hostProcess") == true
		if isHostProcess || manifest.Field(container, "securityContext", "privileged") == true {
			privileged = append(privileged, manifest.String(container, "name"))
		} else {
			others = append(others, manifest.String(container, "name"))
		}
	}
	return privileged, others
}

// securitySetting returns a field of a container's security context, or the pod's if the container leaves it out.
func securitySetting(spec, container map[string]any, keys ...string) any {
	if own := manifest.Field(manifest.Map(container, "securityContext"), keys...); own != nil {
		return own
	}
	return manifest.Field(manifest.Map(spec, "securityContext"), keys...)
}

// gainsHostPath is false for a path inside one that the pods had.
func gainsHostPath(old, spec map[string]any) bool {
	asFolder := func(name string) string { return strings.TrimSuffix(path.Clean(name), "/") + "/" }
	had := values[string](old, "volumes.hostPath.path")
	return slices.ContainsFunc(values[string](spec, "volumes.hostPath.path"), func(name string) bool {
		return !slices.ContainsFunc(had, func(parent string) bool { return strings.HasPrefix(asFolder(name), asFolder(parent)) })
	})
}

func roleGains(before, after *manifest.Object) []finding.Row {
	// Each rule that comes back has one verb, and one resource or URL.
	_, added := validation.Covers(policyRules(before), policyRules(after))
	var gains []finding.Row
	if slices.ContainsFunc(added, hasWildcard) {
		gains = append(gains, finding.Wildcard)
	}
	if slices.ContainsFunc(added, reachesSecrets) {
		gains = append(gains, finding.SecretAccess)
	}
	return gains
}

// policyRules returns none for a role that is not valid, which the server refuses anyway.
func policyRules(o *manifest.Object) []rbacv1.PolicyRule {
	var typed rbacv1.Role
	if runtime.DefaultUnstructuredConverter.FromUnstructured(map[string]any{"rules": o.Object["rules"]}, &typed) != nil {
		return nil
	}
	return typed.Rules
}

func hasWildcard(rule rbacv1.PolicyRule) bool {
	return slices.Contains(slices.Concat(rule.Verbs, rule.APIGroups, rule.Resources, rule.NonResourceURLs), "*")
}

func reachesSecrets(rule rbacv1.PolicyRule) bool {
	isCore := slices.Contains(rule.APIGroups, "") || slices.Contains(rule.APIGroups, rbacv1.APIGroupAll)
	return isCore && (slices.Contains(rule.Resources, "secrets") || slices.Contains(rule.Resources, rbacv1.ResourceAll))
}

func bindingGains(before, after *manifest.Object) []finding.Row {
	if len(without(administrators(after), administrators(before))) == 0 {
		return nil
	}
	return []finding.Row{finding.ClusterAdmin}
}

// administrators returns the subjects that a binding gives cluster-admin, each with the namespace in which that holds.
func administrators(binding *manifest.Object) []string {
	bound := manifest.Map(binding.Object, "roleRef")
	if bound["kind"] != clusterRole.Kind || bound["name"] != "cluster-admin" {
		return nil
	}
	var subjects []string
	for _, subject := range manifest.Maps(binding.Object, "subjects") {
		namespace := cmp.Or(manifest.String(subject, "namespace"), binding.GetNamespace())
		parts := []string{binding.GetNamespace(), manifest.String(subject, "kind"), namespace, manifest.String(subject, "name")}
		subjects = append(subjects, strings.Join(parts, "/"))
	}
	return subjects
}
