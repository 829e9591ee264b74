package check

import (
	"context"
	"maps"
	"slices"

	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/kube/workload"
	"github.com/org/diffbot/internal/plan"
)

func init() { register(brokenSelectors) }

// brokenSelectors finds Services that the change leaves without pods, or without a port that they name in them.
func brokenSelectors(_ context.Context, c *change) ([]Finding, error) {
	inNamespace := indexPods(c.objects)
	var findings []Finding
	for _, o := range c.objects {
		if o.id.GroupKind != manifest.Service || o.opaque || len(selector(o.head)) == 0 {
			continue
		}
		workloads := inNamespace[o.id.Namespace]
		var message string
		if after := workloads.selected(selector(o.head), plan.Head); len(after) > 0 {
			message = whyNoPort(o, after, workloads.selected(selector(o.base), plan.Base))
		} else {
			message = whyNoPods(c, o, workloads)
		}
		if message != "" {
			findings = append(findings, o.finding(finding.BrokenReference, "", message))
		}
	}
	return findings, nil
}

func whyNoPods(c *change, service *deployedObject, workloads podIndex) string {
	wanted := selector(service.head)
	if before := workloads.selected(wanted, plan.Base); len(before) > 0 {
		switch old := before[0]; {
		case !anySelected(service, before) || workload.Is(old.id.GroupKind) && workload.Replicas(old.before) == 0:
			return ""
		case !old.removed():
			return "Its selector no longer matches the pods of " + label(old.id, service) + ", or any others."
		case c.unknownEdit || mayRunPods(c, service.id.Namespace, true):
			return ""
		default:
			return "It selects the pods of " + label(old.id, service) + ", which this change deletes."
		}
	}
	isNew := service.added() || service.base != nil && !maps.Equal(selector(service.base), wanted)
	if !isNew || !service.selected() || c.unknown || mayRunPods(c, service.id.Namespace, false) {
		return ""
	}
	for _, o := range workloads.all {
		if o.after != nil && nearlyMatches(wanted, podLabels(o.after)) {
			return "Its selector matches no pods, though it nearly matches those of " + label(o.id, service) + "."
		}
	}
	return ""
}

// mayRunPods reports whether an operator may run pods in a namespace, or with justAdded, may begin to.
func mayRunPods(c *change, namespace string, justAdded bool) bool {
	return slices.ContainsFunc(c.objects, func(o *deployedObject) bool {
		return o.id.Namespace == namespace && (o.base == nil || !justAdded) && c.isOperated(o) && podTemplate(o.head) == nil
	})
}

// whyNoPort says which port that a Service names none of its pods will have. A sidecar that a webhook adds may have any.
func whyNoPort(service *deployedObject, after, before []*deployedObject) string {
	if !anySelected(service, after) || slices.ContainsFunc(after, func(o *deployedObject) bool { return o.opaque }) {
		return ""
	}
	has := portNames(after, plan.Head)
	// A port that the Service names as well was not meant, as with https beside http.
	spare := without(has, targetPorts(service.head))
	for _, name := range targetPorts(service.head) {
		isNew := service.selected() && (service.added() || service.base != nil && !slices.Contains(targetPorts(service.base), name))
		near := slices.IndexFunc(spare, func(port string) bool { return manifest.NearMiss(port, name) })
		switch {
		case slices.Contains(has, name) || manifest.HasVariable(name) || slices.ContainsFunc(has, manifest.HasVariable):
		case slices.Contains(portNames(before, plan.Base), name):
			return "It sends to port " + name + ", which the pods of " + label(after[0].id, service) + " no longer have."
		case isNew && near >= 0:
			return "It sends to port " + name + ", but the pods of " + label(after[0].id, service) + " call theirs " + spare[near] + "."
		}
	}
	return ""
}

func targetPorts(service *manifest.Object) []string {
	if service == nil {
		return nil
	}
	return values[string](service.Object, "spec.ports.targetPort")
}

func portNames(workloads []*deployedObject, side plan.Side) []string {
	var names []string
	for _, o := range workloads {
		spec := manifest.Map(podTemplate(o.side(side)), "spec")
		names = slices.Concat(names, values[string](spec, "containers.ports.name"), values[string](spec, "initContainers.ports.name"))
	}
	return names
}

func selector(service *manifest.Object) map[string]string {
	if service == nil || manifest.String(service.Object, "spec", "type") == "ExternalName" {
		return nil
	}
	return stringMap(manifest.Map(service.Object, "spec", "selector"))
}

func stringMap(fields map[string]any) map[string]string {
	texts := make(map[string]string, len(fields))
	for key, value := range fields {
		texts[key], _ = value.(string)
	}
	return texts
}

// nearlyMatches reports whether each label that a selector wants is there, but for a typo.
func nearlyMatches(wanted, labels map[string]string) bool {
	for key, value := range wanted {
		own, found := labels[key]
		if !found || own != value && !manifest.NearMiss(own, value) {
			return false
		}
	}
	return true
}
