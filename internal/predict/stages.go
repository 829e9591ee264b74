package predict

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/diff/verdict"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
)

// Flux and Helm check all objects of a sync before they apply any. An object that needs another one of the
// same sync fails that check, and every retry fails in the same way.

// heldBack returns the other targets that change only once a target's sync has passed: those whose deployer
// object it creates or whose release it upgrades, and those that they create in turn.
func heldBack(target *plan.Target, others []*plan.Target) []*plan.Target {
	held := []*plan.Target{target}
	for i := 0; i < len(held); i++ {
		for _, other := range others {
			if startsSync(held[i], other, others) && !slices.Contains(held, other) {
				held = append(held, other)
			}
		}
	}
	return held[1:]
}

// startsSync reports whether it takes an edit in parent for child to change.
func startsSync(parent, child *plan.Target, others []*plan.Target) bool {
	at := slices.IndexFunc(parent.Pairs, func(pair *plan.Pair) bool {
		return child.Deployer != nil && pair.ID == *child.Deployer && pair.Head != nil
	})
	if at < 0 || parent.BaseUnknown != "" {
		return false
	}
	deployer := parent.Pairs[at]
	// A Kustomization that exists follows its folder by itself.
	if deployer.Base == nil || child.Chart == nil {
		return deployer.Base == nil
	}
	// A release also follows the source and the values that it names, whichever target deploys those.
	editsInputs := func(target *plan.Target) bool {
		return slices.ContainsFunc(target.Pairs, func(pair *plan.Pair) bool { return isEditedInput(pair, deployer) })
	}
	editedElsewhere := slices.ContainsFunc(others, func(other *plan.Target) bool {
		return other != parent && other != child && editsInputs(other)
	})
	return !editedElsewhere && (deployer.Edited() || editsInputs(parent))
}

// isEditedInput reports whether a pair is edited, and may be a source or values that a release names.
func isEditedInput(pair, release *plan.Pair) bool {
	holdsValues := pair.ID.GroupKind == manifest.ConfigMap || pair.ID.GroupKind == manifest.Secret
	mayBeSource := !manifest.BuiltIn(pair.ID.Group) && pair.ID.GroupKind != release.ID.GroupKind
	if !holdsValues && !mayBeSource {
		return false
	}
	named := manifest.Holds(release.Head.Object.Object["spec"], func(text string) bool { return text == pair.ID.Name })
	return named && pair.Edited()
}

// isHeldBack reports whether a pair belongs to a target that waits for this job's sync.
func (j *job) isHeldBack(pair *plan.Pair) bool {
	return slices.ContainsFunc(j.heldBack, func(target *plan.Target) bool {
		return target.BaseUnknown == "" && slices.Contains(target.Pairs, pair)
	})
}

// comesTooLate reports whether a new ServiceAccount is created only after the deployer's dry run of its user.
func (j *job) comesTooLate(account, user *syncObject) bool {
	isNew := account.base == nil && account.ID.Name != defaultAccount && j.BaseUnknown == ""
	inSameSync := !account.foreign && account.pending || j.isHeldBack(account.Pair)
	// One that the base's pods use exists already, though no manifest held it.
	inUse := slices.ContainsFunc(j.objects, func(o *syncObject) bool { return slices.Contains(dependencies(o.base), account.ID) })
	isMissing := isNew && !inUse
	return user.Policy.Apply.DryRunsFirst && isMissing && inSameSync
}

// refusePodsOfNewAccounts dry-runs the pods whose ServiceAccount comes too late, before that is put in place.
// Only a refusal for its lack counts. The other pods are checked again in their turn.
func (s *session) refusePodsOfNewAccounts(ctx context.Context) error {
	if !s.loader.knowsAccounts() {
		return nil
	}
	for _, pod := range s.toDryRun.where(is(manifest.Pod)) {
		needed := dependencies(pod.head)
		if len(needed) == 0 || s.job.byID[needed[0]] == nil || !s.job.comesTooLate(s.job.byID[needed[0]], pod) {
			continue
		}
		if s.store.placeholders[needed[0]] {
			if err := s.store.remove(ctx, needed[0]); err != nil {
				return err
			}
		}
		if err := s.dryRun(ctx, syncObjects{pod}); err != nil {
			return err
		}
		v := s.verdicts[pod]
		if !hasCause(v, verdict.NoAccount) {
			delete(s.verdicts, pod)
			continue
		}
		const why = "the deployer dry-runs all objects before it applies any, so add the ServiceAccount in an earlier change"
		v.Causes = append(v.Causes, verdict.Cause{Message: why})
		s.verdicts[pod] = v
	}
	return nil
}

func (*baseLoader) knowsAccounts() bool     { return true }
func (m *mirrorLoader) knowsAccounts() bool { return !m.unlisted[serviceAccount] }

// refuseUnknownKinds rejects the objects whose CRD comes too late. served says what the cluster has before the change.
func (f *dryRunResults) refuseUnknownKinds(j *job, served func(schema.GroupVersionKind) bool) {
	for o, a := range f.answers {
		why := j.whyCRDIsLate(o)
		if why == "" || served(o.gvk()) {
			continue
		}
		message := fmt.Sprintf("%s is not served in %s yet: %s", o.ID.Kind, o.head.GetAPIVersion(), why)
		v := o.rejected(verdict.Cause{Field: "apiVersion", Message: message})
		if a.Action == verdict.Rejected {
			v.Causes = append(v.Causes, a.Causes...)
		}
		f.answers[o] = answer{Verdict: v, sandboxed: a.sandboxed, fromBase: a.fromBase}
	}
}

// whyCRDIsLate says why the change brings an object's CRD only after the deployer has checked the object, or returns "".
func (j *job) whyCRDIsLate(o *syncObject) string {
	isSent := !o.foreign && o.Head != nil && o.edited
	if !isSent || !j.crds.redefines(o.ID.GroupKind) {
		return ""
	}
	crd := j.crds[o.ID.GroupKind]
	if !manifest.Serves(crd.head, o.gvk()) || j.BaseUnknown != "" {
		return ""
	}
	broughtElsewhere := slices.ContainsFunc(j.relatedPairs, func(pair *plan.Pair) bool {
		return pair.ID == crd.ID && pair.Head != nil && !j.isHeldBack(pair)
	})
	switch {
	case broughtElsewhere:
		return ""
	case o.Policy.Apply.DryRunsFirst && crd.foreign:
		return "its CRD arrives through another object of the same sync, and the deployer dry-runs all objects before it applies any. " +
			"Move it to a Kustomization of its own"
	case o.Policy.Apply.ResolvesKindsFirst && crd.Policy.Apply.ResolvesKindsFirst && !crd.foreign:
		return "its CRD is among the same templates, and Helm resolves every kind before it applies anything. " +
			"Install the CRD first, such as from crds/"
	}
	return ""
}

// servedInBase reports whether the base shows that the cluster serves a custom kind: it has such an object, or deploys the CRD.
func (j *job) servedInBase(gvk schema.GroupVersionKind) bool {
	shows := func(pair *plan.Pair) bool {
		return pair.Base != nil && (pair.Base.GroupVersionKind() == gvk || manifest.Serves(pair.Base.Object, gvk))
	}
	if slices.ContainsFunc(j.Pairs, shows) || slices.ContainsFunc(j.relatedPairs, shows) {
		return true
	}
	found := outsideCRD(j, gvk, plan.Base)
	return found != nil && found.Deployed && manifest.Serves(found.CRD, gvk)
}
