package predict

import (
	"cmp"
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/org/diffbot/diff/cluster"
	"github.com/org/diffbot/diff/verdict"
	"github.com/org/diffbot/internal/admission"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/kube/workload"
	"github.com/org/diffbot/internal/plain"
	"github.com/org/diffbot/internal/plan"
)

// The sandbox has no webhooks. So what it has accepted is put to the repository's Kyverno policies afterwards.

// enginePolicies returns those of Kyverno and Gatekeeper in the job's clusters, before or after the change.
func (j *job) enginePolicies(side plan.Side) *admission.Policies {
	isPolicy := func(pair *plan.Pair) bool { return admission.Is(pair.ID.GroupKind) }
	if !slices.ContainsFunc(j.Pairs, isPolicy) && !slices.ContainsFunc(j.relatedPairs, isPolicy) {
		return admission.Read(nil)
	}
	var manifests []*manifest.Manifest
	for _, pair := range slices.Concat(j.Pairs, j.relatedPairs) {
		m := pair.Head
		if side == plan.Base || m == nil && pair.Keep != "" {
			m = pair.Base
		}
		if m != nil && !pair.Policy.Apply.Skipped() {
			manifests = append(manifests, m)
		}
	}
	return admission.Read(manifests)
}

// editsEnginePolicies reports whether the change may make them refuse more.
func (j *job) editsEnginePolicies() bool {
	edits := func(pair *plan.Pair) bool {
		if !admission.Is(pair.ID.GroupKind) {
			return false
		}
		base, head := pair.Objects()
		return base == nil || head == nil || !manifest.SameSpec(base, head)
	}
	return (slices.ContainsFunc(j.Pairs, edits) || slices.ContainsFunc(j.relatedPairs, edits)) && !j.enginePolicies(plan.Head).Empty()
}

// An admissionCase is a request that the sync leads to, for an object or for a pod of it.
type admissionCase struct {
	object *syncObject
	// before is the like request without the change. Its object is nil if there is none.
	request, before admission.Request
	review          admission.Review
}

func (c admissionCase) isPod() bool { return c.request.Controller != "" }

// An engineReviewer puts what a session has accepted to the policies.
type engineReviewer struct{ *session }

// admissionCases returns those of the objects, and then those of their pods.
func (s engineReviewer) admissionCases() []*admissionCase {
	var cases []*admissionCase
	newCase := func(o *syncObject, resource, controller string) *admissionCase {
		c := &admissionCase{object: o, request: admission.Request{Resource: resource, Controller: controller}}
		c.before = c.request
		if namespace := s.job.byID[manifest.ID{GroupKind: manifest.Namespace, Name: o.ID.Namespace}]; namespace != nil {
			c.before.Namespace, c.request.Namespace = namespace.base, namespace.head
		}
		cases = append(cases, c)
		return c
	}
	for _, o := range s.toDryRun.without(isForeign).where(isEdited) {
		v := s.verdicts[o]
		resource, _ := s.store.served.Resource(o.gvk())
		switch {
		case v.Action == verdict.Delete:
			newCase(o, resource.Resource, "").request.Old = o.base
		case !v.Accepted() || v.After == nil:
		case v.Action == verdict.Update && v.Before != nil && !o.Policy.Apply.Hook:
			c := newCase(o, resource.Resource, "")
			c.request.Object, c.request.Old = v.After, v.Before
			c.before.Object, c.before.Old = v.Before, v.Before
		default:
			c := newCase(o, resource.Resource, "")
			c.request.Object = v.After
			c.before.Object = s.loader.previous(o)
		}
	}
	for _, o := range s.workloads {
		r := newRollout(o, s.loader.previous(o), s.verdicts[o])
		if pod := r.pod(); pod != nil && s.verdicts[o].Action != verdict.Rejected {
			c := newCase(o, podResource.Resource, o.ID.Kind)
			c.request.Object = pod
			c.before.Object = rollout{after: cmp.Or(r.before, s.loader.previous(o))}.pod()
		}
	}
	return cases
}

// run adds to the verdicts and the notes on pods what the policies refuse.
// Beside copies of a cluster's objects it only names them, since one from the change could give away their secrets.
func (s engineReviewer) run(ctx context.Context, pods map[*syncObject]verdict.Note) error {
	policies := s.job.enginePolicies(plan.Head)
	if policies.Empty() {
		return nil
	}
	cases := s.admissionCases()
	if !s.fromBase {
		var names []string
		for _, c := range cases {
			names = append(names, policies.Enforcing(c.request)...)
		}
		s.remarkOnPolicies("These enforcing policies were not run beside the cluster's objects: ", names)
		return nil
	}
	var requests []admission.Request
	for _, c := range cases {
		requests = append(requests, c.request)
	}
	reviews, err := s.review(ctx, policies, requests)
	if err != nil {
		return err
	}
	var notRun []string
	for i, c := range cases {
		c.review = reviews[i]
		notRun = append(notRun, c.review.NotRun...)
	}
	s.remarkOnPolicies("These enforcing policies match the change, and were not run: ", notRun)
	return s.reportViolations(ctx, slices.DeleteFunc(cases, func(c *admissionCase) bool { return len(c.review.Violations) == 0 }), pods)
}

func (s engineReviewer) remarkOnPolicies(lead string, names []string) {
	if len(names) > 0 {
		s.remarks = append(s.remarks, lead+plain.List(distinct(names))+".")
	}
}

// review puts the CEL rules in force, and returns a review for each request. One with no object gets an empty one.
func (s engineReviewer) review(ctx context.Context, policies *admission.Policies, requests []admission.Request) ([]admission.Review, error) {
	isEmpty := func(r admission.Request) bool { return r.Object == nil && r.Old == nil }
	if translated := policies.AdmissionPolicies(slices.DeleteFunc(slices.Clone(requests), isEmpty)); len(translated) > 0 {
		if err := cmp.Or(s.store.put(ctx, translated...), s.store.Settle(ctx)); err != nil {
			return nil, err
		}
	}
	reviews := make([]admission.Review, len(requests))
	cluster.Each(len(requests), func(i int) {
		if !isEmpty(requests[i]) {
			reviews[i] = policies.Review(requests[i], func(r admission.Request, manager string) error { return s.send(ctx, r, manager) })
		}
	})
	return reviews, nil
}

// send dry-runs a request under a field manager.
func (s engineReviewer) send(ctx context.Context, request admission.Request, manager string) error {
	o := withoutServerFields(request.Object)
	resource, _ := s.store.served.Resource(o.GroupVersionKind())
	client := s.store.client.Resource(resource).Namespace(o.GetNamespace())
	dryRun := []string{metav1.DryRunAll}
	var stored *manifest.Object
	var err error
	// A new Service with a fixed port is stored by now, and a create would fail for that port before admission.
	if request.Old != nil || hasFixedPort(o) {
		if stored, err = cluster.Get(ctx, client, o.GetName()); err != nil {
			return err
		}
	}
	if request.Old == nil {
		removeAssigned(o)
	}
	if stored == nil {
		_, err = client.Create(ctx, o, metav1.CreateOptions{DryRun: dryRun, FieldManager: manager})
		return err
	}
	o.SetResourceVersion(stored.GetResourceVersion())
	_, err = client.Update(ctx, o, metav1.UpdateOptions{DryRun: dryRun, FieldManager: manager})
	return err
}

// removeAssigned removes what the server assigned in a dry run and refuses in a new object.
func removeAssigned(o *manifest.Object) {
	switch kind, spec := manifest.KindOf(o), manifest.Map(o.Object, "spec"); {
	case kind == manifest.Service && spec["clusterIP"] != "None":
		delete(spec, "clusterIP")
		delete(spec, "clusterIPs")
	case kind == manifest.Job && spec["manualSelector"] != true:
		delete(spec, "selector")
		for _, label := range []string{"controller-uid", "batch.kubernetes.io/controller-uid"} {
			delete(manifest.Map(workload.Template(o), "metadata", "labels"), label)
		}
	}
}

// reportViolations first asks which of them the base has too, under its own policies.
func (s engineReviewer) reportViolations(ctx context.Context, cases []*admissionCase, pods map[*syncObject]verdict.Note) error {
	var requests []admission.Request
	for _, c := range cases {
		requests = append(requests, c.before)
	}
	before, err := s.review(ctx, s.job.enginePolicies(plan.Base), requests)
	if err != nil {
		return err
	}
	told := map[*syncObject]bool{}
	editsPolicies := s.job.editsEnginePolicies()
	for i, c := range cases {
		o := c.object
		isOld := func(v admission.Violation) bool {
			return slices.ContainsFunc(before[i].Violations, func(old admission.Violation) bool { return old.Rule == v.Rule && old.Message == v.Message })
		}
		violations := slices.DeleteFunc(slices.Clone(c.review.Violations), func(v admission.Violation) bool {
			if c.isPod() {
				return told[o] || isOld(v) || v.Extended && !editsPolicies
			}
			return isOld(v) && !v.Strict
		})
		told[o] = true
		switch _, hasNote := pods[o]; {
		case len(violations) == 0 && !c.isPod():
			old := unverified("A policy refuses it in the base too, so this change is not the cause: ")
			s.verdicts[o] = s.verdicts[o].With(old.Quoting(causeOf(c.review.Violations[0]).String()))
		case len(violations) == 0:
			continue
		case !c.isPod():
			s.verdicts[o] = s.denied(o, violations)
		case !hasNote:
			pods[o] = deniedPods(o, violations)
		}
		s.wantedNames = append(s.wantedNames, admission.SettingsText)
		if c.request.Namespace == nil && o.ID.Namespace != "" && slices.ContainsFunc(violations, isDoubted) {
			s.wantedNames = append(s.wantedNames, o.ID.Namespace)
		}
	}
	return nil
}

func isDoubted(v admission.Violation) bool { return v.Doubt != "" }

func causeOf(v admission.Violation) verdict.Cause {
	message := "Kyverno's policy " + v.Rule + " refuses it"
	if v.Message != "" {
		message += ": " + strings.Join(strings.Fields(v.Message), " ")
	}
	cause := verdict.Cause{Type: verdict.Denied, Rule: v.Policy.Name, Message: message}
	if len(v.Field) > 0 {
		cause.Field = v.Field.String()
	}
	return cause
}

// denied returns the verdict on an object that breaks some rules. It is a rejection if one of them is beyond doubt.
func (s engineReviewer) denied(o *syncObject, violations []admission.Violation) verdict.Verdict {
	source := s.definitions.byKind[o.ID.GroupKind].source
	lacksDefaults := source == noSchema || source == notNeeded
	var causes []verdict.Cause
	for i, v := range violations {
		isSet := len(v.Field) > 0 && (v.Field[0].Key == "metadata" || len(v.Field.Find(o.head.Object)) > 0)
		if lacksDefaults && !isSet {
			violations[i].Doubt = cmp.Or(v.Doubt, "its CRD is unknown, and may have a default that mends that")
		} else if !isDoubted(v) {
			causes = append(causes, causeOf(v))
		}
	}
	if len(causes) > 0 {
		v := o.rejected(causes[0])
		v.Causes = causes
		return v
	}
	return s.verdicts[o].With(mayBeDenied(o, "It", violations[0]))
}

func deniedPods(o *syncObject, violations []admission.Violation) verdict.Note {
	v := violations[max(0, slices.IndexFunc(violations, func(v admission.Violation) bool { return !isDoubted(v) }))]
	if v.Extended || !o.edited || !changesPods(o.base, o.head) {
		v.Doubt = cmp.Or(v.Doubt, "those that exist keep running")
	}
	if isDoubted(v) || o.unknowns.reason() != "" {
		return mayBeDenied(o, "Its new pods", v)
	}
	return finding.PodsRefused.Note("", "").Quoting(causeOf(v).String())
}

func mayBeDenied(o *syncObject, subject string, v admission.Violation) verdict.Note {
	if why := o.unknowns.reason(); why != "" {
		return unverified(subject + " may be refused, but " + why + ": ").Quoting(causeOf(v).String())
	}
	return finding.MayBeDenied.Note(subject, v.Doubt).Quoting(causeOf(v).String())
}
