package check

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/kube/workload"
	"github.com/org/diffbot/internal/plan"
)

func init() { register(brokenReferences) }

// brokenReferences finds objects that name something which the change takes away, or that newly name what is not there.
func brokenReferences(_ context.Context, c *change) ([]Finding, error) {
	var findings []Finding
	for _, o := range c.objects {
		if !usesLinks(o) {
			continue
		}
		links := c.links(o.head)
		for _, l := range links {
			var message string
			if l.part == "" {
				message = whyMissing(c, o, l, links)
			} else {
				message = whyPartMissing(c, o, l, links)
			}
			if message != "" {
				findings = append(findings, brokenFinding(c, o, l, message))
			} else if l.part == "" {
				findings = append(findings, unresolved(c, o, l)...)
			}
		}
	}
	return findings, nil
}

func brokenFinding(c *change, from *deployedObject, l link, message string) Finding {
	if advice := adviceIfHarmless(c, from, l); advice != "" {
		return from.finding(finding.MayLoseTarget, "", message+" "+advice)
	}
	return from.finding(brokenRow(c, from), "", message)
}

// brokenRow is short of proof for a root that nothing deploys, where deployers apply all that the change affects.
func brokenRow(c *change, o *deployedObject) finding.Row {
	if o.selected() || o.target.Deployer != nil {
		return finding.BrokenReference
	}
	hasPlainRoot := slices.ContainsFunc(c.targets, func(t *plan.Target) bool { return !t.Unselected && t.Deployer == nil })
	isEntry := slices.ContainsFunc(c.objects, func(other *deployedObject) bool {
		return other.target == o.target && other.id.Kind != "HelmRelease" && deploys(c, other)
	})
	if hasPlainRoot || isEntry {
		return finding.BrokenReference
	}
	return finding.MayBreakReference
}

// usesLinks reports whether anything will follow an object's references after the change.
func usesLinks(o *deployedObject) bool {
	switch {
	case o.head == nil || o.opaque:
		return false
	case o.id.GroupKind == manifest.Job || o.id.GroupKind == manifest.Pod:
		// One that is left as it is has started already.
		return o.added() || o.action == diff.Recreate
	case workload.Is(o.id.GroupKind):
		return workload.Replicas(o.after) > 0
	}
	return true
}

// whyMissing says why the object that a link names will not exist, or returns "" if it may.
func whyMissing(c *change, from *deployedObject, l link, all []link) string {
	if len(c.providing(l.to, plan.Head)) > 0 {
		return ""
	}
	// What a deployer needs cannot come from the target that is unknown for lack of it.
	isDeployer := !manifest.BuiltIn(from.id.Group) && deploys(c, from)
	if before := c.providing(l.to, plan.Base); len(before) > 0 {
		if !anySelected(from, before) || c.unknownEdit && !isDeployer || c.mayBeMade(l.to, true) {
			return ""
		}
		if maker := before[0]; maker.id != l.to {
			return "It needs " + label(l.to, from) + ", which " + label(maker.id, from) + " no longer makes."
		}
		return "It needs " + label(l.to, from) + ", which this change deletes."
	}
	if !c.isNew(from, l) || c.unknown && !isDeployer {
		return ""
	}
	near := nearMiss(c, from, l.to, all)
	if near == "" || c.mayBeMade(l.to, false) {
		return ""
	}
	return "It needs " + label(l.to, from) + ", which does not exist, though " + near + " does."
}

// deploys reports whether an object is the deployer of one of the cluster's targets.
func deploys(c *change, o *deployedObject) bool {
	return slices.ContainsFunc(c.targets, o.isDeployerOf)
}

// nearMiss returns the name of the object that was most likely meant, or "". One that is named as well was not.
func nearMiss(c *change, from *deployedObject, wanted manifest.ID, all []link) string {
	var names []string
	for id := range c.providers {
		isAlike := id.GroupKind == wanted.GroupKind && id.Namespace == wanted.Namespace && id != from.id
		if !isAlike || !manifest.NearMiss(id.Name, wanted.Name) || belongsToAnother(c, from, wanted, id) {
			continue
		}
		named := slices.ContainsFunc(all, func(l link) bool { return l.to == id })
		if len(c.providing(id, plan.Head)) > 0 && (!named || manifest.Stem(id.Name) == wanted.Name) {
			names = append(names, id.Name)
		}
	}
	slices.Sort(names)
	return cmp.Or(names...)
}

// belongsToAnother reports whether two similar names are each after their own user, as those of lidarr and radarr are.
func belongsToAnother(c *change, from *deployedObject, wanted, similar manifest.ID) bool {
	isOnlyAfter := func(user *deployedObject, own, other manifest.ID) bool {
		return strings.Contains(own.Name, user.id.Name) && !strings.Contains(other.Name, user.id.Name)
	}
	return isOnlyAfter(from, wanted, similar) && slices.ContainsFunc(c.objects, func(o *deployedObject) bool {
		return isOnlyAfter(o, similar, wanted) && slices.ContainsFunc(c.links(o.head), func(l link) bool { return l.to == similar })
	})
}

// whyPartMissing says why an object that exists will lack the key, port or listener that a link names, or returns "" if it may not.
func whyPartMissing(c *change, from *deployedObject, l link, all []link) string {
	providers := c.providing(l.to, plan.Head)
	after, known := partsAfter(providers, l.to)
	if !known || slices.Contains(after, l.part) || !anySelected(from, providers) {
		return ""
	}
	what := partName(l) + " of " + label(l.to, from)
	if hadPart(c, from, l) {
		return "It needs " + what + ", which this change removes."
	}
	if !c.isNew(from, l) {
		return ""
	}
	if l.to.GroupKind == manifest.Service || l.to.GroupKind == gateway {
		return "It needs " + what + ", which does not exist."
	}
	// A controller may add a key, but External Secrets removes those that it did not write.
	for _, key := range after {
		if manifest.NearMiss(key, l.part) && !slices.Contains(all, link{to: l.to, part: key}) {
			return "It needs " + what + ", which does not exist, though " + key + " does."
		}
	}
	if maker := providers[0]; maker.id.GroupKind == externalSecret {
		return "It needs " + what + ", which " + label(maker.id, from) + " does not write."
	}
	return ""
}

func partName(l link) string {
	_, err := strconv.Atoi(l.part)
	switch kind := l.to.GroupKind; {
	case kind == manifest.Service, kind == gateway && err == nil:
		return "port " + l.part
	case kind == gateway:
		return "listener " + l.part
	}
	return "key " + l.part
}

// hadPart reports whether the base had what a link names. For a generated object, that is the one which it replaces.
func hadPart(c *change, from *deployedObject, l link) bool {
	return slices.ContainsFunc(c.providers[l.to], func(o *deployedObject) bool {
		if o.pair.Base == nil {
			return false
		}
		if o.id != l.to {
			// A maker that took all the keys of its store had those that were in use.
			before, known := parts(o.base, l.to)
			tookAll := !known && o.edited() && slices.Contains(provides(o.base), l.to)
			return slices.Contains(before, l.part) || tookAll && !c.isNew(from, l)
		}
		before, _ := parts(o.pair.Base.Object, o.pair.Base.ID())
		return slices.Contains(before, l.part)
	})
}

// partsAfter returns the keys or ports that some objects will provide under an identity, if those of each are known.
func partsAfter(providers []*deployedObject, id manifest.ID) ([]string, bool) {
	var all []string
	for _, o := range providers {
		names, known := parts(o.after, id)
		if !known || o.opaque {
			return nil, false
		}
		all = append(all, names...)
	}
	return all, len(providers) > 0
}

// isNew reports whether the change gives an object a link. A new hash in a generated name makes none.
func (c *change) isNew(from *deployedObject, l link) bool {
	if !from.selected() || !from.edited() || !from.hasKnownBase() {
		return false
	}
	return !slices.ContainsFunc(c.links(from.base), func(old link) bool {
		rehashed := old.to.Name != manifest.Stem(old.to.Name) && l.to.Name != manifest.Stem(l.to.Name) && l.part != ""
		if rehashed && manifest.Stem(old.to.Name) == manifest.Stem(l.to.Name) {
			old.to.Name = l.to.Name
		}
		return old == l
	})
}

// anySelected reports whether the run is about the object that suffers, or about one of the causes.
func anySelected(o *deployedObject, causes []*deployedObject) bool {
	return o.selected() || slices.ContainsFunc(causes, (*deployedObject).selected)
}
