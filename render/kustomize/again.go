package kustomize

import (
	"context"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/render/worker"
)

type substitution struct {
	Objects  []Object
	Settings deployer.Substitution
}

var substituteTask = worker.Define("substitute", func(_ *worker.Parent, job substitution) Result {
	objects, _, err := substitute(job.Objects, job.Settings)
	if err != nil {
		return Result{Error: &Error{Message: err.Error()}}
	}
	return Result{Objects: objects}
})

func init() { substituteTask.Register() }

// Substitute fills in the variables of objects that were built without, and keeps their order.
func Substitute(ctx context.Context, workers *worker.Pool, objects []Object, settings deployer.Substitution) (Result, error) {
	return substituteTask.Run(ctx, workers, nil, substitution{objects, settings})
}
