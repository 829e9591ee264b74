// Package rbac works out the least that an account needs to diff some targets, and prints it as manifests.
package rbac

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/apply"
	"github.com/org/diffbot/internal/cluster"
	"github.com/org/diffbot/internal/manifest"
	"github.com/org/diffbot/internal/predict"
)

const (
	admissionGroup = "admissionregistration.k8s.io"
	rbacGroup      = "rbac.authorization.k8s.io"
)

// needs holds verbs by namespace and resource. The namespace "" is the whole cluster.
type needs struct {
	live  bool
	verbs map[string]map[schema.GroupResource][]string
	// remarks tell the reader what was guessed or left out.
	remarks []string
}

func (n *needs) add(namespace, group, resource string, verbs ...string) {
	if n.verbs[namespace] == nil {
		n.verbs[namespace] = map[schema.GroupResource][]string{}
	}
	key := schema.GroupResource{Group: group, Resource: resource}
	n.verbs[namespace][key] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(n.verbs[namespace][key], verbs))))
}

func (n *needs) remark(text string) {
	if !slices.Contains(n.remarks, text) {
		n.remarks = append(n.remarks, text)
	}
}

func collect(modeName string, jobs []predict.Job) *needs {
	n := &needs{live: modeName == diff.ModeLive, verbs: map[string]map[schema.GroupResource][]string{}}
	// Live mode copies these too, for objects in a new namespace or of a new kind.
	n.add("", "", "namespaces", "get")
	for _, policy := range []string{"validatingadmissionpolicies", "validatingadmissionpolicybindings", "mutatingadmissionpolicies", "mutatingadmissionpolicybindings"} {
		n.add("", admissionGroup, policy, "list")
	}
	for _, job := range jobs {
		objects := slices.Concat(job.Base.Objects, job.Head.Objects)
		kinds := cluster.Kinds{}.With(slices.DeleteFunc(slices.Clone(objects), func(o *manifest.Object) bool { return manifest.KindOf(o) != manifest.CRD })...)
		for _, o := range objects {
			n.addObject(job, o, kinds)
		}
	}
	return n
}

func (n *needs) addObject(job predict.Job, o *manifest.Object, kinds cluster.Kinds) {
	kind := manifest.KindOf(o)
	if crd := job.Head.Schema(o.GroupVersionKind()); crd != nil {
		if _, own := kinds.Lookup(kind); !own {
			kinds = kinds.With(crd)
		}
	}
	served, known := kinds.Lookup(kind)
	if !known {
		served = cluster.Kind{Resource: manifest.GuessResource(kind.Kind), Namespaced: !manifest.ClusterScoped(kind)}
	}
	namespace := cmp.Or(o.GetNamespace(), job.Head.Sync.Namespace, job.Namespace)
	if !known && !manifest.BuiltIn(kind.Group) {
		served.Namespaced = namespace != "" && !manifest.SeemsClusterScoped(kind)
		n.remark("No CRD was found for " + kind.String() + ", so its resource name and scope are guessed.")
	}
	if namespace = cmp.Or(namespace, "default"); !served.Namespaced {
		namespace = ""
	}
	scope := namespace
	if kind == manifest.Namespace {
		scope = o.GetName()
	}
	if len(job.Namespaces) > 0 && !slices.Contains(job.Namespaces, scope) || strings.Contains(namespace, "$") || isNew(job, namespace) {
		return
	}
	n.addSurroundings(kind, namespace)
	if verbs := n.verbsFor(job, o); len(verbs) > 0 {
		n.add(namespace, kind.Group, served.Resource, verbs...)
	}
}

// isNew reports whether the change creates a namespace, in which no Role can be made yet.
func isNew(job predict.Job, namespace string) bool {
	declares := func(o *manifest.Object) bool {
		return manifest.KindOf(o) == manifest.Namespace && o.GetName() == namespace
	}
	uses := func(o *manifest.Object) bool { return declares(o) || o.GetNamespace() == namespace }
	return len(job.Base.Objects) > 0 && slices.ContainsFunc(job.Head.Objects, declares) && !slices.ContainsFunc(job.Base.Objects, uses)
}

func (n *needs) verbsFor(job predict.Job, o *manifest.Object) []string {
	kind := manifest.KindOf(o)
	verbs := []string{"get", "list"}
	switch {
	case kind == manifest.Secret && !n.live:
		n.remark("Secrets are left out. They are compared with the base revision, and marked unverified.")
		return nil
	case kind == manifest.Secret:
		n.remark("This account can read the Secrets in the targets' namespaces. Mirror mode does without.")
		verbs = []string{"get"}
	case n.live && kind.Group == admissionGroup && strings.Contains(kind.Kind, "AdmissionPolicy"):
		// No policy applies to policies, so the right to dry-run one is the right to lift the restriction.
		n.remark("Admission policies and their bindings can only be read, so live mode cannot check changes to them.")
		return verbs
	}
	if !n.live {
		return verbs
	}
	verbs = append(verbs, "create", "patch", "delete")
	if job.Head.Sync.Treat(o).Strategy.Method == apply.Replace {
		verbs = append(verbs, "update")
	}
	return verbs
}

// addSurroundings adds what judging an object consults.
func (n *needs) addSurroundings(kind schema.GroupKind, namespace string) {
	if namespace != "" {
		n.add(namespace, "", "limitranges", "list")
		n.add(namespace, "", "resourcequotas", "list")
	}
	for _, class := range predict.Classes(kind) {
		n.add("", class.Group, manifest.GuessResource(class.Kind), "list")
	}
	switch {
	case !manifest.BuiltIn(kind.Group):
		n.add("", manifest.CRD.Group, "customresourcedefinitions", "get")
	case !n.live:
	case kind == manifest.Service:
		n.add("", "networking.k8s.io", "ipaddresses", "get")
	case kind.Group == rbacGroup && strings.HasSuffix(kind.Kind, "Binding"):
		n.add(namespace, rbacGroup, "clusterroles", "bind")
		if namespace != "" {
			n.add(namespace, rbacGroup, "roles", "bind")
		}
	case kind.Group == rbacGroup:
		n.add(namespace, rbacGroup, manifest.GuessResource(kind.Kind), "escalate")
	}
}
