package predict

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/diff/cluster"
	"github.com/org/diffbot/diff/verdict"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/once"
)

// checkServed reports whether a cluster serves an object, or will. If not, it records the answer.
func (f *dryRunResults) checkServed(j *job, kinds cluster.Kinds, o *syncObject) bool {
	gvk := o.gvk()
	_, served := kinds.Resource(gvk)
	_, known := kinds.Lookup(o.ID.GroupKind)
	bringsCRD := j.crds.redefines(o.ID.GroupKind) || j.crds.owns(o.ID.GroupKind) && j.crds[o.ID.GroupKind].Head != nil
	switch {
	case served, o.Head != nil && bringsCRD:
		return true
	case kinds.Broken(gvk.Group):
		f.errors = append(f.errors, fmt.Sprintf("the cluster's API group %s does not answer", gvk.Group))
		f.answers[o] = answer{Verdict: o.implied("It could not be checked: its API group does not answer.", "")}
	case o.Head != nil:
		message := fmt.Sprintf("the cluster does not serve %s in %s", gvk.Kind, gvk.GroupVersion())
		f.answers[o] = answer{Verdict: o.rejected(verdict.Cause{Field: "apiVersion", Message: message})}
	case known:
		return true
	}
	return false
}

// live asks the cluster. A dry run creates nothing, so what depends on another object of the change is checked
// in the sandbox, next to copies from the cluster.
func (s *Servers) live(ctx context.Context, j *job, c *connection, toDryRun, workloads syncObjects) *dryRunResults {
	d := newLiveRun(j, c)
	pods := liveTrials{d, map[manifest.ID]bool{}}
	var reading sync.WaitGroup
	reading.Go(func() { pods.readDefaultAccounts(ctx, workloads) })
	reading.Go(func() { d.storedQuotas(ctx, namespacesOf(workloads)) })
	d.dryRunInOrder(ctx, toDryRun)
	reading.Wait()

	quotas := d.readQuotas(ctx, toDryRun, workloads)
	conflicting := d.conflicting(toDryRun, quotas)
	waiting := workloads.where(func(o *syncObject) bool { return d.waits[o] != "" || pods.wait(o) })
	pods.try(ctx, workloads.without(func(o *syncObject) bool { return slices.Contains(waiting, o) }), quotas)
	waiting = waiting.union(workloads.where(func(o *syncObject) bool {
		_, noted := d.found.pods[o]
		return !noted && len(quotas[o.ID.Namespace]) > 0
	}))
	again := toDryRun.where(func(o *syncObject) bool { return d.waits[o] != "" }).union(conflicting)
	if len(again)+len(waiting) == 0 {
		return d.found
	}
	// The others are there only for what they do to these.
	others := toDryRun.where(func(o *syncObject) bool {
		return isInput(o) && d.found.answers[o].Accepted() || slices.Contains(waiting, o)
	})
	d.adopt(s.mirror(ctx, j, c, again.union(others), waiting), conflicting)
	return d.found
}

// liveRun asks a cluster about one job.
type liveRun struct {
	job     *job
	cluster *connection
	found   *dryRunResults
	// sent holds each answer, also one that does not count because its object turns out to wait.
	sent map[*syncObject]verdict.Verdict
	// missing holds the namespaces that the change creates.
	missing map[string]bool
	// waits says what an object depends on that a dry run cannot put in place.
	waits  map[*syncObject]string
	quotas *once.Map[string, []*manifest.Object]
}

func newLiveRun(j *job, c *connection) liveRun {
	found := newResults()
	found.version = c.version
	return liveRun{
		job: j, cluster: c, found: found, sent: map[*syncObject]verdict.Verdict{}, missing: map[string]bool{},
		waits: map[*syncObject]string{}, quotas: &once.Map[string, []*manifest.Object]{},
	}
}

// dryRunInOrder starts with the objects whose answers decide which others wait. Where the change edits none
// of those, hardly any waits, so all are sent at once.
func (d liveRun) dryRunInOrder(ctx context.Context, all syncObjects) {
	decides := func(o *syncObject) bool { return isInput(o) || isCRD(o) }
	if !slices.ContainsFunc(d.job.objects.where(decides), isEdited) {
		d.send(ctx, all.where(func(o *syncObject) bool { return d.waitsFor(o, nil) == "" }))
	}
	isGlobal := func(o *syncObject) bool { return o.ID.Namespace == "" && decides(o) }
	d.dryRun(ctx, all.where(isGlobal))
	d.findMissingNamespaces(ctx)
	d.dryRun(ctx, all.without(isGlobal).where(isInput))
	d.dryRun(ctx, all.without(isGlobal).without(isInput))
}

// dryRun records the answers for those of some objects that do not wait.
func (d liveRun) dryRun(ctx context.Context, batch syncObjects) {
	inputs := d.job.objects.where(isInput).where(func(o *syncObject) bool { return d.effect(o).Accepted() })
	for _, o := range batch {
		d.waits[o] = d.waitsFor(o, inputs)
	}
	ready := batch.where(func(o *syncObject) bool { return d.waits[o] == "" })
	d.send(ctx, ready)
	for _, o := range ready {
		d.found.answers[o] = answer{Verdict: d.sent[o]}
	}
	for _, o := range ready {
		d.waits[o] = d.lacked(o, d.sent[o])
	}
}

// send asks about each object only once.
func (d liveRun) send(ctx context.Context, batch syncObjects) {
	batch = batch.without(func(o *syncObject) bool {
		_, isSent := d.sent[o]
		return isSent
	})
	requests := make([]diff.Pair, len(batch))
	for i, o := range batch {
		requests[i] = o.request(resourceIn(d.cluster.kinds, o), false)
	}
	for i, v := range d.cluster.engine.DryRun(ctx, requests...) {
		d.sent[batch[i]] = v
	}
}

// effect returns the cluster's verdict on an object, or else what its manifests imply. The object may be nil.
func (d liveRun) effect(o *syncObject) verdict.Verdict {
	a, checked := d.found.answers[o]
	switch {
	case checked:
		return a.Verdict
	case o != nil && o.edited:
		return verdict.Implied(o.base, o.head)
	}
	return verdict.Verdict{Action: verdict.Unchanged}
}

func (d liveRun) findMissingNamespaces(ctx context.Context) {
	for _, o := range d.job.objects.where(isNamespace) {
		if _, checked := d.found.answers[o]; checked {
			d.missing[o.ID.Name] = d.effect(o).Action == verdict.Create
		} else if o.edited && o.Head != nil && !d.job.outside(o.ID) {
			stored, err := cluster.Get(ctx, d.cluster.client.Resource(namespaceResource), o.ID.Name)
			d.missing[o.ID.Name] = stored == nil && err == nil
		}
	}
}

// waitsFor names what an object needs among the inputs that the change puts in place, or returns "".
func (d liveRun) waitsFor(o *syncObject, inputs syncObjects) string {
	_, served := d.cluster.kinds.Resource(o.gvk())
	redefined := d.job.crds.redefines(o.ID.GroupKind)
	if crd, checked := d.found.answers[d.job.crds[o.ID.GroupKind]]; checked {
		redefined = crd.Accepted() && (crd.Action != verdict.Update || crd.Changes("spec"))
	}
	switch {
	case d.missing[o.ID.Namespace] && o.Head != nil:
		return "its namespace"
	case o.Head == nil:
		return ""
	case !served || redefined:
		return "its CRD"
	case !o.edited || !is(manifest.Pod, manifest.Claim)(o):
		return ""
	}
	for _, input := range inputs {
		switch named := slices.Contains(dependencies(o.head), input.ID); {
		case input.ID.GroupKind == manifest.StorageClass:
			if named && d.effect(input).Changes("allowVolumeExpansion") {
				return "its class"
			}
		case named && isAccount(input) && d.job.comesTooLate(input, o):
			// The deployer's own dry run does not find it either.
		case named && d.effect(input).Action == verdict.Create:
			return "its " + input.ID.Kind
		case input.ID.GroupKind == manifest.LimitRange && input.ID.Namespace == o.ID.Namespace,
			o.ID.GroupKind == manifest.Pod && isNamespace(input) && editsAdmission(input, o):
			return "its namespace's new rules"
		}
	}
	return ""
}

// lacked names what the cluster refused an object for lack of, if the change provides that, or returns "".
func (d liveRun) lacked(o *syncObject, v verdict.Verdict) string {
	switch {
	case hasCause(v, verdict.Taken) && !o.Policy.Apply.DryRunsFirst && slices.ContainsFunc(d.job.objects, d.givesUpFor(o)):
		return "the object that gives up what it takes"
	case hasCause(v, verdict.OverQuota) && affected(o, d.job.objects.where(is(manifest.Quota))):
		return "its namespace's new quota"
	case o.ID.Group == rbacv1.GroupName && o.Head != nil && cluster.IsAbsent(v.Err):
		if cluster.MissingPermission(v.Err) != "" && d.effect(d.job.byID[roleRef(o.head)]).Action == verdict.Create {
			return "its role"
		}
	}
	return ""
}

// givesUpFor returns a function that reports whether an edited object holds a node port, or the default, that another takes.
func (d liveRun) givesUpFor(taker *syncObject) func(*syncObject) bool {
	return func(o *syncObject) bool {
		stored := d.found.answers[o].Before
		isUpdated := o.edited && o.Head != nil && stored != nil
		if o == taker || !isUpdated || o.ID.GroupKind != taker.ID.GroupKind {
			return false
		}
		held := func(port int64) bool { return slices.Contains(manifest.NodePorts(stored), port) }
		return stored.Object["globalDefault"] == true || slices.ContainsFunc(manifest.NodePorts(taker.head), held)
	}
}

// readQuotas returns the quotas, before and after the change, of the namespaces in which a dry run alone cannot tell.
// Those that cannot be read are left to the dry runs.
func (d liveRun) readQuotas(ctx context.Context, toDryRun, workloads syncObjects) map[string][]*manifest.Object {
	grows := func(o *syncObject) bool {
		v := d.found.answers[o].Verdict
		growsInPlace := v.Accepted() && is(manifest.Claim, manifest.Service)(o)
		return o.edited && (v.Action == verdict.Create || growsInPlace)
	}
	count := map[string]int{}
	several := toDryRun.where(grows).where(func(o *syncObject) bool {
		count[o.ID.Namespace]++
		return count[o.ID.Namespace] > 1
	})
	names := slices.DeleteFunc(namespacesOf(slices.Concat(several, workloads)), func(name string) bool { return d.missing[name] })
	quotas := d.storedQuotas(ctx, names)
	for _, o := range d.job.editedInputs().where(is(manifest.Quota)) {
		quotas[o.ID.Namespace] = append(quotas[o.ID.Namespace], o.head)
	}
	return quotas
}

// storedQuotas lists those of each namespace only once.
func (d liveRun) storedQuotas(ctx context.Context, namespaces []string) map[string][]*manifest.Object {
	lists, _ := cluster.Map(namespaces, func(name string) ([]*manifest.Object, error) {
		return d.quotas.Get(name, func() ([]*manifest.Object, error) { return d.cluster.list(ctx, quotaResource, name) })
	})
	quotas := map[string][]*manifest.Object{}
	for i, name := range namespaces {
		quotas[name] = lists[i]
	}
	return quotas
}

// conflicting returns the objects that the cluster accepts one by one, and may not all together.
func (d liveRun) conflicting(toDryRun syncObjects, quotas map[string][]*manifest.Object) syncObjects {
	exclusive := toDryRun.where(isEdited).where(isExclusive)
	conflicting := exclusive.where(func(o *syncObject) bool {
		return slices.ContainsFunc(exclusive, func(other *syncObject) bool { return other != o && overlap(o, other) })
	})
	return conflicting.union(toDryRun.where(func(o *syncObject) bool {
		return o.edited && d.found.answers[o].Accepted() && slices.ContainsFunc(quotas[o.ID.Namespace], func(stored *manifest.Object) bool {
			quota := asQuota(stored)
			return quota != nil && len(usedOf(quota, o.head)) > 0
		})
	}))
}

// overlap reports whether two objects claim the same exclusive thing, on either side of the change.
func overlap(a, b *syncObject) bool {
	claims := func(o *syncObject) (all []string) {
		for _, m := range o.Manifests() {
			all = append(all, manifest.ClusterIPs(m.Object)...)
			for _, port := range manifest.NodePorts(m.Object) {
				all = append(all, fmt.Sprint(port))
			}
		}
		return all
	}
	others := claims(b)
	shared := slices.ContainsFunc(claims(a), func(claim string) bool { return slices.Contains(others, claim) })
	return a.ID.GroupKind == b.ID.GroupKind && (shared || a.ID.GroupKind == manifest.PriorityClass)
}

// adopt takes from the sandbox the answers that the cluster could not give.
func (d liveRun) adopt(mirrored *dryRunResults, conflicting syncObjects) {
	maps.DeleteFunc(mirrored.answers, func(o *syncObject, a answer) bool {
		refused := slices.Contains(conflicting, o) && d.found.answers[o].Accepted() && hasCause(a.Verdict, verdict.Taken, verdict.OverQuota)
		return d.waits[o] == "" && !refused
	})
	for o, a := range mirrored.answers {
		if d.waits[o] != "" {
			text := "A dry run cannot put " + d.waits[o] + " in place first, so the sandbox checked it and the cluster's webhooks did not."
			a.caveats = append(a.caveats, unverified(text))
			mirrored.answers[o] = a
		}
	}
	d.found.add(mirrored)
}
