package pipeline

import (
	"context"
	"maps"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/diff/cluster"
	"github.com/org/diffbot/internal/discover"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
)

// findCRDs gives each target of a plan the definitions that the next stage needs.
func findCRDs(ctx context.Context, found discover.Found, planned plan.Plan, needed func(*plan.Target) []plan.CRDKey) {
	var group errgroup.Group
	group.SetLimit(targetsAtOnce)
	for i, target := range planned.Targets {
		group.Go(func() error {
			target.CRDs = moreCRDs(ctx, found.Targets[i], target, needed(target))
			return nil
		})
	}
	_ = group.Wait() // A CRD that cannot be had is no error.
}

// moreCRDs returns the definitions that a target has, and those of some more kinds.
func moreCRDs(ctx context.Context, found discover.Target, target *plan.Target, keys []plan.CRDKey) map[plan.CRDKey]*plan.Definition {
	more := plan.Target{GivenCRDs: target.GivenCRDs, CRDs: map[plan.CRDKey]*plan.Definition{}}
	maps.Copy(more.CRDs, target.CRDs)
	for _, key := range keys {
		if _, searched := more.CRD(key); !searched {
			more.CRDs[key] = found.FindCRD(ctx, key)
		}
	}
	return more.CRDs
}

// scopes says which of a target's kinds have a namespace: by its cluster, the given CRDs, or the repository.
func scopes(target discover.Target, served cluster.Kinds, given []*manifest.Object) map[schema.GroupKind]bool {
	namespaced := map[schema.GroupKind]bool{}
	for _, crd := range given {
		namespaced[manifest.Defined(crd)] = manifest.DefinesNamespaced(crd)
	}
	for kind := range target.Kinds() {
		_, isGiven := namespaced[kind]
		if inCluster, known := served.Lookup(kind); known {
			namespaced[kind] = inCluster.Namespaced
		} else if inRepository, known := target.IsNamespaced(kind); known && !isGiven {
			namespaced[kind] = inRepository
		}
	}
	return namespaced
}
