package check

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
)

var referenceGrant = schema.GroupKind{Group: gateway.Group, Kind: "ReferenceGrant"}

func init() { register(refusedRoutes) }

// refusedRoutes finds the Gateway API routes whose Gateways or backends exist, and do not let them in.
func refusedRoutes(_ context.Context, c *change) ([]Finding, error) {
	var findings []Finding
	for _, o := range c.objects {
		if !slices.Contains(routes, o.id.GroupKind) || !usesLinks(o) {
			continue
		}
		if message := whyDetached(c, o); message != "" {
			findings = append(findings, o.finding(finding.BrokenReference, "", message))
		}
		for _, l := range foreignBackends(o.head) {
			findings = append(findings, ungranted(c, o, l)...)
		}
	}
	return findings, nil
}

// whyDetached says why no listener takes a route any more, or returns "". A spare parent that refuses it does no harm.
func whyDetached(c *change, route *deployedObject) string {
	parents, message := refusal(c, route, route.head, plan.Head)
	if message == "" || !anySelected(route, parents) || !route.hasKnownBase() {
		return ""
	}
	if route.base != nil {
		if _, before := refusal(c, route, route.base, plan.Base); before != "" {
			return ""
		}
	}
	isCaused := route.edited() || slices.ContainsFunc(parents, func(o *deployedObject) bool { return o.edited() && o.base != nil })
	if !isCaused {
		return ""
	}
	return message
}

// refusal returns a route's Gateways and why they all refuse it, or "" if one may not.
func refusal(c *change, route *deployedObject, o *manifest.Object, side plan.Side) (parents []*deployedObject, message string) {
	for _, entry := range manifest.Maps(o.Object, "spec", "parentRefs") {
		id := Reference{To: gateway}.names(entry, o.GetNamespace())
		found := c.providing(id, side)
		if len(found) != 1 || found[0].opaque || id.GroupKind != gateway {
			return nil, ""
		}
		listeners := slices.DeleteFunc(manifest.Maps(found[0].side(side).Object, "spec", "listeners"), func(listener map[string]any) bool {
			return !asksFor(entry["sectionName"], listener["name"]) || !asksFor(entry["port"], listener["port"])
		})
		// A listener that is not there is a row of the table of references.
		if len(listeners) == 0 {
			return nil, ""
		}
		listeners = slices.DeleteFunc(listeners, func(listener map[string]any) bool {
			from := cmp.Or(manifest.String(listener, "allowedRoutes", "namespaces", "from"), "Same")
			return from == "Same" && id.Namespace != o.GetNamespace() && !manifest.HasVariable(o.GetNamespace())
		})
		switch {
		case len(listeners) == 0:
			message = cmp.Or(message, "It attaches to no listener: "+label(id, route)+" allows only routes of its own namespace there. Set its allowedRoutes.")
		case !slices.ContainsFunc(listeners, func(listener map[string]any) bool { return servesHost(listener, o) }):
			message = cmp.Or(message, "It attaches to no listener: "+label(id, route)+" serves none of its hostnames there. Correct them, or add a listener.")
		default:
			return nil, ""
		}
		parents = append(parents, found[0])
	}
	return parents, message
}

// asksFor reports whether a field of a parent reference may select a listener with a value.
func asksFor(wanted, value any) bool {
	return wanted == nil || fmt.Sprint(wanted) == fmt.Sprint(value) || manifest.HasVariable(fmt.Sprint(wanted, value))
}

// servesHost reports whether a listener and a route may have a hostname in common.
func servesHost(listener map[string]any, route *manifest.Object) bool {
	served := manifest.String(listener, "hostname")
	hosts := values[string](route.Object, "spec.hostnames")
	covers := func(pattern, host string) bool {
		suffix, isWildcard := strings.CutPrefix(pattern, "*")
		return pattern == host || isWildcard && strings.HasSuffix(host, suffix)
	}
	return served == "" || len(hosts) == 0 || slices.ContainsFunc(hosts, func(host string) bool {
		return covers(served, host) || covers(host, served) || manifest.HasVariable(served+host)
	})
}

// foreignBackends returns a route's links to the Services of other namespaces.
func foreignBackends(route *manifest.Object) []link {
	if route == nil || manifest.HasVariable(route.GetNamespace()) || isForMesh(route) {
		return nil
	}
	all := Reference{Path: "spec.rules.backendRefs", To: manifest.Service}.appendLinks(nil, route.Object, route.GetNamespace())
	return slices.DeleteFunc(all, func(l link) bool { return l.to.GroupKind != manifest.Service || l.to.Namespace == route.GetNamespace() })
}

// isForMesh reports whether all of a route's parents are Services. The Gateway API asks no ReferenceGrant of those.
func isForMesh(route *manifest.Object) bool {
	parents := manifest.Maps(route.Object, "spec", "parentRefs")
	return len(parents) > 0 && !slices.ContainsFunc(parents, func(parent map[string]any) bool { return parent["kind"] != manifest.Service.Kind })
}

// ungranted returns the finding, if any, for a backend that no ReferenceGrant opens to a route.
func ungranted(c *change, route *deployedObject, l link) []Finding {
	var grants, lost []*deployedObject
	for _, o := range c.objects {
		if o.id.GroupKind != referenceGrant || o.id.Namespace != l.to.Namespace && !manifest.HasVariable(o.id.Namespace) {
			continue
		}
		if o.opaque || mayGrant(o.after, route.id, l.to) {
			return nil
		}
		grants = append(grants, o)
		if mayGrant(o.before, route.id, l.to) {
			lost = append(lost, o)
		}
	}
	isLost := len(lost) > 0 && anySelected(route, lost)
	// Whatever deploys a Service from outside the repository may deploy its grant too.
	isManagedHere := len(grants) > 0 || len(c.providing(l.to, plan.Head)) > 0
	if !isLost && (!c.isNew(route, l) || !isManagedHere) {
		return nil
	}
	message := "It needs " + label(l.to, route) + ", and no ReferenceGrant there lets " + route.id.Kind + "s of " + route.id.Namespace + " use it."
	if slices.ContainsFunc(unknownTargets(c, route), func(t *plan.Target) bool { return mayDeploy(c, t, l.to) }) {
		return []Finding{route.finding(finding.MayBreakReference, "", message)}
	}
	return []Finding{route.finding(finding.BrokenReference, "", message+" Add one that does.")}
}

// mayGrant reports whether a ReferenceGrant, which may be nil, lets one object name another.
func mayGrant(grant *manifest.Object, from, to manifest.ID) bool {
	if grant == nil {
		return false
	}
	lets := slices.ContainsFunc(manifest.Maps(grant.Object, "spec", "from"), func(entry map[string]any) bool {
		return asksFor(entry["group"], from.Group) && asksFor(entry["kind"], from.Kind) && asksFor(entry["namespace"], from.Namespace)
	})
	return lets && slices.ContainsFunc(manifest.Maps(grant.Object, "spec", "to"), func(entry map[string]any) bool {
		return asksFor(entry["kind"], to.Kind) && (entry["name"] == "" || asksFor(entry["name"], to.Name))
	})
}

// routeTexts finds the routes that a Gateway or a ReferenceGrant may now refuse, and what a route's edit must agree with.
func routeTexts(o *deployedObject) []string {
	differs := func(field string) bool {
		return o.head == nil || !reflect.DeepEqual(manifest.Field(o.base.Object, "spec", field), manifest.Field(o.head.Object, "spec", field))
	}
	switch kind := o.id.GroupKind; {
	case kind == gateway && o.base != nil && differs("listeners"):
		return []string{o.id.Name}
	case kind == referenceGrant && o.base != nil && (differs("from") || differs("to")):
		return []string{o.id.Namespace, referenceGrant.Kind}
	case !slices.Contains(routes, kind) || o.head == nil:
		return nil
	}
	var found []string
	if o.base != nil && differs("hostnames") {
		found = values[string](o.head.Object, "spec.parentRefs.name")
	}
	for _, l := range foreignBackends(o.head) {
		if !slices.Contains(foreignBackends(o.base), l) {
			found = append(found, referenceGrant.Kind, l.to.Namespace)
		}
	}
	return found
}
