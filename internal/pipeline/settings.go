package pipeline

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/apply"
	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/discover"
	"github.com/org/diffbot/internal/predict"
)

func (r *run) defaultMode() string {
	switch {
	case r.Mode != "":
		return r.Mode
	case r.Kubeconfig.Path != "" || r.Kubeconfig.Content != nil || r.Context != "" || r.likeKubectl():
		return diff.ModeLive
	}
	return diff.ModeSandbox
}

// configure says how a unit is judged. A flag overrides the configuration.
func (r *run) configure(u *unit) error {
	settings := r.config.For(u.Path)
	if settings.Mode == "" && settings.Context != "" {
		settings.Mode = diff.ModeLive
	}
	u.Mode, u.Changes = cmp.Or(r.Mode, settings.Mode, r.defaultMode()), []diff.Change{}
	u.assignedTo = settings.Context
	u.job = predict.Job{
		Mode: u.Mode, Context: cmp.Or(r.Context, settings.Context), KubeVersion: cmp.Or(r.KubeVersion, settings.KubeVersion),
		Namespace: r.Namespace, Namespaces: settings.Namespaces,
		Strategy: apply.Strategy{Manager: cmp.Or(r.FieldManager, settings.FieldManager)},
		Force:    r.Force || settings.Force != nil && *settings.Force,
		Fields:   r.config.Fields, FullRecreate: r.FullRecreate,
	}
	if r.ServerSide {
		u.job.Strategy.Method = apply.ServerSide
	}
	if u.discovered {
		// --context is for the roots that have none, or one run could send them all to one cluster.
		u.job.Context = cmp.Or(settings.Context, r.Context)
	}
	switch assigned := settings.Mode != "" && settings.Mode != diff.ModeSandbox; {
	case u.Mode == diff.ModeSandbox:
	case r.Fork && !r.config.Forks.Cluster:
		u.job.Refusal = errors.New("a pull request from a fork may not use a cluster, unless forks.cluster in the base's " + config.FileName + " allows it")
	case r.repo != nil && r.repo.configBroken:
		u.job.Refusal = errors.New("no cluster is used while the base's " + config.FileName + " is not valid, as it may confine this target")
	case u.discovered && !assigned && r.repo.roots > 1:
		u.job.Refusal = fmt.Errorf("this is one of %d roots, and nothing says that it belongs to this cluster: name it as a PATH, or give it a context under targets in %s", r.repo.roots, config.FileName)
	}
	u.job.Base.Sync, u.job.Head.Sync = syncs(u.found)
	extra, err := r.loadCRDs(settings)
	u.job.Base.Schema, u.job.Head.Schema = r.schemas(u, extra, false), r.schemas(u, extra, true)
	return err
}

// syncs returns how each side is deployed. Where the head has no deployer left, the base's says
// whether its objects go with it.
func syncs(t discover.Target) (base, head deployer.Sync) {
	if t.Base != nil {
		base = t.Base.Spec.Sync
	}
	if t.Head != nil {
		return base, t.Head.Spec.Sync
	}
	head = base
	head.NoPrune, head.Deleted = base.Orphan, base.Tool != ""
	return base, head
}
