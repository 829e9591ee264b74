package diff

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/org/diffbot/diff/cluster"
	"github.com/org/diffbot/diff/verdict"
	"github.com/org/diffbot/internal/secret"
)

// A Pair is one object before and after a change, and how it is deployed.
type Pair = verdict.Pair

// An Engine sends dry runs to one API server.
type Engine struct {
	client dynamic.Interface
}

// NewEngine returns an engine whose transport refuses every write that is not a dry run.
func NewEngine(config *rest.Config) (*Engine, error) {
	client, err := dynamic.NewForConfig(cluster.Guard(config, cluster.DryRun))
	if err != nil {
		return nil, err
	}
	return &Engine{client}, nil
}

// DryRun returns a verdict for each pair, in their order. They still hold secrets: only [Describe] masks those.
func (e *Engine) DryRun(ctx context.Context, pairs ...Pair) []verdict.Verdict {
	reader := cluster.NewReader(e.client)
	for _, pair := range pairs {
		// A hook that is to run is never compared with a stored object.
		isCompared := !pair.Hook || pair.Head == nil
		if isCompared && pair.Stored == nil {
			reader.Expect(pair.Resource, cmp.Or(pair.Head, pair.Base).GetNamespace())
		}
	}
	verdicts := make([]verdict.Verdict, len(pairs))
	cluster.Each(len(pairs), func(i int) { verdicts[i] = verdict.DryRun(ctx, e.client, reader, pairs[i]) })
	return verdicts
}

// Compare returns a change for each pair, in their order, unchanged ones included.
// They are complete even if there is an error, which is as in [Describe].
func (e *Engine) Compare(ctx context.Context, pairs []Pair, options Options) ([]Change, error) {
	options.Secrets = cmp.Or(options.Secrets, &secret.Set{})
	verdicts := e.DryRun(ctx, pairs...)
	for _, v := range verdicts {
		options.Learn(v.Base, v.Head, v.Before)
	}
	return Describe(verdicts, slices.Repeat([]Options{options}, len(verdicts)))
}

// Implied returns the change that a pair's manifests suggest. No server has checked it.
func Implied(pair Pair, options Options) Change {
	change, _ := describe(verdict.Implied(pair.Base, pair.Head), options)
	return change
}
