package check

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/kube/workload"
	"github.com/org/diffbot/internal/plan"
)

func init() { register(brokenHosts) }

// brokenHosts finds objects with a URL or a host name of a Service that the change moves, renames or deletes.
func brokenHosts(_ context.Context, c *change) ([]Finding, error) {
	gone := goneServices(c)
	if len(gone) == 0 {
		return nil, nil
	}
	var findings []Finding
	for _, o := range c.objects {
		// The objects of a built deployer show where its values go.
		if !usesLinks(o) || isBuiltDeployer(c, o) {
			continue
		}
		settings := settingsOf(o)
		for _, service := range gone {
			if !anySelected(o, []*deployedObject{service}) || !namesHost(o, settings, service) {
				continue
			}
			next := successor(c, service)
			// One that has both names most likely tries each.
			if next == nil || next.id.Name == service.id.Name || !namesHost(o, settings, next) {
				findings = append(findings, hostFinding(o, service, next))
			}
		}
	}
	return findings, nil
}

func hostFinding(o, service, next *deployedObject) Finding {
	uses := "It uses the host name of " + label(service.id, o) + ", which this change "
	if next == nil {
		// What is left over from a removed app, such as a link on a dashboard, may harm nothing.
		return o.finding(finding.MayLoseTarget, "", uses+"deletes. Remove the address, or keep the Service.")
	}
	verb := "renames"
	if next.id.Namespace != service.id.Namespace {
		verb = "moves"
	}
	return o.finding(finding.BrokenReference, "", fmt.Sprintf("%s%s. Use %s.%s.svc instead.", uses, verb, next.id.Name, next.id.Namespace))
}

// goneServices returns the Services whose names will no longer resolve.
func goneServices(c *change) []*deployedObject {
	if c.unknownEdit {
		return nil
	}
	var gone []*deployedObject
	for _, o := range c.objects {
		if o.id.GroupKind != manifest.Service || o.before == nil || !o.removed() {
			continue
		}
		isListed := slices.ContainsFunc(gone, func(other *deployedObject) bool { return other.id == o.id })
		if !isListed && len(c.providing(o.id, plan.Head)) == 0 && !c.mayBeMade(o.id, true) {
			gone = append(gone, o)
		}
	}
	return gone
}

// successor returns the new Service that takes the place of another, or nil.
func successor(c *change, old *deployedObject) *deployedObject {
	var renamed *deployedObject
	for _, o := range c.objects {
		if o.id.GroupKind != manifest.Service || !o.added() || o.after == nil {
			continue
		}
		if o.id.Name == old.id.Name {
			return o
		}
		samePods := len(selector(o.after)) > 0 && maps.Equal(selector(o.after), selector(old.before))
		sameTarget, sameNamespace := o.target == old.target, o.id.Namespace == old.id.Namespace
		sharesName := strings.Contains(o.id.Name, old.id.Name) || strings.Contains(old.id.Name, o.id.Name)
		// Many apps share a namespace and port 80, so those alone do not make one the other's successor.
		isNear := samePods || sameTarget && sameNamespace || sharesName && (sameTarget || sameNamespace)
		samePorts := len(without(servicePorts(old), servicePorts(o))) == 0
		if isNear && samePorts && (renamed == nil || samePods) {
			renamed = o
		}
	}
	return renamed
}

func servicePorts(service *deployedObject) []string {
	var ports []string
	for _, port := range values[any](service.pair.Manifest().Object.Object, "spec.ports.port") {
		ports = append(ports, fmt.Sprint(port))
	}
	return ports
}

// settingsOf returns the texts of an object that may hold an address, with each value after its key.
func settingsOf(o *deployedObject) []string {
	var settings []string
	switch kind := o.id.GroupKind; {
	case workload.Is(kind):
		for _, container := range workload.Containers(o.head) {
			settings = slices.Concat(settings, values[string](container, "command"), values[string](container, "args"))
			for _, variable := range manifest.Maps(container, "env") {
				settings = append(settings, manifest.String(variable, "name")+"="+manifest.String(variable, "value"))
			}
		}
	case kind == manifest.ConfigMap, kind == manifest.Secret:
		for key := range data(o.head) {
			text, _ := manifest.DataValue(o.head, key)
			if strings.Contains(text, "\n") {
				key = ""
			}
			settings = append(settings, key+"="+text)
		}
	case kind == manifest.Service:
		settings = []string{"host=" + manifest.String(o.head.Object, "spec", "externalName")}
	case !manifest.BuiltIn(kind.Group) && kind != prometheusRule:
		settings = keyedStrings("", o.head.Object["spec"])
	}
	return settings
}

func keyedStrings(key string, value any) []string {
	var all []string
	switch value := value.(type) {
	case string:
		all = []string{key + "=" + value}
	case []any:
		for _, item := range value {
			all = append(all, keyedStrings(key, item)...)
		}
	case map[string]any:
		for name, item := range value {
			all = append(all, keyedStrings(name, item)...)
		}
	}
	return all
}

var (
	// hostAndPort takes in the characters that would make a name a part of a longer one, or of a template.
	hostAndPort = regexp.MustCompile(`([\w.${}-]+)(?::(\d+))?`)
	urlStart    = regexp.MustCompile(`://(?:[^\s/@]*@)?$`)
	hostKey     = regexp.MustCompile(`(?i)host(?:_?name)?["']?\s*[:=]\s*["']?$`)
	// notAnAddress matches comments, and the settings that list names without connecting to them.
	notAnAddress = regexp.MustCompile(`(?i)^=?\s*(?:#|//|;)|\s#|no_?proxy|allowed|trusted|origin|dns_?names|common_?name|alt_?names?|` +
		`server_?name|issuer|audience|description|\bhostnames\b`)
)

// namesHost reports whether some settings of an object hold a name that resolves to a Service.
func namesHost(o *deployedObject, settings []string, service *deployedObject) bool {
	name := service.id.Name
	// A custom resource may be read in any namespace.
	isLocal := o.id.Namespace == service.id.Namespace && manifest.BuiltIn(o.id.Group) && o.id.GroupKind != manifest.Service
	for _, text := range settings {
		if !strings.Contains(text, name) {
			continue
		}
		// In nginx, a short name may be that of an upstream block.
		mayBeShort := isLocal && !strings.Contains(text, "upstream "+name)
		for line := range strings.Lines(text) {
			if strings.Contains(line, name) && lineNamesHost(line, service, mayBeShort) {
				return true
			}
		}
	}
	return false
}

func lineNamesHost(line string, service *deployedObject, mayBeShort bool) bool {
	// What says how a name is used stands just before it, and a line of JSON may be very long.
	const reach = 200
	qualified := service.id.Name + "." + service.id.Namespace
	for _, at := range hostAndPort.FindAllStringSubmatchIndex(line, -1) {
		host := strings.TrimRight(line[at[2]:at[3]], ".}")
		isFull := isFullName(host, qualified)
		if !isFull && host != qualified && (host != service.id.Name || !mayBeShort) {
			continue
		}
		before := line[max(0, at[0]-reach):at[0]]
		hasPort := at[4] >= 0 && slices.Contains(servicePorts(service), line[at[4]:at[5]])
		// In postgres://db:password@host, the first name is the user's.
		isUser := userInfoEnd.MatchString(line[at[3]:])
		isAddress := isFull || hasPort || urlStart.MatchString(before) || hostKey.MatchString(before)
		if isAddress && !isUser && !notAnAddress.MatchString(before) {
			return true
		}
	}
	return false
}

var userInfoEnd = regexp.MustCompile(`^(?::[^\s/@,]*)?@`)

// isFullName also knows the names of a headless Service's pods. Another domain may be that of another cluster.
func isFullName(host, qualified string) bool {
	_, domain, found := strings.Cut("."+host, "."+qualified+".svc")
	return found && (domain == "" || domain == ".cluster.local" || strings.HasPrefix(domain, ".${"))
}
