package pipeline

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/org/diffbot/diff/cluster"
	"github.com/org/diffbot/diff/verdict"
	"github.com/org/diffbot/internal/check"
	"github.com/org/diffbot/internal/discover"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/images"
	"github.com/org/diffbot/internal/input"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/internal/predict"
)

// discoverTargets returns no search where there is no repository to search.
func discoverTargets(ctx context.Context, use *services, change input.Change) (*discover.Search, discover.Found) {
	if change.Repository == nil {
		return nil, discover.Found{Targets: discover.Compare(ctx, change.Comparisons, use.discovery(change))}
	}
	search := discover.Start(ctx, *change.Repository, use.discovery(change), use.options.HeadOnly)
	return search, search.Targets(ctx, use.options.HeadOnly)
}

// discoverRelated builds the other targets of each cluster that the checks need.
func discoverRelated(ctx context.Context, search *discover.Search, planned plan.Plan) []discover.Target {
	if search == nil {
		return nil
	}
	var more []discover.Target
	for _, cluster := range planned.Clusters {
		names := slices.Concat(check.Mentions(cluster, references...), predict.Mentions(cluster), policyTexts(search, cluster))
		more = append(more, search.Related(ctx, cluster, names)...)
	}
	return more
}

// discoverHandedOver builds the targets that a change of owners may harm, down to the next level of deployers.
func discoverHandedOver(ctx context.Context, search *discover.Search, planned plan.Plan) []discover.Target {
	if search == nil {
		return nil
	}
	var more []discover.Target
	for _, cluster := range planned.Clusters {
		more = append(more, search.AtRisk(ctx, cluster)...)
		more = append(more, search.Related(ctx, cluster, check.HandOverMentions(cluster))...)
	}
	return more
}

// planInputs adds to each target what the flags, the configuration and its cluster say.
// The inputs of the first targets may be known from an earlier call.
func planInputs(ctx context.Context, use *services, change input.Change, found discover.Found, known []plan.Input) ([]plan.Input, error) {
	added := found.Targets[len(known):]
	var paths []string
	for _, target := range added {
		paths = append(paths, target.Path)
	}
	crds, err := change.CRDs(paths)
	if err != nil {
		return nil, err
	}
	inputs := slices.Clone(known)
	for i, in := range inputs {
		// The added targets may deploy a CRD that was not found, or of which only a copy was.
		in.CRDs = maps.Clone(in.CRDs)
		maps.DeleteFunc(in.CRDs, func(_ plan.CRDKey, crd *plan.Definition) bool { return crd == nil || !crd.Deployed })
		inputs[i].CRDs = moreCRDs(ctx, found.Targets[i], &in.Target, in.NeededCRDs())
	}
	for _, target := range added {
		in := target.Input
		in.GivenCRDs = crds[in.Path]
		in.Settings = change.Settings(in.Path, input.Choice{Discovered: !target.Named, Roots: len(found.Roots), Unselected: in.Unselected})
		in.Overrides = change.Overrides(in.Path)
		var served cluster.Kinds
		if use.asksCluster(in.Settings) {
			// The verdicts report a cluster that cannot be asked.
			if server, err := use.servers.Describe(ctx, in.Settings); err == nil {
				served, in.Overrides.ContextNamespace = server.Kinds, server.Namespace
			}
		}
		in.Namespaced = scopes(target, served, in.GivenCRDs)
		in.CRDs = moreCRDs(ctx, target, &in.Target, in.NeededCRDs())
		inputs = append(inputs, in)
	}
	return inputs, nil
}

const targetsAtOnce = 8

// predictTargets works on several targets at once. The servers bound the real concurrency.
func predictTargets(ctx context.Context, use *services, found discover.Found, planned plan.Plan) []predict.Outcome {
	outcomes := make([]predict.Outcome, len(planned.Targets))
	var done atomic.Int64
	var group errgroup.Group
	group.SetLimit(targetsAtOnce)
	for i, target := range planned.Targets {
		if target.Unselected && slices.ContainsFunc(target.Pairs, (*plan.Pair).Edited) {
			continue // Another job reports on it.
		}
		group.Go(func() error {
			use.progress(fmt.Sprintf("Checking %s (%d of %d done)", target.Name, done.Load(), len(outcomes)))
			outcomes[i] = use.servers.Predict(ctx, target, planned.ClustersOf(target))
			for len(outcomes[i].WantedCRDs) > 0 {
				target.CRDs = moreCRDs(ctx, found.Targets[i], target, outcomes[i].WantedCRDs)
				outcomes[i] = use.servers.Predict(ctx, target, planned.ClustersOf(target))
			}
			done.Add(1)
			return nil
		})
	}
	_ = group.Wait() // An error is part of its outcome.
	return outcomes
}

func checkClusters(ctx context.Context, planned plan.Plan, outcomes []predict.Outcome, lookup *images.Lookup) ([]check.Finding, []finding.Warning) {
	results := map[*plan.Pair]verdict.Verdict{}
	for _, outcome := range outcomes {
		for _, v := range outcome.Verdicts {
			results[v.Pair] = v.Verdict
		}
	}
	var findings []check.Finding
	var warnings []finding.Warning
	for _, cluster := range planned.Clusters {
		found, err := check.Run(ctx, cluster, results, references...)
		findings = append(findings, found...)
		if err != nil {
			warnings = append(warnings, finding.CheckFailed.Warn(cluster.Name, err.Error()))
		}
	}
	return append(findings, lookup.Findings(results)...), finding.Distinct(warnings)
}

// unusedRules remarks on the entries of the configuration that match nothing, which are most likely mistyped.
func unusedRules(change input.Change, search *discover.Search, found discover.Found, planned plan.Plan) []string {
	if search == nil || search.IsPartial() || len(planned.Targets) == 0 {
		return nil
	}
	roots := slices.Clone(found.Roots)
	var objects []*manifest.Object
	for _, target := range planned.Targets {
		roots = append(roots, target.Path)
		for _, pair := range target.Pairs {
			objects = append(objects, pair.Manifest().Object)
		}
	}
	return change.Config.Unused(roots, objects, search.Mentions)
}
