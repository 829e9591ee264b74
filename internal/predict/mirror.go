package predict

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/diff/cluster"
	"github.com/org/diffbot/diff/verdict"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
)

// mirror checks some objects in the sandbox, against copies of the cluster's.
func (s *Servers) mirror(ctx context.Context, j *job, c *connection, toDryRun, workloads syncObjects) *dryRunResults {
	found := newResults()
	if len(toDryRun)+len(workloads) == 0 {
		return found
	}
	copies := readCopies(ctx, j, c, toDryRun.union(workloads).union(j.editedInputs()))
	for _, o := range toDryRun.union(workloads) {
		switch err := copies.errs[o]; {
		case err == nil:
		case apierrors.IsForbidden(err) && j.Settings.Mode == diff.ModeMirror:
			found.unread[o] = cluster.Explain(err)
		case o.pending:
			found.errors = append(found.errors, "an object could not be read: "+cluster.Explain(err))
			found.answers[o] = answer{Verdict: o.implied("It could not be read from the cluster: ", cluster.Explain(err))}
		}
	}
	wasRead := func(o *syncObject) bool { return copies.errs[o] == nil }
	toDryRun, workloads = toDryRun.where(wasRead), workloads.where(wasRead)
	if len(toDryRun)+len(workloads) == 0 {
		return found
	}
	box, err := s.sandbox(ctx, s.versionFor(j.Settings, c.version))
	if err != nil {
		found.add(unchecked(toDryRun, err))
		return found
	}
	if box.version != c.version && c.version != "" {
		found.remarks = []string{fmt.Sprintf("The cluster runs Kubernetes %s, but the sandbox checked as %s.", c.version, box.version)}
	}
	found.add(runSession(ctx, box, j, &mirrorLoader{copies}, toDryRun, workloads))
	found.remarks = append(found.remarks, copies.remarks...)
	found.errors = append(found.errors, copies.errors...)
	return found
}

// A mirrorLoader fills the sandbox with copies from a cluster.
type mirrorLoader struct{ *copies }

func (m *mirrorLoader) load(ctx context.Context, s *session) ([]*manifest.Object, error) {
	if err := m.loadDefinitions(ctx, s); err != nil {
		return nil, err
	}
	for name, namespace := range m.namespaces {
		var err error
		if namespace != nil {
			err = s.store.put(ctx, namespace)
		} else {
			err = s.store.putPlaceholder(ctx, manifest.ID{GroupKind: manifest.Namespace, Name: name}, nil)
		}
		if err != nil {
			return nil, err
		}
	}
	m.holdNodePorts(ctx, s)

	var users []*manifest.Object
	for _, o := range s.users() {
		users = slices.Concat(users, manifest.Objects(o.Manifests()), m.stored[o])
	}
	inputs := m.readInputs(ctx, s.store.kinds, slices.Concat(s.toDryRun.without(hasPods), s.workloads), users)
	if err := s.store.put(ctx, inputs...); err != nil {
		return nil, err
	}
	if err := m.loadExact(ctx, s, s.toDryRun.without(isCRD)); err != nil {
		return nil, err
	}
	// A controller makes the default ServiceAccount, and the deployer makes one that is a hook.
	unknown := func(id manifest.ID) bool {
		isMadeLater := id.Name == defaultAccount || s.job.byID[id] != nil
		return m.unlisted[id.GroupKind] || id.GroupKind == serviceAccount && isMadeLater
	}
	for _, user := range users {
		if err := fillDependencies(ctx, s.store, user, unknown); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(inputs, func(o *manifest.Object) bool { return manifest.KindOf(o) != manifest.Quota }), nil
}

func (m *mirrorLoader) loadDefinitions(ctx context.Context, s *session) error {
	for kind, all := range customKinds(s.toDryRun) {
		served, known := m.cluster.kinds.Lookup(kind)
		if !known {
			continue
		}
		crd, err := cluster.Get(ctx, m.cluster.client.Resource(crdResource), served.Resource+"."+kind.Group)
		if m.failed(err) {
			crd = cmp.Or(findCRD(s.job, all, plan.Head), findCRD(s.job, all, plan.Base))
		}
		if err := s.definitions.define(ctx, all, plan.Head, crd); err != nil {
			return err
		}
	}
	return nil
}

// holdNodePorts has the sandbox allocate the ports of the stored Services, which putting a copy in place does not.
func (m *mirrorLoader) holdNodePorts(ctx context.Context, s *session) {
	if !slices.ContainsFunc(s.toDryRun, func(o *syncObject) bool { return o.edited && hasFixedPort(o.head) }) {
		return
	}
	for _, o := range s.toDryRun.where(is(manifest.Service)) {
		var ports []any
		for _, port := range slices.Compact(slices.Sorted(slices.Values(manifest.NodePorts(m.previous(o))))) {
			ports = append(ports, map[string]any{"name": fmt.Sprint("p", port), "port": port, "nodePort": port})
		}
		if len(ports) > 0 && len(m.stored[o]) > 0 {
			holder := placeholder(o.ID, nil)
			holder.Object["spec"] = map[string]any{"type": "NodePort", "ports": ports}
			// A port outside the sandbox's range cannot be held, or taken.
			_, _ = s.store.apply(ctx, deployer.Policy{Apply: deployer.ApplyPolicy{Strategy: apply.Strategy{Method: apply.Replace}}}, holder, nil)
		}
	}
}

func (m *mirrorLoader) loadExact(ctx context.Context, s *session, all syncObjects) error {
	for _, o := range all {
		if err := s.store.put(ctx, m.stored[o]...); err != nil {
			return err
		}
	}
	return nil
}

func (m *mirrorLoader) previous(o *syncObject) *manifest.Object {
	if len(m.stored[o]) > 0 {
		return m.stored[o][0]
	}
	return o.base
}

func (m *mirrorLoader) annotate(_ *session, o *syncObject, a answer) answer {
	if !a.Accepted() {
		return a
	}
	unlisted := func(class schema.GroupKind) bool { return m.unlisted[class] }
	consultsClass := a.Action != verdict.Update || a.Changes(claimSize)
	if !hasPods(o) && consultsClass && slices.ContainsFunc(Classes(o.ID.GroupKind), unlisted) {
		a.caveats = append(a.caveats, unverified(
			"The cluster's classes could not be read. Its class is assumed to exist and to allow this, and no default one is filled in."))
	}
	if hasFixedPort(o.head) && hasNewFixedPort(o.head, a.Before) {
		a.caveats = append(a.caveats, unverified("Whether the port or address that it names is free in the cluster was not checked."))
	}
	if o.ID.GroupKind == manifest.Service && asksForTwoFamilies(o.head, a.Verdict) {
		a.caveats = append(a.caveats, unverified("The sandbox has both IPv4 and IPv6. Which of them the cluster has was not checked."))
	}
	return a
}

// hasNewFixedPort reports whether a Service fixes a port or an address that its stored version, which may be nil, does not have.
func hasNewFixedPort(service, stored *manifest.Object) bool {
	newPort := func(port int64) bool { return !slices.Contains(manifest.NodePorts(stored), port) }
	newAddress := func(address string) bool { return !slices.Contains(manifest.ClusterIPs(stored), address) }
	return slices.ContainsFunc(manifest.NodePorts(service), newPort) || slices.ContainsFunc(manifest.ClusterIPs(service), newAddress)
}

func asksForTwoFamilies(service *manifest.Object, v verdict.Verdict) bool {
	policy := manifest.String(service.Object, "spec", "ipFamilyPolicy")
	isDualStack := policy != "" && policy != "SingleStack"
	return isDualStack && (v.Action != verdict.Update || v.Changes("spec.ipFamilies"))
}
