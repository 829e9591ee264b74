package check

import (
	"maps"
	"slices"
	"strings"

	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/kube/workload"
	"github.com/org/diffbot/internal/plan"
)

// madeByPlatform are names that Kubernetes, a distribution or an add-on gives to what it makes by itself.
var madeByPlatform = []string{
	"kube-root-ca.crt", "openshift-service-ca.crt", "istio-ca-root-cert", "linkerd-identity-trust-roots",
	"kubernetes", "alertmanager-operated", "prometheus-operated", "thanos-ruler-operated",
	"rook-ceph-mon-endpoints", "rook-ceph-csi-config",
}

// unresolved returns the finding, if any, for a new link to an object that no manifest holds.
func unresolved(c *change, from *deployedObject, l link) []Finding {
	if len(c.providers[l.to]) > 0 || !c.isNew(from, l) {
		return nil
	}
	former := formerNames(c, from, l.to)
	isUnknown := func(id manifest.ID) bool { return len(c.providing(id, plan.Base)) == 0 }
	resolved := len(former) > 0 && !slices.ContainsFunc(former, isUnknown)
	// A name from outside the repository is likely to give way to another from there.
	isNewConfig := len(former) == 0 && needsConfigMap(from, l)
	if !resolved && !isNewConfig || mayComeFromElsewhere(c, from, l.to) {
		return nil
	}
	switch {
	case !resolved:
		return []Finding{from.finding(finding.MissingConfig, label(l.to, from), "")}
	case isProvedMissing(c, from, l.to, former[0]):
		message := "It now needs " + label(l.to, from) + ", which does not exist, in place of " + label(former[0], from) + "."
		return []Finding{from.finding(finding.BrokenReference, "", message)}
	}
	message := "It now needs " + label(l.to, from) + " in place of " + label(former[0], from) + ", and no manifest makes that."
	return []Finding{from.finding(finding.MayBreakReference, "", message)}
}

func needsConfigMap(from *deployedObject, l link) bool {
	return workload.Is(from.id.GroupKind) && l.to.GroupKind == manifest.ConfigMap
}

// formerNames returns what an object named in the base where it now names another.
func formerNames(c *change, from *deployedObject, now manifest.ID) []manifest.ID {
	if from.base != nil {
		return replacedBy(c, from.base, from.head, now)
	}
	// The object may be renamed too. It may as well be another app, so the two names must have a part in common.
	var former []manifest.ID
	for _, old := range c.objects {
		isAlike := old.id.GroupKind == from.id.GroupKind && old.id.Namespace == from.id.Namespace
		if !isAlike || old.target != from.target || old.base == nil || old.head != nil {
			continue
		}
		for _, id := range replacedBy(c, old.base, from.head, now) {
			if strings.Contains(id.Name, now.Name) || strings.Contains(now.Name, id.Name) {
				former = append(former, id)
			}
		}
	}
	return former
}

// replacedBy returns the names that leave a field of an object while another name enters it.
func replacedBy(c *change, base, head *manifest.Object, now manifest.ID) []manifest.ID {
	baseFields := maps.Collect(c.referencesOf(base))
	var former []manifest.ID
	for r, fields := range c.referencesOf(head) {
		before := r.appendLinks(nil, baseFields[r], base.GetNamespace())
		after := r.appendLinks(nil, fields, head.GetNamespace())
		if !slices.ContainsFunc(after, func(l link) bool { return l.to == now }) {
			continue
		}
		// A variable that reads another key of another object is not the same one.
		needsKeys := r.Part == "key" && len(r.From) == 0
		for _, old := range before {
			moved := old
			moved.to = now
			isReplaced := !slices.Contains(after, old) && slices.Contains(after, moved)
			if isReplaced && (old.part != "" || !needsKeys) && isSameSort(old.to, now) {
				former = append(former, old.to)
			}
		}
	}
	return former
}

// isSameSort reports whether two objects are of one kind, or of its two scopes, as an Issuer and a ClusterIssuer are.
func isSameSort(a, b manifest.ID) bool {
	return a.Group == b.Group && strings.TrimPrefix(a.Kind, "Cluster") == strings.TrimPrefix(b.Kind, "Cluster")
}

// mayComeFromElsewhere reports whether there is a sign that the cluster has an object which no manifest holds.
func mayComeFromElsewhere(c *change, from *deployedObject, id manifest.ID) bool {
	isPlatforms := slices.Contains(madeByPlatform, id.Name) || strings.HasPrefix(id.Name, "system:")
	// A cluster-wide object may name one in each of many namespaces.
	hasNoPlace := id.Namespace == "" && !isClusterWide(id.GroupKind)
	isAction := slices.Contains(c.links(from.head), link{to: id, part: "use-annotation"})
	if isPlatforms || hasNoPlace || isAction || c.mayBeMade(id, false) || mayBeUnbuilt(c, from, id) {
		return true
	}
	return slices.ContainsFunc(c.objects, func(o *deployedObject) bool {
		wasInUse := slices.ContainsFunc(c.links(o.base), func(l link) bool { return l.to == id })
		return wasInUse || o != from && o.id.Namespace == id.Namespace && passesName(o.head, id.Name)
	})
}

// passesName reports whether a workload gives a name to its program, which may then make or use the object.
func passesName(o *manifest.Object, name string) bool {
	return slices.ContainsFunc(workload.Containers(o), func(container map[string]any) bool {
		texts := slices.Concat(values[string](container, "command"), values[string](container, "args"), values[string](container, "env.value"))
		return slices.ContainsFunc(texts, func(text string) bool { return slices.Contains(strings.FieldsFunc(text, endsName), name) })
	})
}

// endsName takes a slash for a part of a name, so that a folder of a path is none.
func endsName(r rune) bool { return strings.ContainsRune(" \t\n\"'=,;", r) }

// isProvedMissing reports whether the repository is what makes such objects, and all of it that could was seen.
func isProvedMissing(c *change, from *deployedObject, id, former manifest.ID) bool {
	if slices.ContainsFunc(unknownTargets(c, from), func(t *plan.Target) bool { return mayDeploy(c, t, id) }) {
		return false
	}
	if !manifest.BuiltIn(id.Group) {
		return true
	}
	// One that leaves the repository may be made by hand from now on.
	leavesRepository := len(c.providing(former, plan.Head)) == 0
	isOftenPlatforms := slices.Contains(bindings, from.id.GroupKind) || id.Namespace == "kube-system" || id.Namespace != former.Namespace
	mayBeOperators := slices.ContainsFunc(c.objects, func(o *deployedObject) bool {
		return o.id.Namespace == id.Namespace && c.isOperated(o) && !isBackup(o)
	})
	return !leavesRepository && !isOftenPlatforms && !mayBeOperators
}

// makerTexts finds what [unresolved] must see: the object that was named before, and a chart or an operator
// that makes the new one without spelling out its name.
func makerTexts(c *change, from *deployedObject, l link) []string {
	former := formerNames(c, from, l.to)
	if len(former) == 0 && !needsConfigMap(from, l) {
		return nil
	}
	var found []string
	for _, id := range former {
		if len(c.providers[id]) == 0 {
			found = append(found, id.Name)
		}
	}
	if len(former) > 0 && manifest.BuiltIn(l.to.Group) {
		found = append(found, l.to.Namespace)
	}
	for i, r := range l.to.Name {
		if r == '-' && !l.waits {
			found = append(found, l.to.Name[:i])
		}
	}
	return found
}
