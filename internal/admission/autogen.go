package admission

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/kube/manifest"
)

// podControllers are the kinds to which Kyverno extends a rule for pods.
var podControllers = []string{"DaemonSet", "Deployment", "Job", "StatefulSet", "ReplicaSet", "ReplicationController", cronJob}

const cronJob = "CronJob"

// A template is the place where some controllers have their pod.
type template struct {
	kinds []string
	path  string
	// prefix opens the name of a generated rule.
	prefix string
}

func templates(controllers []string) []template {
	var all []template
	if others := slices.DeleteFunc(slices.Clone(controllers), func(kind string) bool { return kind == cronJob }); len(others) > 0 {
		all = append(all, template{others, "spec.template", "autogen-"})
	}
	if slices.Contains(controllers, cronJob) {
		all = append(all, template{[]string{cronJob}, "spec.jobTemplate.spec.template", "autogen-cronjob-"})
	}
	for i, t := range all {
		all[i].kinds = nil
		for _, kind := range t.kinds {
			all[i].kinds = append(all[i].kinds, controllerGroup(kind)+"/v1/"+kind)
		}
	}
	return all
}

func controllerGroup(kind string) string {
	switch kind {
	case "Job", cronJob:
		return "batch"
	case "ReplicationController":
		return ""
	}
	return "apps"
}

// controllersNamed takes kinds or resources.
func controllersNamed(names []string) []string {
	return slices.DeleteFunc(slices.Clone(podControllers), func(kind string) bool {
		return !slices.Contains(names, kind) && !slices.Contains(names, manifest.GuessResource(kind))
	})
}

func isPod(selector string) bool { return selector == "Pod" || strings.HasSuffix(selector, "/Pod") }

func (t template) holds(gvk schema.GroupVersionKind) bool {
	return slices.ContainsFunc(t.kinds, func(selector string) bool { return selectsKind(selector, gvk) })
}

// shift points the expressions in a text at the template, except for the fields that are kept.
func (t template) shift(text, prefix string, kept ...string) string {
	var pairs []string
	for _, object := range []string{prefix + "object.", prefix + "oldObject."} {
		for _, field := range kept {
			pairs = append(pairs, object+field, object+field)
		}
		pairs = append(pairs, object+"spec", object+t.path+".spec", object+"metadata", object+t.path+".metadata")
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// wrap moves a pattern or a patch, which may be nil, to the template.
func (t template) wrap(value any) any {
	if value == nil {
		return nil
	}
	for _, key := range slices.Backward(strings.Split(t.path, ".")) {
		value = map[string]any{key: value}
	}
	return value
}
