// Package rbac works out the least that an account needs to diff some targets, and prints it as manifests.
package rbac

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/diff/cluster"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/kube/workload"
	"github.com/org/diffbot/internal/plan"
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

func collect(mode string, targets []*plan.Target) *needs {
	n := &needs{live: mode == diff.ModeLive, verbs: map[string]map[schema.GroupResource][]string{}}
	// Live mode copies these too, for objects in a new namespace or of a new kind.
	n.add("", "", "namespaces", "get")
	for _, stage := range []string{"validating", "mutating"} {
		n.add("", admissionGroup, stage+"admissionpolicies", "list")
		n.add("", admissionGroup, stage+"admissionpolicybindings", "list")
	}
	for _, target := range targets {
		var crds []*manifest.Object
		for _, pair := range target.Pairs {
			if pair.ID.GroupKind == manifest.CRD {
				crds = append(crds, pair.Manifest().Object)
			}
		}
		kinds := cluster.Kinds{}.With(crds...)
		created := newNamespaces(target)
		for _, pair := range target.Pairs {
			if namespace := pair.ID.Namespace; !created[namespace] && !strings.Contains(namespace, "$") && mayRead(target, pair.ID) {
				n.addObject(target, pair, kinds)
			}
		}
	}
	return n
}

// NeededCRDs returns those that tell the resource names of a target's custom kinds.
func NeededCRDs(target *plan.Target) []plan.CRDKey {
	var needed []plan.CRDKey
	for _, pair := range target.Pairs {
		if !manifest.BuiltIn(pair.ID.Group) && mayRead(target, pair.ID) {
			needed = append(needed, crdKey(pair))
		}
	}
	return needed
}

func crdKey(pair *plan.Pair) plan.CRDKey {
	return plan.CRDKey{GroupVersionKind: pair.Manifest().GroupVersionKind(), Side: plan.Head}
}

func mayRead(target *plan.Target, id manifest.ID) bool {
	scope := id.Namespace
	if id.GroupKind == manifest.Namespace {
		scope = id.Name
	}
	return len(target.Settings.Namespaces) == 0 || slices.Contains(target.Settings.Namespaces, scope)
}

// newNamespaces returns those that the change creates, in which no Role can be made yet.
func newNamespaces(target *plan.Target) map[string]bool {
	created := map[string]bool{}
	if !slices.ContainsFunc(target.Pairs, func(pair *plan.Pair) bool { return pair.Base != nil }) {
		return created
	}
	for _, pair := range target.Pairs {
		if pair.ID.GroupKind == manifest.Namespace && pair.Base == nil {
			created[pair.ID.Name] = true
		}
	}
	for _, pair := range target.Pairs {
		if pair.Base != nil {
			delete(created, pair.ID.Namespace)
		}
	}
	return created
}

func (n *needs) addObject(target *plan.Target, pair *plan.Pair, kinds cluster.Kinds) {
	kind := pair.ID.GroupKind
	served, known := kinds.Lookup(kind)
	if found, _ := target.CRD(crdKey(pair)); !known && found != nil {
		served, known = kinds.With(found.CRD).Lookup(kind)
	}
	if !known {
		served.Resource = manifest.GuessResource(kind.Kind)
	}
	if !known && !manifest.BuiltIn(kind.Group) {
		n.remark("No CRD was found for " + kind.String() + ", so its resource name and scope are guessed.")
	}
	n.addDependencies(kind, pair.ID.Namespace)
	if verbs := n.verbsFor(pair); len(verbs) > 0 {
		n.add(pair.ID.Namespace, kind.Group, served.Resource, verbs...)
	}
}

func (n *needs) verbsFor(pair *plan.Pair) []string {
	kind := pair.ID.GroupKind
	verbs := []string{"get", "list"}
	switch {
	case kind == manifest.Secret && !n.live:
		n.remark("Secrets are left out. They are compared with the base revision, and marked unverified.")
		return nil
	case kind == manifest.Secret:
		n.remark("This ServiceAccount can read the Secrets in the targets' namespaces. Mirror mode does without.")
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
	if pair.Policy.Apply.Strategy.Method == apply.Replace {
		verbs = append(verbs, "update")
	}
	return verbs
}

// addDependencies adds what the dry run of an object consults.
func (n *needs) addDependencies(kind schema.GroupKind, namespace string) {
	if namespace != "" {
		n.add(namespace, "", "limitranges", "list")
		n.add(namespace, "", "resourcequotas", "list")
	}
	for _, class := range predict.Classes(kind) {
		n.add("", class.Group, manifest.GuessResource(class.Kind), "list")
	}
	if workload.Is(kind) {
		n.add(namespace, "", "serviceaccounts", "get")
	}
	switch {
	case !manifest.BuiltIn(kind.Group):
		n.add("", manifest.CRD.Group, "customresourcedefinitions", "get")
	case !n.live:
	case workload.Is(kind):
		n.add(namespace, "", "pods", "create")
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
