// Package check tells what happens after a change is applied, from the objects of a whole cluster before
// and after it. It asks no server, and reports only what the change causes: a false alarm costs more than a miss.
//
// [Run] reads a cluster into a change (change.go), and passes that to each check. A check is a file that
// registers a function, as restarts.go does, and its note is a row in package finding.
//
// Before that, [Mentions] says which other targets of the cluster the checks need.
package check

import (
	"context"
	"errors"

	"github.com/org/diffbot/diff/verdict"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
)

// A Finding is a note for the object that suffers, which the change may not touch.
type Finding struct {
	Target *plan.Target
	Pair   *plan.Pair
	Note   finding.Note
}

// A check returns what it has found, even with an error.
type check func(context.Context, *change) ([]Finding, error)

var checks []check

func register(c check) { checks = append(checks, c) }

// Run returns what the checks find in a cluster. A pair with no verdict is taken as its manifests have it.
// A check that fails stops no other. more are the references that deployers add to those of Kubernetes.
func Run(ctx context.Context, cluster *plan.Cluster, results map[*plan.Pair]verdict.Verdict, more ...Reference) ([]Finding, error) {
	c := newChange(cluster, results, more)
	var findings []Finding
	var errs []error
	for _, run := range checks {
		found, err := run(ctx, c)
		findings = append(findings, found...)
		errs = append(errs, err)
	}
	return findings, errors.Join(errs...)
}

func (o *deployedObject) finding(row finding.Row, subject, cause string) Finding {
	return Finding{Target: o.target, Pair: o.pair, Note: row.Note(subject, cause)}
}

// label names an object in a message about another, with its namespace only if they differ in that.
func label(id manifest.ID, from *deployedObject) string {
	if id.Namespace == from.id.Namespace {
		id.Namespace = ""
	}
	return id.String()
}
