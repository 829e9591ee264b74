package predict

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/cluster"
	"github.com/org/diffbot/internal/manifest"
)

// A mirror is a stage that is filled with copies from a cluster.
type mirror struct {
	*stage
	cluster *connection
	// stored holds each subject as the cluster has it: none for a new object, two for a rename.
	stored map[*item][]*manifest.Object
	// existing are the subjects' namespaces that the cluster has.
	existing []string
	// unlisted are the kinds that admission consults and the cluster did not give up.
	unlisted map[schema.GroupKind]bool
}

// mirror judges some items against copies of the cluster's objects. It adds those that it may not read to withheld.
func (r *run) mirror(ctx context.Context, c *connection, subjects []*item, withheld map[*item]string) {
	m := &mirror{stage: &stage{run: r}, cluster: c, stored: map[*item][]*manifest.Object{}, unlisted: map[schema.GroupKind]bool{}}
	if m.fetch(ctx, subjects, withheld); len(m.subjects) == 0 {
		return
	}
	var err error
	if m.box, err = r.runner.box(ctx, r.sandboxVersion(c)); err != nil {
		r.fail(m.subjects, err)
		return
	}
	if r.result.KubeVersion = m.box.version; m.box.version != c.version && c.version != "" {
		r.remark(fmt.Sprintf("The cluster runs Kubernetes %s, but the sandbox judged as %s.", c.version, m.box.version))
	}
	m.beforeCRDs = m.putStored
	m.perform(ctx, m.fill)
	redefined := r.redefined()
	for _, it := range m.subjects {
		if redefined[it.id.GroupKind] || arriving(r.Arriving, it.id.GroupKind) != nil {
			// What the new CRD does to an object is this change's doing, though the manifest is the same.
			it.change.Notes = slices.DeleteFunc(it.change.Notes, func(n diff.Note) bool { return n.Code == diff.NoteDrift })
			it.change.DriftFields = nil
		}
		if m.restsOnUnlisted(it) {
			it.note(diff.NoteUnverified, "The cluster's classes could not be read. Its class is assumed to exist and to allow this, and no default one is filled in.")
		}
		if it.arrives() && pins(it.Head) && m.pinsAnew(it) {
			it.note(diff.NoteUnverified, "Whether the port or address that it pins is free in the cluster was not checked.")
		}
	}
}

func (r *run) sandboxVersion(c *connection) string {
	return cmp.Or(r.KubeVersion, r.runner.Sandboxes.nearest(c.version))
}

// fetch reads the subjects from the cluster, and keeps those that it could read.
func (m *mirror) fetch(ctx context.Context, subjects []*item, withheld map[*item]string) {
	reader := cluster.NewReader(m.cluster.client)
	for _, it := range subjects {
		reader.Expect(it.Resource, it.id.Namespace)
	}
	found, errs := make([][]*manifest.Object, len(subjects)), make([]error, len(subjects))
	cluster.Each(len(subjects), func(i int) {
		it := subjects[i]
		for _, name := range it.names() {
			stored, err := reader.Get(ctx, it.Resource, it.id.Namespace, name)
			if errs[i] = cmp.Or(errs[i], err); stored != nil && err == nil {
				found[i] = append(found[i], stored)
			}
		}
	})
	for i, it := range subjects {
		switch err := errs[i]; {
		case err == nil:
			m.subjects, m.stored[it] = append(m.subjects, it), found[i]
		case apierrors.IsForbidden(err) && m.Mode == diff.ModeMirror:
			withheld[it] = cluster.Explain(err)
		default:
			m.fault(errors.New("an object could not be read: " + cluster.Explain(err)))
			m.imply(it, "It could not be read from the cluster: "+cluster.Explain(err)+".")
		}
	}
}

// names returns the names under which the cluster may have an item.
func (it *item) names() []string {
	var names []string
	for _, o := range []*manifest.Object{it.Base, it.Head} {
		if o != nil && o.GetName() != "" && !it.Resource.Empty() && !it.unborn && manifest.Unaddressable(o) == "" {
			names = append(names, o.GetName())
		}
	}
	return slices.Compact(names)
}

func (m *mirror) pinsAnew(it *item) bool {
	if len(m.stored[it]) == 0 {
		return true
	}
	live := m.stored[it][0]
	return slices.ContainsFunc(manifest.NodePorts(it.Head), func(port int64) bool { return !slices.Contains(manifest.NodePorts(live), port) }) ||
		slices.ContainsFunc(manifest.ClusterIPs(it.Head), func(ip string) bool { return !slices.Contains(manifest.ClusterIPs(live), ip) })
}

func (m *mirror) fill(ctx context.Context) error {
	for _, step := range []func(context.Context) error{m.copyDefinitions, m.copyNamespaces, m.copyAdmission} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return m.putStored(ctx, slices.DeleteFunc(slices.Clone(m.subjects), is(manifest.CRD)))
}

func (m *mirror) putStored(ctx context.Context, items []*item) error {
	for _, it := range items {
		if err := m.put(ctx, m.stored[it]...); err != nil {
			return err
		}
	}
	return nil
}

func (m *mirror) put(ctx context.Context, objects ...*manifest.Object) error {
	for _, o := range objects {
		if resource, served := m.kinds.Resource(o.GroupVersionKind()); served {
			if err := m.box.Put(ctx, resource.GroupResource(), o); err != nil {
				return err
			}
		}
	}
	return nil
}
