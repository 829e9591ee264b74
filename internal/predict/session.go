package predict

import (
	"cmp"
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/diff/verdict"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
)

// A loader puts the state before the change into the sandbox.
type loader interface {
	// load stores the session's objects, but for CRDs, and what they are checked against. It returns the quotas.
	load(ctx context.Context, s *session) ([]*manifest.Object, error)
	// loadExact stores some CRDs as they are, and not in the form that suits the sandbox.
	loadExact(ctx context.Context, s *session, crds syncObjects) error
	// previous returns an object as it is before the change, or nil.
	previous(o *syncObject) *manifest.Object
	// knowsAccounts reports whether a ServiceAccount that was not loaded is known not to exist.
	knowsAccounts() bool
	// annotate returns an answer with what it owes to the way in which the sandbox was loaded.
	annotate(s *session, o *syncObject, a answer) answer
}

// A session is the sandbox while one target has it.
type session struct {
	job    *job
	loader loader
	// fromBase means that it is loaded from the base manifests, and not from a cluster.
	fromBase bool
	// toDryRun are the objects to send, and workloads those whose pods to try.
	toDryRun, workloads syncObjects
	// parameters are those of the policies that are put in force.
	parameters syncObjects

	store       *store
	definitions *definitions
	quotas      *ledger
	verdicts    map[*syncObject]verdict.Verdict
	// remarks and wantedNames are as in [Outcome].
	remarks, wantedNames []string
}

// runSession has the sandbox to itself, empties and loads it, and checks some objects.
func runSession(ctx context.Context, box *sandbox, j *job, l loader, wanted, workloads syncObjects) *dryRunResults {
	box.Lock()
	defer box.Unlock()
	s := &session{job: j, loader: l, workloads: workloads, verdicts: map[*syncObject]verdict.Verdict{}}
	s.store = newStore(box)
	s.definitions = &definitions{job: j, store: s.store, byKind: map[schema.GroupKind]definition{}}
	s.quotas = &ledger{job: j, store: s.store, quotas: map[manifest.ID]*corev1.ResourceQuota{}}
	s.toDryRun = wanted.union(j.editedInputs())
	_, s.fromBase = l.(*baseLoader)
	if s.fromBase {
		s.parameters = j.parameters()
		s.toDryRun = s.toDryRun.union(j.objects.where(isPolicy).union(s.parameters).where(isEdited))
	}

	found := newResults()
	pods, err := s.run(ctx)
	if slices.ContainsFunc(slices.Collect(maps.Values(s.verdicts)), func(v verdict.Verdict) bool { return v.Err != nil }) || err != nil {
		// A sandbox that was killed shows only in failed requests, which would read as a cluster's.
		err = cmp.Or(box.Settle(ctx), err)
	}
	if err != nil {
		found = unchecked(wanted, sandboxError(err))
	}
	found.version = box.version
	found.warnings = s.definitions.warnings
	found.remarks = s.remarks
	found.wantedNames = s.wantedNames
	maps.Copy(found.pods, pods)
	for _, o := range wanted {
		if v, checked := s.verdicts[o]; checked && (err == nil || v.Err == nil) {
			a := answer{Verdict: v, sandboxed: true, fromBase: s.fromBase, schema: s.definitions.byKind[o.ID.GroupKind].source}
			a.releaseMayAccept = s.definitions.releaseMayAccept(o, v)
			found.answers[o] = l.annotate(s, o, a)
			if a.schema == fromCatalog && v.Action == verdict.Rejected && o.edited {
				found.warnings = append(found.warnings, finding.CatalogRefuses.Warn(o.ID.String(), ""))
			}
		}
	}
	return found
}

// editedInputs returns the admission inputs that a session checks in any case, so that it can put them in force.
func (j *job) editedInputs() syncObjects {
	return j.objects.where(func(o *syncObject) bool { return o.edited && o.Head != nil && isInput(o) })
}

// empty removes what the last user of the sandbox left.
func (box *sandbox) empty(ctx context.Context) error {
	if !box.used {
		box.used = true
		return nil
	}
	return box.Reset(ctx)
}

// run follows the order of an apply, and returns what is to be said about the workloads' pods.
func (s *session) run(ctx context.Context) (map[*syncObject]verdict.Note, error) {
	if err := s.store.empty(ctx); err != nil {
		return nil, err
	}
	quotas, err := s.loader.load(ctx, s)
	if err != nil {
		return nil, err
	}
	if err := s.quotas.enforce(ctx, quotas...); err != nil {
		return nil, err
	}
	trials := trials{s, map[*syncObject]bool{}}
	if err := trials.tryBase(ctx); err != nil {
		return nil, err
	}

	if err := s.dryRunInOrder(ctx, isNamespace); err != nil {
		return nil, err
	}
	if err := s.definitions.defineHead(ctx, s.toDryRun, s.fromBase); err != nil {
		return nil, err
	}
	beforePods := func(o *syncObject) bool { return !isCRD(o) && o.ID.GroupKind != manifest.Pod }
	if err := s.dryRunInOrder(ctx, s.isRule); err != nil {
		return nil, err
	}
	if err := s.refusePodsOfNewAccounts(ctx); err != nil {
		return nil, err
	}
	for _, phase := range []func(*syncObject) bool{beforePods, is(manifest.Pod)} {
		if err := s.dryRunInOrder(ctx, phase); err != nil {
			return nil, err
		}
	}
	if err := s.prune(ctx); err != nil {
		return nil, err
	}
	pods, err := trials.tryHead(ctx)
	if err != nil {
		return nil, err
	}
	if err := (engineReviewer{s}).run(ctx, pods); err != nil {
		return nil, err
	}
	return pods, s.dryRunCRDs(ctx)
}

// dryRunCRDs comes last. Until now the server had each CRD in a form that suits the sandbox.
func (s *session) dryRunCRDs(ctx context.Context) error {
	crds := s.toDryRun.where(isCRD)
	uninstall := func() (err error) {
		for i := 0; err == nil && i < len(crds); i++ {
			err = s.store.uninstall(ctx, crds[i].ID.Name)
		}
		return err
	}
	if err := uninstall(); err != nil {
		return err
	}
	if err := s.loader.loadExact(ctx, s, crds); err != nil {
		return err
	}
	if err := s.dryRun(ctx, crds); err != nil {
		return err
	}
	return uninstall()
}
