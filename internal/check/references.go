package check

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/kube/workload"
)

// A Reference is one way in which an object names another.
//
// Path leads to an entry, which holds the name. By the conventions of Kubernetes' APIs, the entry may also hold
// a kind, a group, a namespace, "optional: true" and "weight: 0".
type Reference struct {
	// From are the kinds that hold it. Without any, Path starts at the pod spec of each workload.
	From []schema.GroupKind
	// Path is keys with dots between them. It goes through each item of a list.
	Path string
	// To is the kind that it names, unless the entry says otherwise.
	To schema.GroupKind
	// Name is the key of the name in the entry, if that is not "name".
	Name string
	// If is the path of a field without which the object does not follow the reference.
	If string
	// Part is the path in the entry of the keys, ports or listeners that it needs, and DefaultPart the one that it needs without that.
	Part, DefaultPart string
	// Always are names that a cluster has even where no manifest makes them.
	Always []string
	// Waits means that the object does nothing until the other is ready, so a cycle blocks them all.
	Waits bool
	// Shared means that most apps name the same few, so a search for such a name would build most of the cluster.
	Shared bool
}

var (
	account        = schema.GroupKind{Kind: "ServiceAccount"}
	ingress        = schema.GroupKind{Group: "networking.k8s.io", Kind: "Ingress"}
	role           = schema.GroupKind{Group: "rbac.authorization.k8s.io", Kind: "Role"}
	clusterRole    = schema.GroupKind{Group: role.Group, Kind: "ClusterRole"}
	gateway        = schema.GroupKind{Group: "gateway.networking.k8s.io", Kind: "Gateway"}
	secretStore    = schema.GroupKind{Group: "external-secrets.io", Kind: "SecretStore"}
	externalSecret = schema.GroupKind{Group: secretStore.Group, Kind: "ExternalSecret"}
	issuer         = schema.GroupKind{Group: "cert-manager.io", Kind: "Issuer"}
	clusterIssuer  = schema.GroupKind{Group: issuer.Group, Kind: "ClusterIssuer"}

	verticalAutoscaler = schema.GroupKind{Group: "autoscaling.k8s.io", Kind: "VerticalPodAutoscaler"}

	gateways        = []schema.GroupKind{gateway}
	externalSecrets = []schema.GroupKind{externalSecret}
	ingresses       = []schema.GroupKind{ingress}
	bindings        = kinds(role.Group, "RoleBinding", "ClusterRoleBinding")
	routes          = kinds(gateway.Group, "HTTPRoute", "GRPCRoute", "TCPRoute", "TLSRoute", "UDPRoute")
	openShiftRoutes = kinds("route.openshift.io", "Route")
	scalers         = slices.Concat(kinds("autoscaling", "HorizontalPodAutoscaler"), kinds("keda.sh", "ScaledObject"))

	rootCA         = []string{"kube-root-ca.crt"}
	defaultAccount = []string{"default"}
)

// References are those of Kubernetes and its common add-ons.
var References = []Reference{
	{Path: "containers.env.valueFrom.configMapKeyRef", To: manifest.ConfigMap, Part: "key", Always: rootCA},
	{Path: "containers.env.valueFrom.secretKeyRef", To: manifest.Secret, Part: "key"},
	{Path: "containers.envFrom.configMapRef", To: manifest.ConfigMap},
	{Path: "containers.envFrom.secretRef", To: manifest.Secret},
	{Path: "volumes.configMap", To: manifest.ConfigMap, Part: "items.key", Always: rootCA},
	{Path: "volumes.secret", To: manifest.Secret, Name: "secretName", Part: "items.key"},
	{Path: "volumes.projected.sources.configMap", To: manifest.ConfigMap, Part: "items.key", Always: rootCA},
	{Path: "volumes.projected.sources.secret", To: manifest.Secret, Part: "items.key"},
	{Path: "volumes.persistentVolumeClaim", To: manifest.Claim, Name: "claimName"},
	{Path: "imagePullSecrets", To: manifest.Secret},
	{To: account, Name: "serviceAccountName", Always: defaultAccount},

	{From: ingresses, Path: "spec.defaultBackend.service", To: manifest.Service, Part: "port.*"},
	{From: ingresses, Path: "spec.rules.http.paths.backend.service", To: manifest.Service, Part: "port.*"},
	{From: routes, Path: "spec.rules.backendRefs", To: manifest.Service, Part: "port"},
	{From: routes, Path: "spec.parentRefs", To: gateway, Part: "sectionName"},
	{From: routes, Path: "spec.parentRefs", To: gateway, Part: "port"},
	{From: openShiftRoutes, Path: "spec.to", To: manifest.Service},
	{From: openShiftRoutes, Path: "spec.alternateBackends", To: manifest.Service},

	{From: scalers, Path: "spec.scaleTargetRef", To: workload.Deployment},
	{From: []schema.GroupKind{verticalAutoscaler}, Path: "spec.targetRef", To: workload.Deployment},

	{From: bindings, Path: "subjects", To: account, Always: defaultAccount},
	{From: bindings, Path: "roleRef", To: role, Always: []string{"admin", "cluster-admin", "edit", "view"}},

	{From: externalSecrets, Path: "spec.secretStoreRef", To: secretStore, Shared: true},
	{From: externalSecrets, Path: "spec.data.sourceRef.storeRef", To: secretStore, Shared: true},
	{From: externalSecrets, Path: "spec.dataFrom.sourceRef.storeRef", To: secretStore, Shared: true},
	{From: kinds(secretStore.Group, "ClusterExternalSecret"), Path: "spec.externalSecretSpec.secretStoreRef", To: secretStore, Shared: true},
	{From: kinds(secretStore.Group, "PushSecret"), Path: "spec.secretStoreRefs", To: secretStore, Shared: true},

	{From: kinds(issuer.Group, "Certificate"), Path: "spec.issuerRef", To: issuer, Shared: true},
	{From: ingresses, Path: "metadata.annotations", Name: "cert-manager.io/issuer", If: "spec.tls", To: issuer, Shared: true},
	{From: ingresses, Path: "metadata.annotations", Name: "cert-manager.io/cluster-issuer", If: "spec.tls", To: clusterIssuer, Shared: true},
	{From: gateways, Path: "metadata.annotations", Name: "cert-manager.io/issuer", If: "spec.listeners.tls", To: issuer, Shared: true},
	{From: gateways, Path: "metadata.annotations", Name: "cert-manager.io/cluster-issuer", If: "spec.listeners.tls", To: clusterIssuer, Shared: true},
}

func kinds(group string, names ...string) []schema.GroupKind {
	var all []schema.GroupKind
	for _, name := range names {
		all = append(all, schema.GroupKind{Group: group, Kind: name})
	}
	return all
}

// A link is one use of a [Reference].
type link struct {
	to manifest.ID
	// part is a key, a port or a listener, or empty for the object as such.
	part          string
	waits, shared bool
}

// links returns what an object needs, without what is optional or comes from an unknown variable.
func (c *change) links(o *manifest.Object) []link {
	if o == nil {
		return nil
	}
	var links []link
	for reference, fields := range c.referencesOf(o) {
		links = reference.appendLinks(links, fields, o.GetNamespace())
	}
	return links
}

// referencesOf yields the rows that hold for an object, each with the fields at which its path starts.
func (c *change) referencesOf(o *manifest.Object) iter.Seq2[*Reference, map[string]any] {
	kind := manifest.KindOf(o)
	pod := podSpec(o)
	return func(yield func(*Reference, map[string]any) bool) {
		for i := range c.references {
			r := &c.references[i]
			fields := o.Object
			holds := slices.Contains(r.From, kind)
			if len(r.From) == 0 {
				fields = pod
				holds = pod != nil
			}
			isFollowed := holds && (r.If == "" || len(values[any](fields, r.If)) > 0)
			if isFollowed && !yield(r, fields) {
				return
			}
		}
	}
}

func (r Reference) appendLinks(links []link, fields map[string]any, namespace string) []link {
	for _, entry := range values[map[string]any](fields, r.Path) {
		id := r.names(entry, namespace)
		unused := entry["optional"] == true || entry["weight"] == int64(0)
		if unused || id.Name == "" || manifest.HasVariable(id.String()) || slices.Contains(r.Always, id.Name) {
			continue
		}
		parts := []string{"", r.DefaultPart}
		if r.Part != "" && len(values[any](entry, r.Part)) > 0 {
			parts = parts[:1]
			for _, part := range values[any](entry, r.Part) {
				parts = append(parts, fmt.Sprint(part))
			}
		}
		for _, part := range parts {
			next := link{to: id, part: part, waits: r.Waits, shared: r.Shared}
			if !manifest.HasVariable(part) && !slices.Contains(links, next) {
				links = append(links, next)
			}
		}
	}
	return links
}

// names returns the identity in an entry of an object that is in a namespace.
func (r Reference) names(entry map[string]any, namespace string) manifest.ID {
	id := manifest.ID{
		GroupKind: schema.GroupKind{Group: r.To.Group, Kind: cmp.Or(manifest.String(entry, "kind"), r.To.Kind)},
		Namespace: cmp.Or(manifest.String(entry, "namespace"), namespace),
		Name:      manifest.String(entry, cmp.Or(r.Name, "name")),
	}
	if version := manifest.String(entry, "apiVersion"); version != "" {
		id.Group = schema.FromAPIVersionAndKind(version, id.Kind).Group
	}
	id.Group = cmp.Or(manifest.String(entry, "group"), manifest.String(entry, "apiGroup"), id.Group)
	// An annotation has its kind and group beside it, as in cert-manager.io/issuer-kind.
	id.Kind = cmp.Or(manifest.String(entry, r.Name+"-kind"), id.Kind)
	id.Group = cmp.Or(manifest.String(entry, r.Name+"-group"), id.Group)
	if isClusterWide(id.GroupKind) {
		id.Namespace = ""
	}
	return id
}

func isClusterWide(kind schema.GroupKind) bool {
	return manifest.ClusterScoped(kind) || manifest.SeemsClusterScoped(kind)
}

// podSpec returns a workload's pod spec with its init containers among the others, and without the volumes
// that the kubelet never sets up: those that no container uses, and those that a claim template replaces.
func podSpec(o *manifest.Object) map[string]any {
	spec := manifest.Map(workload.Template(o), "spec")
	if spec == nil {
		return nil
	}
	var containers, used, volumes []any
	for _, container := range workload.Containers(o) {
		containers = append(containers, container)
		used = slices.Concat(used, values[any](container, "volumeMounts.name"), values[any](container, "volumeDevices.name"))
	}
	replaced := values[any](o.Object, "spec.volumeClaimTemplates.metadata.name")
	for _, volume := range manifest.Maps(spec, "volumes") {
		name := any(manifest.String(volume, "name"))
		if slices.Contains(used, name) && !slices.Contains(replaced, name) {
			volumes = append(volumes, volume)
		}
	}
	return map[string]any{
		"containers":         containers,
		"volumes":            volumes,
		"imagePullSecrets":   spec["imagePullSecrets"],
		"serviceAccountName": cmp.Or(manifest.String(spec, "serviceAccountName"), manifest.String(spec, "serviceAccount")),
	}
}

// values returns the values of a type that a path leads to. The key * stands for each value of a map.
func values[T any](value any, path string) []T {
	key, rest, _ := strings.Cut(path, ".")
	fields, isMap := value.(map[string]any)
	items, isList := value.([]any)
	var found []T
	switch {
	case isList:
		for _, item := range items {
			found = append(found, values[T](item, path)...)
		}
	case path == "":
		if typed, isWanted := value.(T); isWanted {
			found = []T{typed}
		}
	case isMap && key == "*":
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			found = append(found, values[T](fields[name], rest)...)
		}
	case isMap:
		found = values[T](fields[key], rest)
	}
	return found
}
