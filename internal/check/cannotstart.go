package check

import (
	"context"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/third_party/forked/golang/expansion"

	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/kube/workload"
)

func init() { register(cannotStart) }

// cannotStart finds containers that the server accepts and the kubelet refuses. It reads the manifests, since the
// server's objects hold made-up values for unknown variables.
func cannotStart(_ context.Context, c *change) ([]Finding, error) {
	newRefusals := func(before, after *manifest.Object) []string {
		return without(kubeletRefusals(after), kubeletRefusals(before))
	}
	var findings []Finding
	for _, o := range c.objects {
		if !workload.Is(o.id.GroupKind) || !isNewlyApplied(o) {
			continue
		}
		for _, cause := range gained(c, o, newRefusals) {
			findings = append(findings, o.finding(finding.CannotStart, "", cause))
		}
	}
	return findings, nil
}

// kubeletRefusals returns a sentence for each reason why a workload's containers will not start.
func kubeletRefusals(o *manifest.Object) []string {
	if workload.Replicas(o) == 0 {
		return nil
	}
	spec := manifest.Map(workload.Template(o), "spec")
	var causes []string
	for _, container := range workload.ContainersIn(spec) {
		name := manifest.String(container, "name")
		if isForbiddenRoot(spec, container) {
			causes = append(causes, "Container "+name+" runs as user 0 under runAsNonRoot, which the kubelet refuses. "+
				"Give it another runAsUser, or runAsNonRoot: false.")
		}
		if lacksSubPathVariable(container) {
			causes = append(causes, "A subPathExpr of container "+name+" uses a variable that has no value, which the kubelet refuses. "+
				"Set it in the container's env.")
		}
	}
	return causes
}

func isForbiddenRoot(spec, container map[string]any) bool {
	user := securitySetting(spec, container, "runAsUser")
	isRoot := user == int64(0) || user == float64(0)
	// A kubelet on Windows ignores runAsUser.
	onWindows := manifest.String(spec, "nodeSelector", corev1.LabelOSStable) == string(corev1.Windows)
	return isRoot && !onWindows && securitySetting(spec, container, "runAsNonRoot") == true
}

// serviceVariable matches the variables that the kubelet sets for Services.
var serviceVariable = regexp.MustCompile(`_SERVICE_HOST$|_PORT(_|$)`)

func lacksSubPathVariable(container map[string]any) bool {
	env := manifest.Maps(container, "env")
	hasUnknownNames := slices.ContainsFunc(values[string](container, "env.name"), manifest.HasVariable)
	if hasUnknownNames || len(manifest.Maps(container, "envFrom")) > 0 {
		return false
	}
	lacks := false
	for _, expression := range values[string](container, "volumeMounts.subPathExpr") {
		expansion.Expand(expression, func(name string) string {
			isSet := slices.ContainsFunc(env, func(variable map[string]any) bool {
				return variable["name"] == name && (variable["valueFrom"] != nil || manifest.String(variable, "value") != "")
			})
			lacks = lacks || !isSet && !serviceVariable.MatchString(name) && !manifest.HasVariable(name)
			return ""
		})
	}
	return lacks
}
