package check

import (
	"slices"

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
	serviceAccount = schema.GroupKind{Kind: "ServiceAccount"}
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
	{To: serviceAccount, Name: "serviceAccountName", Always: defaultAccount},

	{From: ingresses, Path: "spec.defaultBackend.service", To: manifest.Service, Part: "port.*"},
	{From: ingresses, Path: "spec.rules.http.paths.backend.service", To: manifest.Service, Part: "port.*"},
	{From: routes, Path: "spec.rules.backendRefs", To: manifest.Service, Part: "port"},
	{From: routes, Path: "spec.parentRefs", To: gateway, Part: "sectionName"},
	{From: routes, Path: "spec.parentRefs", To: gateway, Part: "port"},
	{From: openShiftRoutes, Path: "spec.to", To: manifest.Service},
	{From: openShiftRoutes, Path: "spec.alternateBackends", To: manifest.Service},

	{From: scalers, Path: "spec.scaleTargetRef", To: workload.Deployment},
	{From: []schema.GroupKind{verticalAutoscaler}, Path: "spec.targetRef", To: workload.Deployment},

	{From: bindings, Path: "subjects", To: serviceAccount, Always: defaultAccount},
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
