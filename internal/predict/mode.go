// Package predict decides which API server judges each object, and fills the sandbox when it is that one.
//
// [Runner.Judge] pairs a target's objects (pair.go) and then, by mode:
//
//	sandbox  applies the base to the sandbox (seed.go)
//	live     asks the cluster, and turns to a copy for what only a real apply would make ready (live.go)
//	mirror   copies the cluster's objects into the sandbox (mirror.go)
//
// A filled sandbox is a stage (stage.go), on which the head is judged in the order of an apply.
// The verdicts themselves all come from package diff.
package predict

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/apply"
	"github.com/org/diffbot/internal/cluster"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/manifest"
	"github.com/org/diffbot/internal/once"
)

// A Side is a target at one revision.
type Side struct {
	Objects []*manifest.Object
	// Unresolved names the variables that are left in an object.
	Unresolved map[*manifest.Object][]string
	Sync       deployer.Sync
	// Schema finds a CRD outside Objects, or returns nil. It may be nil itself.
	Schema func(schema.GroupVersionKind) *manifest.Object
}

// A Job is one target to judge.
type Job struct {
	Mode, Context, KubeVersion string
	Base, Head                 Side
	// Namespace is for objects that name none, where the deployer has no say.
	Namespace string
	// Namespaces, if not empty, are the only ones that are read from a cluster.
	Namespaces []string
	// Strategy and Force, where set, override what is known of the deployer.
	Strategy apply.Strategy
	Force    bool
	// Arriving are the namespaces and CRDs that other targets bring to the same cluster.
	Arriving []*manifest.Object
	// Fields returns the fields of an object to ignore and to mask. It may be nil.
	Fields       func(manifest.ID) (ignore, mask []string)
	FullRecreate bool
	// Refusal, if set, is why no server may be asked.
	Refusal error
}

// A Result is the verdicts on a target. They are complete even if Err is set.
type Result struct {
	Changes     []diff.Change
	KubeVersion string
	Remarks     []string
	Err         error
}

// A Runner holds the servers that the targets of one run share. It is safe for concurrent use.
type Runner struct {
	Kubeconfig cluster.Kubeconfig
	Sandboxes  Sandboxes

	clusters once.Map[[2]string, *connection]
	boxes    once.Map[string, *box]
	mu       sync.Mutex
	started  []Server
}

// A run is one job in progress.
type run struct {
	Job
	runner *Runner
	items  []*item
	result Result
	faults []string
}

// Judge returns the changes in a target, in the order of kind, namespace and name.
func (r *Runner) Judge(ctx context.Context, job Job) Result {
	run := &run{Job: job, runner: r}
	switch {
	case job.Refusal != nil:
		run.giveUp(job.Refusal)
	case job.Mode == diff.ModeSandbox:
		run.inSandbox(ctx)
	default:
		run.againstCluster(ctx)
	}
	for _, it := range run.items {
		if change := it.finish(); change.Action != diff.Unchanged || len(change.Notes) > 0 || change.Ignored > 0 {
			run.result.Changes = append(run.result.Changes, change)
		}
	}
	if len(run.faults) > 0 {
		run.result.Err = errors.New(strings.Join(run.faults, "; "))
	}
	return run.result
}

// Close stops the sandboxes.
func (r *Runner) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, server := range r.started {
		server.Stop()
	}
	r.started = nil
}

func (r *run) inSandbox(ctx context.Context) {
	if r.pair(cluster.Kinds{}, ""); !slices.ContainsFunc(r.items, (*item).needsVerdict) {
		return
	}
	box, err := r.runner.box(ctx, r.KubeVersion)
	if err != nil {
		r.giveUp(err)
		return
	}
	r.result.KubeVersion = box.version
	r.pair(box.kinds, "")
	redefined := r.redefined()
	r.rehearse(ctx, box, r.where(func(it *item) bool {
		return it.needsVerdict() || !it.judged && it.Head != nil && redefined[it.id.GroupKind]
	}))
}

// giveUp reports what the manifests imply, when no server can be asked at all.
func (r *run) giveUp(err error) {
	r.pair(cluster.Kinds{}, "")
	r.fail(r.where((*item).needsVerdict), err)
}

// fail records a failure, and gives the items that are still open the change that their manifests imply.
func (r *run) fail(items []*item, err error) {
	r.fault(err)
	for _, it := range items {
		if !it.judged && it.needsVerdict() {
			r.imply(it, "No server checked it; the target's error says why.")
		}
	}
}

func (r *run) fault(err error) {
	if err != nil && !slices.Contains(r.faults, err.Error()) {
		r.faults = append(r.faults, err.Error())
	}
}

func (r *run) remark(text string) {
	if !slices.Contains(r.result.Remarks, text) {
		r.result.Remarks = append(r.result.Remarks, text)
	}
}

func (r *run) where(keep func(*item) bool) []*item { return filter(r.items, keep) }

func filter(items []*item, keep func(*item) bool) []*item {
	return slices.DeleteFunc(slices.Clone(items), func(it *item) bool { return !keep(it) })
}

// compare has an engine judge some items.
func (r *run) compare(ctx context.Context, engine *diff.Engine, items []*item, seeded bool) {
	pairs := make([]diff.Pair, len(items))
	for i, it := range items {
		pairs[i] = it.Pair
	}
	changes, err := engine.Compare(ctx, pairs, diff.Options{FullRecreate: r.FullRecreate, Seeded: seeded})
	r.fault(err)
	for i, it := range items {
		it.change, it.judged = changes[i], true
	}
}
