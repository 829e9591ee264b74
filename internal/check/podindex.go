package check

import (
	"slices"

	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/kube/workload"
	"github.com/org/diffbot/internal/plan"
)

// A podIndex holds the workloads of one namespace, so that a selector need not look at each.
type podIndex struct {
	all []*deployedObject
	// byLabel holds those whose pods have a label before or after the change.
	byLabel map[podLabel][]*deployedObject
	// unknown holds the keys for which some pod has a variable.
	unknown map[string]bool
}

type podLabel struct{ key, value string }

// indexPods returns an index for each namespace.
func indexPods(objects []*deployedObject) map[string]podIndex {
	indexes := map[string]podIndex{}
	for _, o := range objects {
		if podTemplate(o.before) == nil && podTemplate(o.after) == nil {
			continue
		}
		index, found := indexes[o.id.Namespace]
		if !found {
			index = podIndex{byLabel: map[podLabel][]*deployedObject{}, unknown: map[string]bool{}}
		}
		labels := map[podLabel]bool{}
		for _, side := range []*manifest.Object{o.before, o.after} {
			for key, value := range podLabels(side) {
				labels[podLabel{key, value}] = true
			}
		}
		for l := range labels {
			index.byLabel[l] = append(index.byLabel[l], o)
			index.unknown[l.key] = index.unknown[l.key] || manifest.HasVariable(l.value)
		}
		index.all = append(index.all, o)
		indexes[o.id.Namespace] = index
	}
	return indexes
}

// selected returns the workloads whose pods a selector matches. After the change, an unknown variable may match anything.
func (p podIndex) selected(wanted map[string]string, side plan.Side) []*deployedObject {
	if len(wanted) == 0 {
		return nil
	}
	candidates := p.all
	for key, value := range wanted {
		holders := p.byLabel[podLabel{key, value}]
		if len(holders) < len(candidates) && !p.unknown[key] && !manifest.HasVariable(value) {
			candidates = holders
		}
	}
	return slices.DeleteFunc(slices.Clone(candidates), func(o *deployedObject) bool {
		labels := manifest.Map(podTemplate(o.side(side)), "metadata", "labels")
		for key, value := range wanted {
			own, found := labels[key].(string)
			if !found || own != value && (side == plan.Base || !manifest.HasVariable(own+value)) {
				return true
			}
		}
		return false
	})
}

// podTemplate also finds that of a custom resource which is shaped like a Deployment.
func podTemplate(o *manifest.Object) map[string]any {
	isCustom := o != nil && !manifest.BuiltIn(manifest.KindOf(o).Group)
	if isCustom && manifest.Field(o.Object, "spec", "template", "spec", "containers") != nil {
		return manifest.Map(o.Object, "spec", "template")
	}
	return workload.Template(o)
}

func podLabels(o *manifest.Object) map[string]string {
	return stringMap(manifest.Map(podTemplate(o), "metadata", "labels"))
}
