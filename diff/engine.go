package diff

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/diff/verdict"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/secret"
)

// A Pair is one object before and after a change, and how it is deployed.
type Pair struct {
	// Base is nil for an added object, or when the base is unknown. Head is nil for a removed one.
	// Both carry their namespace just if their kind has one. If their names differ, Head replaces Base.
	Base, Head *unstructured.Unstructured
	// Resource is where the server keeps the kind, in the version of Head.
	Resource schema.GroupVersionResource
	// Method is "server-side", "client-side" or "replace". It and FieldManager are read from the
	// stored object when empty.
	Method, FieldManager string
	// Force means that the deployer recreates the object when the server refuses the update.
	Force bool
	// Ignore and Mask select fields, as in spec.containers[*].image, to leave out or to hide.
	// If a path in Mask is not valid, every value of the object is hidden.
	Ignore, Mask []string
	// IgnoreManagers leaves out the fields that these field managers own.
	IgnoreManagers []string
}

// Options apply to all pairs of a comparison.
type Options struct {
	// FullRecreate shows a recreate as the whole object deleted and created, not just what differs.
	FullRecreate bool
	// Seeded means that the server was filled from the base manifests, so nothing on it is drift,
	// and the addresses that it assigned are made up.
	Seeded bool
}

// An Engine judges changes against one API server.
type Engine struct {
	engine *verdict.Engine
}

// NewEngine returns an engine whose transport refuses every write that is not a dry run.
func NewEngine(config *rest.Config) (*Engine, error) {
	engine, err := verdict.NewEngine(config)
	if err != nil {
		return nil, err
	}
	return &Engine{engine}, nil
}

// Compare returns a change for each pair, in their order, unchanged ones included.
//
// The changes are complete even if there is an error. It says why the server could not judge some
// objects; those have the change that their manifests imply, with an unverified note. It also names
// the paths that are not valid.
func (e *Engine) Compare(ctx context.Context, pairs []Pair, options Options) ([]Change, error) {
	requests := make([]verdict.Pair, len(pairs))
	for i, pair := range pairs {
		requests[i] = verdict.Pair{
			Base: pair.Base, Head: pair.Head, Resource: pair.Resource, Force: pair.Force, Seeded: options.Seeded,
			Applier: apply.Applier{Strategy: apply.Strategy{Method: pair.Method, Manager: pair.FieldManager}},
		}
	}
	verdicts := e.engine.Judge(ctx, requests)

	var secrets secret.Set
	var errs []error
	views := make([]verdict.View, len(pairs))
	for i, pair := range pairs {
		var err error
		views[i], err = pair.view(options, &secrets)
		errs = append(errs, err)
		views[i].Learn(pair.Base, pair.Head, verdicts[i].Before)
	}
	changes := make([]Change, len(pairs))
	var failures []string
	for i, v := range verdicts {
		var failure string
		changes[i], failure = Describe(v, views[i])
		if failure != "" {
			failures = append(failures, failure)
		}
	}
	return changes, errors.Join(verdict.Summarize(failures), errors.Join(errs...))
}

// Implied returns the change that a pair's manifests suggest. No server has checked it.
func Implied(pair Pair, options Options) Change {
	v := verdict.Implied(pair.Base, pair.Head)
	view, err := pair.view(options, &secret.Set{})
	if err != nil {
		v = v.With(verdict.Note{Code: finding.Unverified.Code, Text: err.Error()})
	}
	change, _ := Describe(v, view)
	return change
}

var everyField = field.MustParse("*")

func (p Pair) view(options Options, secrets *secret.Set) (verdict.View, error) {
	ignore, ignoreErr := field.ParseAll(p.Ignore...)
	mask, maskErr := field.ParseAll(p.Mask...)
	if maskErr != nil {
		mask = everyField
	}
	view := verdict.View{Ignore: ignore, IgnoreManagers: p.IgnoreManagers, Mask: mask, Secrets: secrets, FullRecreate: options.FullRecreate}
	return view, errors.Join(ignoreErr, maskErr)
}
