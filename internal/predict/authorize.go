package predict

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	authorization "k8s.io/client-go/kubernetes/typed/authorization/v1"

	"github.com/org/diffbot/diff/verdict"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
)

// A deployer that impersonates a ServiceAccount may apply only what RBAC lets that one. The sandbox is given
// the bindings that the manifests hold (bindings.go), and asked about each object.

// needsRights reports whether the change has an impersonated ServiceAccount send an object that it did not send before.
func needsRights(pair *plan.Pair) bool {
	policy := pair.Policy
	switch {
	case policy.Apply.ServiceAccount.Name == "" || pair.Head == nil:
		return false
	case pair.Base == nil:
		return true
	case policy.Apply.CreateOnly != "" || policy.Apply.ServiceAccount == pair.BasePolicy.Apply.ServiceAccount:
		return false
	}
	return pair.Edited() || policy.Apply.DryRunsFirst
}

// An authorizer finds out what the ServiceAccount of a job's deployer may apply.
type authorizer struct {
	*job
	account manifest.ID
}

// applied returns what the ServiceAccount applied before the change, in any target of the job's clusters.
func (a authorizer) applied() syncObjects {
	var applied syncObjects
	for _, pair := range slices.Concat(a.Pairs, a.relatedPairs) {
		if isDeployed(pair) && pair.BasePolicy.Apply.ServiceAccount == a.account {
			applied = append(applied, newObject(pair))
		}
	}
	return applied
}

// authorize returns new answers for the objects that the deployer's ServiceAccount may not apply.
func (s *Servers) authorize(ctx context.Context, j *job, found *dryRunResults) *dryRunResults {
	refused := newResults()
	sent := j.objects.where(func(o *syncObject) bool {
		return o.pending && needsRights(o.Pair) && found.answers[o].Action != verdict.Rejected
	})
	if len(sent) == 0 || j.BaseUnknown != "" {
		return refused
	}
	rights := authorizer{j, sent[0].Policy.Apply.ServiceAccount}
	if !rights.showsBindings() {
		return refused
	}
	box, err := s.sandbox(ctx, s.versionFor(j.Settings, found.version))
	if err != nil {
		refused.errors = []string{err.Error()}
		return refused
	}
	box.Lock()
	defer box.Unlock()
	denied, err := rights.deniedAt(ctx, box, plan.Head, sent)
	var deniedBefore map[*syncObject]missingRight
	if err == nil && len(denied) > 0 {
		deniedBefore, err = rights.deniedAt(ctx, box, plan.Base, rights.applied())
	}
	if err != nil {
		refused.errors = []string{sandboxError(err).Error()}
		return refused
	}
	for o, missing := range denied {
		a, checked := found.answers[o]
		switch {
		case len(deniedBefore) == 0:
			refused.answers[o] = answer{Verdict: o.rejected(verdict.Cause{Message: missing.reason}), mayNotGet: missing.mayNotGet}
		case checked && o.base == nil:
			const text = "The bindings in Git do not let the deployer apply it. They do not cover the base either, so the cluster may have more: "
			a.caveats = append(a.caveats, unverified(text+missing.reason+"."))
			refused.answers[o] = a
		}
	}
	return refused
}

// A missingRight says why a ServiceAccount may not apply an object, and whether it may not even read it.
type missingRight struct {
	reason    string
	mayNotGet bool
}

// deniedAt returns the reason for each object that the ServiceAccount may not apply, on one side of the change.
func (a authorizer) deniedAt(ctx context.Context, box *sandbox, side plan.Side, all syncObjects) (map[*syncObject]missingRight, error) {
	if err := box.empty(ctx); err != nil {
		return nil, err
	}
	rules := newStore(box)
	if err := cmp.Or(rules.put(ctx, a.rightsAt(side)...), box.Settle(ctx)); err != nil {
		return nil, err
	}
	client, err := authorization.NewForConfig(box.Config())
	if err != nil {
		return nil, err
	}
	denied := map[*syncObject]missingRight{}
	for _, o := range all {
		resource := a.resourceOf(box, o, side)
		if resource.Empty() {
			continue
		}
		verb := "patch"
		if o.base == nil || o.Policy.Apply.Hook || side == plan.Base {
			verb = "create"
		}
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: userName(a.account), Groups: groupsOf(a.account),
			ResourceAttributes: &authorizationv1.ResourceAttributes{
				Verb: verb, Group: resource.Group, Resource: resource.Resource, Namespace: requestNamespace(o.ID), Name: o.ID.Name,
			},
		}}
		write, err := client.SubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{})
		if err != nil {
			return nil, err
		}
		if write.Status.Allowed {
			continue
		}
		review.Spec.ResourceAttributes.Verb = "get"
		read, err := client.SubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{})
		if err != nil {
			return nil, err
		}
		denied[o] = missingRight{reason: denial(a.account, verb, resource, o.ID.Namespace), mayNotGet: !read.Status.Allowed}
	}
	return denied, nil
}

// requestNamespace returns the namespace in which a request for an object is authorized. For a Namespace, that is itself.
func requestNamespace(id manifest.ID) string {
	if id.GroupKind == manifest.Namespace {
		return id.Name
	}
	return id.Namespace
}

// resourceOf returns the name that RBAC has for an object's kind. It is empty for a custom kind whose CRD is unknown.
func (a authorizer) resourceOf(box *sandbox, o *syncObject, side plan.Side) schema.GroupResource {
	if resource, served := box.kinds.Preferred(o.ID.GroupKind); served || manifest.BuiltIn(o.ID.Group) {
		return resource.GroupResource()
	}
	crd := builtInCRD([]schema.GroupVersionKind{o.gvk()})
	if crd == nil {
		crd = findCRD(a.job, syncObjects{o}, side)
	}
	if crd == nil {
		return schema.GroupResource{}
	}
	return schema.GroupResource{Group: o.ID.Group, Resource: manifest.String(crd.Object, "spec", "names", "plural")}
}

func denial(account manifest.ID, verb string, resource schema.GroupResource, namespace string) string {
	scope := "at the cluster scope"
	if namespace != "" {
		scope = "in the namespace " + namespace
	}
	return fmt.Sprintf("the deployer acts as the ServiceAccount %s/%s, which may not %s %s %s", account.Namespace, account.Name, verb, resource, scope)
}

const allServiceAccounts = "system:serviceaccounts"

func userName(account manifest.ID) string {
	return strings.Join([]string{"system:serviceaccount", account.Namespace, account.Name}, ":")
}

func groupsOf(account manifest.ID) []string {
	return []string{allServiceAccounts, allServiceAccounts + ":" + account.Namespace, "system:authenticated"}
}
