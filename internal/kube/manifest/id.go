// Package manifest holds what every stage needs to know about a Kubernetes object:
// its identity, which kinds are built in, and how to read manifests.
package manifest

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// An Object is a manifest or a stored object.
type Object = unstructured.Unstructured

// An ID identifies an object. The API version is no part of it.
type ID struct {
	schema.GroupKind
	Namespace, Name string
}

// IDOf returns the identity of an object. One that the server is to name goes by its generateName.
func IDOf(o *Object) ID {
	return ID{KindOf(o), o.GetNamespace(), cmp.Or(o.GetName(), o.GetGenerateName())}
}

// KindOf returns the group and kind of an object.
func KindOf(o *Object) schema.GroupKind {
	return o.GroupVersionKind().GroupKind()
}

func (id ID) String() string {
	return id.Kind + " " + strings.TrimPrefix(id.Namespace+"/"+id.Name, "/")
}

// Compare orders identities by kind, namespace and name.
func (id ID) Compare(other ID) int {
	return cmp.Or(
		cmp.Compare(id.Kind, other.Kind),
		cmp.Compare(id.Group, other.Group),
		cmp.Compare(id.Namespace, other.Namespace),
		cmp.Compare(id.Name, other.Name),
	)
}

// Unaddressable says why no request can be made for an object, or returns "".
func Unaddressable(manifest *Object) string {
	if faults := content.IsPathSegmentName(manifest.GetName()); len(faults) > 0 {
		return "metadata.name: " + faults[0]
	}
	if faults := content.IsPathSegmentName(manifest.GetNamespace()); len(faults) > 0 {
		return "metadata.namespace: " + faults[0]
	}
	return ""
}

// Kinds that some rule singles out.
var (
	Claim         = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	ConfigMap     = schema.GroupKind{Kind: "ConfigMap"}
	CRD           = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	Job           = schema.GroupKind{Group: "batch", Kind: "Job"}
	LimitRange    = schema.GroupKind{Kind: "LimitRange"}
	Namespace     = schema.GroupKind{Kind: "Namespace"}
	Pod           = schema.GroupKind{Kind: "Pod"}
	PriorityClass = schema.GroupKind{Group: "scheduling.k8s.io", Kind: "PriorityClass"}
	Quota         = schema.GroupKind{Kind: "ResourceQuota"}
	RuntimeClass  = schema.GroupKind{Group: "node.k8s.io", Kind: "RuntimeClass"}
	Secret        = schema.GroupKind{Kind: "Secret"}
	Service       = schema.GroupKind{Kind: "Service"}
	StorageClass  = schema.GroupKind{Group: "storage.k8s.io", Kind: "StorageClass"}
	Volume        = schema.GroupKind{Kind: "PersistentVolume"}
)

var builtInGroups = []string{
	"admissionregistration", "apiextensions", "apiregistration", "authentication", "authorization",
	"certificates", "coordination", "discovery", "events", "flowcontrol.apiserver", "internal.apiserver",
	"networking", "node", "rbac.authorization", "resource", "scheduling", "storage",
}

// BuiltIn reports whether an API group belongs to Kubernetes itself. The group of a CRD always has a dot.
func BuiltIn(group string) bool {
	name, official := strings.CutSuffix(group, ".k8s.io")
	return !strings.Contains(group, ".") || official && slices.Contains(builtInGroups, name)
}

// toolGroups are the API groups of files that configure a program, and that no cluster serves.
var toolGroups = []string{
	"audit.k8s.io", "backstage.io", "chainsaw.kyverno.io", "cli.kyverno.io", "config.k8s.io", "ctlptl.dev", "eksctl.io", "k3d.io",
	"kind.x-k8s.io", "kubeadm.k8s.io", "kuttl.dev", "skaffold",
}

// ConfiguresTool reports whether a kind only looks like that of a cluster's object, as Backstage's Component does.
func ConfiguresTool(kind schema.GroupKind) bool {
	return slices.ContainsFunc(toolGroups, func(group string) bool { return strings.HasSuffix("."+kind.Group, "."+group) })
}

// Defined returns the kind that a CRD defines.
func Defined(crd *Object) schema.GroupKind {
	return schema.GroupKind{Group: String(crd.Object, "spec", "group"), Kind: String(crd.Object, "spec", "names", "kind")}
}

// ServedVersions returns the versions that a CRD serves.
func ServedVersions(crd *Object) []string {
	var names []string
	for _, version := range Maps(crd.Object, "spec", "versions") {
		if version["served"] == true {
			names = append(names, String(version, "name"))
		}
	}
	return names
}

var clusterScoped = []string{
	"APIService", "CSIDriver", "CSINode", "CertificateSigningRequest", "ClusterRole", "ClusterRoleBinding",
	"ClusterTrustBundle", "CustomResourceDefinition", "DeviceClass", "FlowSchema", "IPAddress", "IngressClass",
	"MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding", "MutatingWebhookConfiguration", "Namespace", "Node",
	"PersistentVolume", "PodSecurityPolicy", "PriorityClass", "PriorityLevelConfiguration", "ResourceSlice",
	"RuntimeClass", "ServiceCIDR", "StorageClass", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding",
	"ValidatingWebhookConfiguration", "VolumeAttachment", "VolumeAttributesClass",
}

// ClusterScoped reports whether a built-in kind has no namespace, for when no server can say.
func ClusterScoped(kind schema.GroupKind) bool {
	return BuiltIn(kind.Group) && slices.Contains(clusterScoped, kind.Kind)
}

// SeemsClusterScoped goes by the name of a kind whose CRD is unknown. That its objects have a
// namespace proves little, as kustomize stamps one on any kind that it does not know.
func SeemsClusterScoped(kind schema.GroupKind) bool {
	return strings.HasPrefix(kind.Kind, "Cluster") && kind.Kind != "Cluster"
}

// GuessResource returns the name that a kind's resource has by convention.
func GuessResource(kind string) string {
	name := strings.ToLower(kind)
	switch stem, endsInY := strings.CutSuffix(name, "y"); {
	case name == "endpoints":
		return name
	case endsInY && stem != "" && !strings.ContainsAny(stem[len(stem)-1:], "aeiou"):
		return stem + "ies"
	case strings.HasSuffix(name, "s") || strings.HasSuffix(name, "x") || strings.HasSuffix(name, "ch") || strings.HasSuffix(name, "sh"):
		return name + "es"
	}
	return name + "s"
}

// DefinesNamespaced reports whether the objects of a CRD's kind have a namespace.
func DefinesNamespaced(crd *Object) bool { return String(crd.Object, "spec", "scope") != "Cluster" }

// Serves reports whether an object is a CRD that serves a kind in a version.
func Serves(crd *Object, gvk schema.GroupVersionKind) bool {
	return crd.GroupVersionKind() == CRD.WithVersion("v1") && Defined(crd) == gvk.GroupKind() &&
		slices.Contains(ServedVersions(crd), gvk.Version)
}
