package predict_test

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/clustertest"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/deployer/argocd"
	"github.com/org/diffbot/internal/deployer/flux"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/internal/predict"
	"github.com/org/diffbot/internal/report"
	"github.com/org/diffbot/internal/source/fetch"
)

// newTarget pairs two sets of manifests that kubectl deploys.
func newTarget(t *testing.T, mode, base, head string) *plan.Target {
	t.Helper()
	return pairUp(mode, clustertest.Objects(t, base), clustertest.Objects(t, head), nil)
}

// pairUp does what package plan does for one target. sync may be nil.
func pairUp(mode string, base, head []*manifest.Object, sync deployer.Sync) *plan.Target {
	clusterWide := map[schema.GroupKind]bool{}
	for _, o := range slices.Concat(base, head) {
		if manifest.KindOf(o) == manifest.CRD {
			clusterWide[manifest.Defined(o)] = manifest.String(o.Object, "spec", "scope") == "Cluster"
		}
	}
	pairs := map[manifest.ID]*plan.Pair{}
	for i, o := range slices.Concat(base, head) {
		m := &manifest.Manifest{Object: o.DeepCopy()}
		m.SetNamespace(cmp.Or(o.GetNamespace(), "default"))
		if kind := manifest.KindOf(o); manifest.ClusterScoped(kind) || clusterWide[kind] {
			m.SetNamespace("")
		}
		// A generated object keeps its pair when its hash changes.
		key := m.ID()
		if at := strings.LastIndex(key.Name, "-"); key.Group == "" && len(key.Name)-at == len("-0123456789") && at > 0 {
			key.Name = key.Name[:at]
		}
		pair := cmp.Or(pairs[key], &plan.Pair{})
		pairs[key] = pair
		pair.ID = m.ID()
		pair.Order = i
		if sync != nil {
			pair.Policy = sync.Policy(m.Object)
		}
		if i < len(base) {
			pair.Base = m
			pair.BasePolicy = pair.Policy
			pair.Keep = pair.Policy.Prune.Disabled
		} else {
			pair.Head = m
		}
	}
	byID := func(a, b *plan.Pair) int { return a.ID.Compare(b.ID) }
	return &plan.Target{Settings: plan.Settings{Mode: mode}, Pairs: slices.SortedFunc(maps.Values(pairs), byID)}
}

func pairNamed(t *testing.T, target *plan.Target, name string) *plan.Pair {
	t.Helper()
	i := slices.IndexFunc(target.Pairs, func(pair *plan.Pair) bool { return pair.ID.Name == name })
	if i < 0 {
		t.Fatalf("no object is named %s", name)
	}
	return target.Pairs[i]
}

// syncOf returns how a Flux Kustomization or an Argo CD Application applies.
func syncOf(t *testing.T, text string) deployer.Sync {
	t.Helper()
	m := &manifest.Manifest{Object: clustertest.Objects(t, text)[0]}
	var tool deployer.Tool = flux.Tool{}
	if m.GetKind() == "Application" {
		tool = argocd.Tool{}
	}
	app := tool.App(t.Context(), m, emptyRepository{})
	if app.Sync == nil {
		t.Fatalf("the deployer has no sync: %+v", app)
	}
	return app.Sync
}

type emptyRepository struct{}

func (emptyRepository) Find(context.Context, manifest.ID) (*manifest.Manifest, error) {
	return nil, deployer.ErrNotInRepository
}
func (emptyRepository) List(context.Context, schema.GroupKind, string) []*manifest.Manifest {
	return nil
}
func (emptyRepository) Git(context.Context, string, deployer.Revision, string) fetch.Ref {
	return fetch.Ref{}
}
func (emptyRepository) Open(context.Context, fetch.Ref) (fs.FS, error) { return fstest.MapFS{}, nil }
func (emptyRepository) Clusters() []deployer.Cluster                   { return nil }

// A result is a target as it is reported.
type result struct {
	diff.Target
	Err error
}

// runTarget reports on a target, which shares its cluster with some others.
func runTarget(ctx context.Context, servers *predict.Servers, target *plan.Target, others ...*plan.Target) result {
	return judgeWith(ctx, servers, report.Options{}, target, others...)
}

func judgeWith(ctx context.Context, servers *predict.Servers, options report.Options, target *plan.Target, others ...*plan.Target) result {
	outcome := servers.Predict(ctx, target, []*plan.Cluster{{Targets: append(others, target)}})
	var r result
	for _, reported := range report.Targets([]*plan.Target{target}, []predict.Outcome{outcome}, nil, options) {
		r.Target = reported
	}
	if r.Error != "" {
		r.Err = errors.New(r.Error)
	}
	return r
}
