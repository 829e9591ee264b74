package predict

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/client-go/dynamic"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/cluster"
	"github.com/org/diffbot/internal/manifest"
)

// A connection is a cluster, seen through a client that the mode's guard confines.
type connection struct {
	version, namespace string
	kinds              cluster.Kinds
	client             dynamic.Interface
	engine             *diff.Engine
}

// Connect starts to reach a job's cluster, so that it need not wait for the builds.
func (r *Runner) Connect(ctx context.Context, job Job) {
	if job.Mode != diff.ModeSandbox && job.Refusal == nil {
		go func() { _, _ = r.connection(ctx, job) }()
	}
}

func (r *Runner) connection(ctx context.Context, job Job) (*connection, error) {
	return r.clusters.Get([2]string{job.Mode, job.Context}, func() (*connection, error) {
		access := cluster.ReadOnly
		if job.Mode == diff.ModeLive {
			access = cluster.DryRun
		}
		config, namespace, err := cluster.Load(r.Kubeconfig, job.Context, access)
		if err != nil {
			return nil, err
		}
		c := &connection{namespace: namespace}
		if c.kinds, c.version, err = cluster.Discover(ctx, config); err != nil {
			return nil, err
		}
		if c.engine, err = diff.NewEngine(config); err != nil {
			return nil, err
		}
		c.client, err = dynamic.NewForConfig(config)
		return c, err
	})
}

// againstCluster judges in live or mirror mode.
func (r *run) againstCluster(ctx context.Context) {
	c, err := r.runner.connection(ctx, r.Job)
	if err != nil {
		r.giveUp(err)
		return
	}
	// A proxy may hide the version, and an empty one would mean that no server was asked.
	r.result.KubeVersion = cmp.Or(c.version, "1.x")
	r.pair(c.kinds, c.namespace)
	withheld := map[*item]string{}
	subjects := r.where(func(it *item) bool {
		if why := r.withhold(it); why != "" && !it.judged {
			withheld[it] = why
			return false
		}
		return !it.judged && r.locateInCluster(it, c)
	})
	if r.Mode == diff.ModeLive {
		r.live(ctx, c, subjects, withheld)
	} else {
		r.mirror(ctx, c, subjects, withheld)
	}
	r.doubtOldRules(subjects)
	r.againstBase(ctx, c, withheld)
}

// withhold says why an item must not be compared with the cluster, or returns "".
func (r *run) withhold(it *item) string {
	namespace := it.id.Namespace
	if it.id.GroupKind == manifest.Namespace {
		namespace = it.id.Name
	}
	if len(r.Namespaces) > 0 && !slices.Contains(r.Namespaces, namespace) {
		return "it is outside the target's namespaces"
	}
	// The cluster has the values in the clear, and a diff against it would print them.
	if it.Head != nil || it.id.GroupKind != manifest.Secret {
		return it.opaque()
	}
	return ""
}

// locateInCluster sets where an item is kept. It reports false if it had to settle the item instead.
func (r *run) locateInCluster(it *item, c *connection) bool {
	gvk := it.subject().GroupVersionKind()
	var served bool
	if it.Resource, served = c.kinds.Resource(gvk); served {
		return true
	}
	it.Resource, served = c.kinds.Preferred(gvk.GroupKind())
	own := r.ownCRD(it.id.GroupKind)
	switch {
	case it.Head != nil && (own != nil && own.Head != nil || arriving(r.Arriving, it.id.GroupKind) != nil):
		return true
	case c.kinds.Broken(gvk.Group):
		r.fault(fmt.Errorf("the cluster's API group %s does not answer", gvk.Group))
		r.imply(it, "It could not be checked: its API group does not answer.")
	case it.Head != nil:
		r.reject(it, fmt.Sprintf("apiVersion: the cluster does not serve %s in %s", gvk.Kind, gvk.GroupVersion()))
	case served:
		return true
	default:
		it.leave()
	}
	return false
}

// live asks the cluster. A dry run creates nothing, so what depends on something that comes with
// it is judged in the sandbox, next to copies from the cluster.
func (r *run) live(ctx context.Context, c *connection, subjects []*item, withheld map[*item]string) {
	dependedOn := is(manifest.Namespace, manifest.CRD, manifest.PriorityClass, manifest.RuntimeClass, manifest.StorageClass, manifest.LimitRange)
	r.compare(ctx, c.engine, filter(subjects, dependedOn), false)
	awaited := r.awaited(ctx, c)
	waits := map[*item]string{}
	r.compare(ctx, c.engine, filter(subjects, func(it *item) bool {
		if it.judged {
			return false
		}
		if what := it.waitsFor(awaited); what != "" {
			waits[it], it.unborn = what, what == itsNamespace
		} else if _, served := c.kinds.Resource(it.subject().GroupVersionKind()); !served && it.Head != nil {
			waits[it] = "its CRD"
		}
		return waits[it] == ""
	}), false)
	if len(waits) == 0 {
		return
	}
	version := r.result.KubeVersion
	r.mirror(ctx, c, filter(subjects, func(it *item) bool { return waits[it] != "" }), withheld)
	r.result.KubeVersion = version
	for it, what := range waits {
		if it.judged && it.change.Action != diff.Unchanged {
			it.note(diff.NoteUnverified, "A dry run cannot put "+what+" in place first, so the sandbox judged it and the cluster's webhooks did not.")
		}
	}
}

// againstBase judges in the sandbox, against the base revision, what the cluster cannot be asked about.
func (r *run) againstBase(ctx context.Context, c *connection, withheld map[*item]string) {
	items := r.where(func(it *item) bool { return withheld[it] != "" })
	if edited := filter(items, (*item).needsVerdict); len(edited) > 0 {
		if box, err := r.runner.box(ctx, r.sandboxVersion(c)); err != nil {
			r.fail(edited, err)
		} else {
			r.rehearse(ctx, box, edited)
		}
	}
	for _, it := range items {
		if !it.judged {
			it.leave()
		}
		how := "It is compared with the base revision, not the cluster: "
		if it.Base == nil {
			how = "It is taken to be new, and is not compared with the cluster: "
		}
		it.note(diff.NoteUnverified, how+withheld[it]+".")
	}
}
