package check

import (
	"context"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plain"
	"github.com/org/diffbot/internal/plan"
)

func init() { register(brokenMonitors) }

// monitorsPods lists the kinds of monitor, and whether each selects pods and not Services.
var monitorsPods = map[schema.GroupKind]bool{
	{Group: prometheusGroup, Kind: "ServiceMonitor"}:                 false,
	{Group: prometheusGroup, Kind: "PodMonitor"}:                     true,
	{Group: "operator.victoriametrics.com", Kind: "VMServiceScrape"}: false,
	{Group: "operator.victoriametrics.com", Kind: "VMPodScrape"}:     true,
}

// A monitor is what one version of a ServiceMonitor or a PodMonitor scrapes.
type monitor struct {
	ofPods   bool
	selector labels.Selector
	// labels are those for which the selector wants one value.
	labels map[string]string
	// namespaces is empty for all.
	namespaces []string
	// ports has the name that each endpoint asks for, or "" if it asks for none.
	ports []string
}

// readMonitor returns nil for another kind, for one that depends on a variable, and for one that
// asks for no value of a label: that is there for whatever may come.
func readMonitor(o *manifest.Object) *monitor {
	if o == nil {
		return nil
	}
	ofPods, isMonitor := monitorsPods[manifest.KindOf(o)]
	if !isMonitor {
		return nil
	}
	spec := manifest.Map(o.Object, "spec")
	var written metav1.LabelSelector
	if runtime.DefaultUnstructuredConverter.FromUnstructured(manifest.Map(spec, "selector"), &written) != nil {
		return nil
	}
	selector, err := metav1.LabelSelectorAsSelector(&written)
	if err != nil || manifest.Holds(spec["namespaceSelector"], manifest.HasVariable) {
		return nil
	}
	m := &monitor{ofPods: ofPods, selector: selector, labels: map[string]string{}}
	requirements, _ := selector.Requirements()
	for _, requirement := range requirements {
		if value, isExact := selector.RequiresExactMatch(requirement.Key()); isExact {
			m.labels[requirement.Key()] = value
		}
	}
	if len(m.labels) == 0 {
		return nil
	}
	if manifest.Field(spec, "namespaceSelector", "any") != true {
		m.namespaces = values[string](spec, "namespaceSelector.matchNames")
		if len(m.namespaces) == 0 {
			m.namespaces = []string{o.GetNamespace()}
		}
	}
	for _, endpoint := range slices.Concat(manifest.Maps(spec, "endpoints"), manifest.Maps(spec, "podMetricsEndpoints")) {
		m.ports = append(m.ports, manifest.String(endpoint, "port"))
	}
	return m
}

// labelsOf returns those of a Service or of a workload's pods, and whether the monitor is for such an object.
func (m *monitor) labelsOf(o *deployedObject, side plan.Side) (map[string]string, bool) {
	object := o.side(side)
	switch {
	case m.ofPods && podTemplate(object) != nil:
		return podLabels(object), true
	case !m.ofPods && object != nil && o.id.GroupKind == manifest.Service:
		return stringMap(manifest.Map(object.Object, "metadata", "labels")), true
	}
	return nil, false
}

func (m *monitor) watches(namespace string) bool {
	isUnknown := manifest.HasVariable(namespace) || slices.ContainsFunc(m.namespaces, manifest.HasVariable)
	return len(m.namespaces) == 0 || slices.Contains(m.namespaces, namespace) || isUnknown
}

// selected returns the objects that it scrapes. After the change, an unknown variable may match anything.
func (m *monitor) selected(c *change, side plan.Side) []*deployedObject {
	if m == nil {
		return nil
	}
	var found []*deployedObject
	for _, o := range c.objects {
		if !m.watches(o.id.Namespace) {
			continue
		}
		own, isCandidate := m.labelsOf(o, side)
		for key, value := range m.labels {
			if side == plan.Head && manifest.HasVariable(own[key]) {
				own[key] = value
			}
		}
		if isCandidate && m.selector.Matches(labels.Set(own)) {
			found = append(found, o)
		}
	}
	return found
}

func (m *monitor) portsOf(objects []*deployedObject, side plan.Side) []string {
	if m.ofPods {
		return portNames(objects, side)
	}
	var names []string
	for _, o := range objects {
		names = append(names, values[string](o.side(side).Object, "spec.ports.name")...)
	}
	return names
}

func (m *monitor) sameTargets(other *monitor) bool {
	return other != nil && m.selector.String() == other.selector.String() && slices.Equal(m.namespaces, other.namespaces)
}

// A monitorChange is a monitor with what it selects, before and after the change. base is nil for a new one.
type monitorChange struct {
	object        *deployedObject
	base, head    *monitor
	before, after []*deployedObject
}

// brokenMonitors finds monitors that the change leaves with nothing to scrape. Prometheus gives no error for those.
func brokenMonitors(_ context.Context, c *change) ([]Finding, error) {
	var findings []Finding
	for _, o := range c.objects {
		head := readMonitor(o.head)
		if head == nil || o.opaque || !o.hasKnownBase() {
			continue
		}
		base := readMonitor(o.base)
		m := monitorChange{object: o, base: base, head: head, before: base.selected(c, plan.Base), after: head.selected(c, plan.Head)}
		if !anySelected(o, slices.Concat(m.before, m.after)) {
			continue
		}
		var row finding.Row
		var message string
		switch {
		case len(m.after) > 0:
			row, message = m.whyNoPort(c)
		case head.sameTargets(base):
			row, message = m.whyTargetsLeave(c)
		case o.selected():
			row, message = m.whyNoTargets(c)
		}
		if message != "" {
			findings = append(findings, o.finding(row, "", message))
		}
	}
	return findings, nil
}

// name is how a message calls a Service, or the pods of a workload.
func (m monitorChange) name(o *deployedObject) string {
	if m.head.ofPods {
		return "the pods of " + label(o.id, m.object)
	}
	return label(o.id, m.object)
}

// mayGetOthers reports whether an operator may make what the monitor selects, or with justAdded, may begin to.
func (m monitorChange) mayGetOthers(c *change, justAdded bool) bool {
	return slices.ContainsFunc(c.objects, func(o *deployedObject) bool {
		_, isMonitor := monitorsPods[o.id.GroupKind]
		mayMake := !isMonitor && c.isOperated(o) && podTemplate(o.head) == nil
		return mayMake && m.head.watches(o.id.Namespace) && (o.base == nil || !justAdded)
	})
}

// whyTargetsLeave is about a selector that stays as it is, and matches nothing now.
func (m monitorChange) whyTargetsLeave(c *change) (finding.Row, string) {
	if len(m.before) == 0 || c.unknownEdit || m.mayGetOthers(c, true) {
		return finding.Row{}, ""
	}
	for _, old := range m.before {
		if !old.removed() && old.edited() {
			return finding.BrokenReference, "Its selector no longer matches " + m.name(old) + ", so nothing is scraped. Give both the same labels."
		}
	}
	old := m.before[0]
	if !old.removed() || len(m.head.namespaces) == 0 {
		return finding.Row{}, ""
	}
	for _, o := range c.objects {
		if o.added() && o.id.GroupKind == old.id.GroupKind && o.id.Name == old.id.Name && !m.head.watches(o.id.Namespace) {
			return finding.BrokenReference, "It scrapes " + m.name(old) + ", which this change moves to the namespace " + o.id.Namespace +
				". Move it too, or set its namespaceSelector."
		}
	}
	// A monitor that is left over from a removed app harms nothing.
	return finding.MayLoseTarget, "It scrapes only " + m.name(old) + ", which this change deletes. Remove it too, or correct its selector."
}

// whyNoTargets is about a new selector that matches nothing, which may be meant for what the repository does not hold.
func (m monitorChange) whyNoTargets(c *change) (finding.Row, string) {
	if c.unknown || m.mayGetOthers(c, false) {
		return finding.Row{}, ""
	}
	var doubt string
	for _, o := range c.objects {
		own, isCandidate := m.head.labelsOf(o, plan.Head)
		isWatched := m.head.watches(o.id.Namespace)
		switch {
		case !isCandidate:
		case isWatched && nearlyMatches(m.head.labels, own) && !labels.SelectorFromSet(m.head.labels).Matches(labels.Set(own)):
			return finding.BrokenReference, "Its selector matches nothing, though it nearly matches " + m.name(o) + ". Correct the label."
		case slices.Contains(m.before, o):
			doubt = "It no longer selects " + m.name(o) + ", or anything else in the repository. Check its selector and namespaceSelector."
		case doubt != "" || m.object.target.Chart != nil:
		case isWatched && !m.head.ofPods && m.head.selector.Matches(labels.Set(selector(o.after))):
			doubt = "Its selector matches the pods behind " + m.name(o) + ", but not the labels of the Service itself. Add them to the Service."
		case !isWatched && m.head.selector.Matches(labels.Set(own)):
			doubt = "Its selector matches only " + m.name(o) + ", in a namespace that it does not watch. Check its namespaceSelector."
		}
	}
	return finding.MayLoseTarget, doubt
}

// whyNoPort is about an endpoint whose port none of the selected objects has.
func (m monitorChange) whyNoPort(c *change) (finding.Row, string) {
	has := m.head.portsOf(m.after, plan.Head)
	isOpaque := slices.ContainsFunc(m.after, func(o *deployedObject) bool { return o.opaque })
	if isOpaque || c.unknownEdit || slices.ContainsFunc(slices.Concat(has, m.head.ports), manifest.HasVariable) {
		return finding.Row{}, ""
	}
	had := m.head.portsOf(m.before, plan.Base)
	var asked []string
	if m.base != nil {
		asked = m.base.ports
	}
	worked := slices.ContainsFunc(asked, func(port string) bool { return slices.Contains(had, port) })
	works := slices.ContainsFunc(m.head.ports, func(port string) bool { return port == "" || slices.Contains(has, port) })
	isNewObject := m.object.selected() && m.object.added()
	for _, port := range m.head.ports {
		if port == "" || slices.Contains(has, port) {
			continue
		}
		isLost := slices.Contains(asked, port) && slices.Contains(had, port)
		isNew := isNewObject || m.object.selected() && m.base != nil && !slices.Contains(asked, port)
		isTypo := slices.ContainsFunc(has, func(name string) bool { return manifest.NearMiss(name, port) && !slices.Contains(m.head.ports, name) })
		// A webhook may add a sidecar with any port, and a chart may list the ports of features that are off.
		isCertain := !m.head.ofPods && (worked || m.object.target.Chart == nil) && !m.mayGetOthers(c, false)
		message := "It scrapes port " + port + ", which will not exist on " + m.name(m.after[0]) + ". " + portAdvice(has)
		switch {
		case isLost && (!works || len(without(has, had)) > 0), isNew && isTypo, isNew && !works && isCertain:
			return finding.BrokenReference, message
		case isLost, isNew && !works && (worked || !m.head.ofPods), isNew && isCertain && m.object.target.Chart == nil:
			return finding.MayLoseTarget, message
		}
	}
	return finding.Row{}, ""
}

func portAdvice(names []string) string {
	if len(names) == 0 {
		return "Give a port that name."
	}
	return "Use one of the names there: " + plain.List(slices.Compact(slices.Sorted(slices.Values(names)))) + "."
}

// monitorTexts finds what an edited monitor may select, and the monitors that may lose a Service.
// Those that may lose a workload's pods are found by [selectorTexts].
func monitorTexts(o *deployedObject) []string {
	if head := readMonitor(o.head); head != nil {
		base := readMonitor(o.base)
		switch {
		case base == nil && o.target.Chart == nil:
			return []string{longest(head.labels)}
		case base == nil, head.sameTargets(base) && slices.Equal(head.ports, base.ports), o.target.Chart != nil:
			// A chart's monitor is for the chart's own objects.
			return nil
		}
		return []string{longest(base.labels), longest(head.labels)}
	}
	if o.id.GroupKind != manifest.Service || o.before == nil {
		return nil
	}
	var kept map[string]string
	if o.after != nil && len(without(values[string](o.before.Object, "spec.ports.name"), values[string](o.after.Object, "spec.ports.name"))) == 0 {
		kept = o.after.GetLabels()
	}
	lost := o.before.GetLabels()
	maps.DeleteFunc(lost, func(key, value string) bool {
		return slices.Contains(unselective, key) || strings.HasSuffix(key, "version") || kept[key] == value
	})
	return slices.Collect(maps.Values(lost))
}
