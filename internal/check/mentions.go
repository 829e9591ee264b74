package check

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/kube/workload"
	"github.com/org/diffbot/internal/plan"
)

const podSecurityLabel = "pod-security.kubernetes.io/enforce"

// limits are texts in the objects that bound what a namespace uses, and podPolicies in all that decide on a pod.
var (
	limits      = []string{"kind: LimitRange", "kind: ResourceQuota"}
	podPolicies = append([]string{podSecurityLabel, "kind: ValidatingAdmissionPolicy"}, limits...)
)

// unselective are labels that change with each release, and that no Service selects by.
var unselective = []string{"app.kubernetes.io/managed-by", "app.kubernetes.io/version", "chart", "helm.sh/chart", "heritage"}

// Mentions returns texts for a cluster's affected targets. Any other target whose files hold one may suffer from
// the change, or may hold what it needs, and should be added to the cluster before [Run].
func Mentions(cluster *plan.Cluster, more ...Reference) []string {
	c := newChange(cluster, nil, more)
	var all []string
	for _, o := range c.objects {
		if o.selected() && o.edited() && !o.opaque && o.hasKnownBase() {
			all = append(all, slices.Concat(
				referrerTexts(c, o), providerTexts(c, o), selectorTexts(o), ownerTexts(c, o), policyTexts(o),
				routeTexts(o), claimTexts(o), rolloutTexts(o), drainTexts(o), monitorTexts(o), ruleTexts(c, o),
			)...)
		}
	}
	return shortest(all)
}

// referrerTexts finds what names an object that goes, or whose keys or ports change.
func referrerTexts(c *change, o *deployedObject) []string {
	var found []string
	for _, id := range provides(o.before) {
		if c.isNamed(id.GroupKind) && !slices.Contains(provides(o.after), id) {
			found = append(found, id.Name)
		}
	}
	if o.before == nil || o.after == nil {
		return found
	}
	if len(changedKeys(o)) > 0 {
		return append(found, o.id.Name, reloadAllFlag, reloadAllValue)
	}
	for _, id := range provides(o.before) {
		before, wasKnown := parts(o.before, id)
		after, isKnown := parts(o.after, id)
		if len(without(before, after)) > 0 || isKnown && !wasKnown {
			found = append(found, id.Name)
		}
	}
	return found
}

// isNamed reports whether a kind is one that references or pods name.
func (c *change) isNamed(kind schema.GroupKind) bool {
	if workload.Is(kind) || kind == clusterRole || kind == manifest.PriorityClass || kind == manifest.RuntimeClass {
		return true
	}
	// A reference to a custom resource may name any kind of its group.
	return slices.ContainsFunc(c.references, func(r Reference) bool {
		return r.To == kind || r.To.Group == kind.Group && !manifest.BuiltIn(kind.Group) && !slices.Contains(routes, kind)
	})
}

// providerTexts finds what an object newly names, and what may close a cycle with it.
func providerTexts(c *change, o *deployedObject) []string {
	var found []string
	for _, l := range c.links(o.head) {
		if !c.isNew(o, l) {
			continue
		}
		if l.waits {
			found = append(found, awaited(c, l.to)...)
		}
		if len(c.providers[l.to]) > 0 {
			continue
		}
		if l.shared && len(formerNames(c, o, l.to)) == 0 && nearMiss(c, o, l.to, nil) == "" {
			continue
		}
		found = append(found, l.to.Name)
		found = append(found, makerTexts(c, o, l)...)
		// One half of a name is as it was meant, whatever the typo. A short half would be in every file.
		if half := len(l.to.Name) / 2; half >= 6 && o.base != nil {
			found = append(found, l.to.Name[:half], l.to.Name[half+1:])
		}
	}
	return found
}

// awaited returns the names of the objects at which the known part of a chain of waiting ends.
func awaited(c *change, from manifest.ID) []string {
	var names []string
	queue := []manifest.ID{from}
	for i := 0; i < len(queue); i++ {
		providers := c.providing(queue[i], plan.Head)
		if len(providers) == 0 {
			names = append(names, queue[i].Name)
			continue
		}
		for _, l := range c.links(providers[0].after) {
			if l.waits && !slices.Contains(queue, l.to) {
				queue = append(queue, l.to)
			}
		}
	}
	return names
}

// selectorTexts finds the Services that may select a workload's pods, and the workloads that a Service may select.
func selectorTexts(o *deployedObject) []string {
	if o.id.GroupKind == manifest.Service {
		if o.head == nil || maps.Equal(selector(o.base), selector(o.head)) && len(without(targetPorts(o.head), targetPorts(o.base))) == 0 {
			return nil
		}
		// A workload must have each of the values, so the rarest is enough.
		return []string{longest(selector(o.head))}
	}
	lost := podLabels(o.before)
	losesPort := len(without(portNames([]*deployedObject{o}, plan.Base), portNames([]*deployedObject{o}, plan.Head))) > 0
	kept := podLabels(o.after)
	maps.DeleteFunc(lost, func(key, value string) bool {
		return slices.Contains(unselective, key) || kept[key] == value && !losesPort
	})
	return slices.Collect(maps.Values(lost))
}

func longest(labels map[string]string) string {
	sorted := slices.SortedFunc(maps.Values(labels), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	return cmp.Or(sorted...)
}

// ownerTexts finds a second owner. It passes over version bumps, which are most changes: copies that agree until one
// is bumped mostly come from the same files, and then both owners are affected anyway.
func ownerTexts(c *change, o *deployedObject) []string {
	kind := o.id.GroupKind
	refers := slices.ContainsFunc(c.references, func(r Reference) bool { return slices.Contains(r.From, kind) })
	concerns := refers || c.isNamed(kind) || isPodPolicy(kind) || kind == manifest.CRD
	isBump := o.base != nil && (o.target.Chart != nil || !manifest.BuiltIn(kind.Group) || workload.Is(kind) && !editsPods(o))
	// A removed object that a second owner still deploys is not deleted for good. Those of a chart are its own.
	isRemoved := o.head == nil && o.target.Chart == nil
	mayConflict := o.head != nil && concerns && !isBump
	if o.target.Deployer == nil || !isRemoved && !mayConflict {
		return nil
	}
	return []string{o.id.Name}
}

func isPodPolicy(kind schema.GroupKind) bool {
	return kind == manifest.Namespace || kind == manifest.Quota || kind == manifest.LimitRange
}

// policyTexts finds the workloads under a policy that changes, and the policies over pods that change.
func policyTexts(o *deployedObject) []string {
	switch kind := o.id.GroupKind; {
	case o.head == nil:
		return nil
	case workload.Is(kind) && editsPods(o):
		return podPolicies
	case takesMore(o):
		return limits
	case kind == manifest.Namespace && !maps.Equal(enforcement(o.base), enforcement(o.head)):
		return []string{o.id.Name}
	case kind != manifest.Namespace && isPodPolicy(kind) && (o.base == nil || !manifest.SameSpec(o.base, o.head)):
		return []string{o.id.Namespace}
	}
	return nil
}

// takesMore reports whether an object may need more of a quota: for replicas, storage, node ports or a load balancer.
func takesMore(o *deployedObject) bool {
	switch kind := o.id.GroupKind; {
	case workload.Is(kind):
		return o.base == nil || workload.Replicas(o.head) > workload.Replicas(o.base)
	case kind == manifest.Claim:
		return o.base == nil || !manifest.SameSpec(o.base, o.head)
	case kind == manifest.Service:
		return o.base == nil || manifest.String(o.base.Object, "spec", "type") != manifest.String(o.head.Object, "spec", "type")
	}
	return false
}

func enforcement(namespace *manifest.Object) map[string]string {
	if namespace == nil {
		return nil
	}
	labels := namespace.GetLabels()
	maps.DeleteFunc(labels, func(key, _ string) bool { return !strings.HasPrefix(key, podSecurityLabel) })
	return labels
}

// editsPods reports whether the spec of a workload's pods changes in more than its images.
func editsPods(o *deployedObject) bool {
	withoutImages := func(o *manifest.Object) map[string]any {
		o = o.DeepCopy()
		for _, container := range workload.Containers(o) {
			delete(container, "image")
		}
		return manifest.Map(workload.Template(o), "spec")
	}
	return !reflect.DeepEqual(withoutImages(o.base), withoutImages(o.head))
}

// shortest sorts texts, and drops each one that holds another, since a search for that one finds it too.
func shortest(all []string) []string {
	slices.SortFunc(all, func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
	var kept []string
	for _, text := range slices.Compact(all) {
		// A short text is only found as a whole word.
		covers := func(shorter string) bool { return len(shorter) >= 6 && strings.Contains(text, shorter) }
		if text != "" && !slices.ContainsFunc(kept, covers) {
			kept = append(kept, text)
		}
	}
	slices.Sort(kept)
	return kept
}
