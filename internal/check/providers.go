package check

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/kube/workload"
)

// provides returns the identity of an object, and those of the objects that a controller makes for it.
func provides(o *manifest.Object) []manifest.ID {
	if o == nil {
		return nil
	}
	ids := []manifest.ID{manifest.IDOf(o)}
	add := func(kind schema.GroupKind, name string) {
		if name != "" {
			ids = append(ids, manifest.ID{GroupKind: kind, Namespace: o.GetNamespace(), Name: name})
		}
	}
	add(manifest.Secret, manifest.MadeSecret(o))
	switch ids[0].GroupKind {
	case ingress:
		if hasAnnotation(o, "cert-manager.io/", "kubernetes.io/tls-acme") {
			for _, tls := range manifest.Maps(o.Object, "spec", "tls") {
				add(manifest.Secret, manifest.String(tls, "secretName"))
			}
		}
	case manifest.Service:
		add(manifest.Secret, o.GetAnnotations()["service.beta.openshift.io/serving-cert-secret-name"])
	}
	return ids
}

func hasAnnotation(o *manifest.Object, prefixes ...string) bool {
	return holdsKey(manifest.Map(o.Object, "metadata", "annotations"), prefixes)
}

// parts returns the keys, ports or listeners of what an object provides under an identity, if they are known.
func parts(o *manifest.Object, id manifest.ID) (names []string, known bool) {
	if !slices.Contains(provides(o), id) {
		return nil, false
	}
	switch manifest.KindOf(o) {
	case externalSecret:
		if id.GroupKind == manifest.Secret {
			names, known = externalSecretKeys(o)
		}
	case gateway:
		for _, listener := range slices.Concat(values[any](o.Object, "spec.listeners.name"), values[any](o.Object, "spec.listeners.port")) {
			names = append(names, fmt.Sprint(listener))
		}
		known = len(names) > 0
	case manifest.ConfigMap, manifest.Secret:
		names = slices.Sorted(maps.Keys(data(o)))
		// One with no data is there for a controller to fill.
		known = len(names) > 0 && o.Object["type"] != "kubernetes.io/service-account-token"
	case manifest.Service:
		for _, port := range slices.Concat(values[any](o.Object, "spec.ports.name"), values[any](o.Object, "spec.ports.port")) {
			names = append(names, fmt.Sprint(port))
		}
		known = id.GroupKind == manifest.Service && manifest.String(o.Object, "spec", "type") != "ExternalName"
	}
	return names, known && !slices.ContainsFunc(names, manifest.HasVariable)
}

// externalSecretKeys returns the keys that External Secrets writes, if the manifest shows all that the Secret will have.
func externalSecretKeys(o *manifest.Object) (keys []string, known bool) {
	spec := manifest.Map(o.Object, "spec")
	target := manifest.Map(spec, "target")
	template := manifest.Map(target, "template")
	keys = slices.Sorted(maps.Keys(manifest.Map(template, "data")))
	if len(keys) == 0 || template["mergePolicy"] == "Merge" {
		if len(manifest.Maps(spec, "dataFrom")) > 0 {
			return nil, false
		}
		keys = append(keys, values[string](spec, "data.secretKey")...)
	}
	interval, err := time.ParseDuration(manifest.String(spec, "refreshInterval"))
	neverRefreshes := err == nil && interval == 0 && spec["refreshPolicy"] != "OnChange"
	isWrittenOnce := neverRefreshes || spec["refreshPolicy"] == "CreatedOnce" || target["immutable"] == true
	ownsAllKeys := slices.Contains([]string{"", "Owner", "Orphan"}, manifest.String(target, "creationPolicy"))
	isComputed := len(manifest.Maps(template, "templateFrom")) > 0 || strings.Contains(strings.Join(keys, " "), "{{")
	return keys, len(keys) > 0 && ownsAllKeys && !isWrittenOnce && !isComputed
}

// data returns the values of a ConfigMap or a Secret by key, a Secret's in base64.
func data(o *manifest.Object) map[string]string {
	all := map[string]string{}
	for _, field := range []string{"data", "binaryData"} {
		for key, value := range manifest.Map(o.Object, field) {
			all[key] = fmt.Sprint(value)
		}
	}
	for key, value := range manifest.Map(o.Object, "stringData") {
		all[key] = base64.StdEncoding.EncodeToString(fmt.Append(nil, value))
	}
	return all
}

// secretSpreaders make Secrets in other namespaces.
var secretSpreaders = kinds(secretStore.Group, "ClusterExternalSecret", "PushSecret", "ClusterPushSecret")

// isBackup reports whether an object is one of VolSync's, which are named after an app or its claim and run no part of it.
func isBackup(o *deployedObject) bool { return o.id.Group == "volsync.backube" }

// isOperated reports whether an object is a custom resource from which an operator may make anything.
func (c *change) isOperated(o *deployedObject) bool {
	if o.head == nil || manifest.BuiltIn(o.id.Group) || manifest.MadeSecret(o.head) != "" || o.id.Group == prometheusGroup {
		return false
	}
	return slices.Contains(secretSpreaders, o.id.GroupKind) || !slices.ContainsFunc(c.references, func(r Reference) bool {
		return slices.Contains(r.From, o.id.GroupKind) || r.To.Group == o.id.Group
	})
}

// mayBeMade reports whether something may give the cluster an object that no manifest holds. Where the object was in
// the base, only what the change adds or edits can have taken its place.
func (c *change) mayBeMade(id manifest.ID, wasThere bool) bool {
	return slices.ContainsFunc(c.objects, func(o *deployedObject) bool {
		switch {
		case o.head == nil:
			return false
		case isCopiedTo(o.head, id):
			return true
		case wasThere && !o.edited():
			return false
		case o.id.GroupKind == id.GroupKind && manifest.HasVariable(o.id.String()):
			return true
		case !c.isOperated(o), isBackup(o) && id.GroupKind == manifest.ConfigMap:
			return false
		}
		// An operator names what it makes after its custom resource, or as the spec says.
		namesake := manifest.BuiltIn(id.Group) && o.id.Namespace == id.Namespace && strings.Contains(id.Name, o.id.Name)
		namedBefore := wasThere && holdsName(o.base, id.Name)
		return namesake && (o.base == nil || !wasThere) || holdsName(o.head, id.Name) && !namedBefore
	}) || id.GroupKind == manifest.Claim && isTemplated(c, id)
}

// isCopiedTo reports whether Reflector or Replicator may copy an object, or the Secret made from it, from another namespace.
func isCopiedTo(o *manifest.Object, id manifest.ID) bool {
	if o.GetNamespace() == id.Namespace {
		return false
	}
	if manifest.MadeSecret(o) == id.Name {
		return id.GroupKind == manifest.Secret && holdsKey(o.Object["spec"], copiers)
	}
	return o.GetName() == id.Name && manifest.KindOf(o) == id.GroupKind && hasAnnotation(o, copiers...)
}

var copiers = []string{"reflector.v1.k8s.emberstack.com/", "replicator.v1.mittwald.de/", "kubed.appscode.com/"}

func holdsKey(value any, prefixes []string) bool {
	fields, _ := value.(map[string]any)
	for key, inner := range fields {
		if holdsKey(inner, prefixes) || slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) {
			return true
		}
	}
	return false
}

// holdsName reports whether an object has a name as its own, or anywhere in its spec.
func holdsName(o *manifest.Object, name string) bool {
	return o != nil && (o.GetName() == name || manifest.Holds(o.Object["spec"], func(text string) bool { return text == name }))
}

// isTemplated reports whether a StatefulSet makes a claim after the change.
func isTemplated(c *change, claim manifest.ID) bool {
	return slices.ContainsFunc(c.objects, func(o *deployedObject) bool {
		return o.id.Namespace == claim.Namespace && slices.Contains(workload.Claims(o.after), claim.Name)
	})
}
