// Package check tells what happens after a change is applied, from the objects of a whole cluster before
// and after it. It asks no server, and reports only what the change causes: a false alarm costs more than a miss.
//
// [Run] reads a cluster into a change (change.go), and passes that to each check:
//
//	broken.go      broken-reference, over the table in references.go
//	selector.go    broken-reference, for a Service's selector and named ports
//	cycle.go       broken-reference, for objects that wait for each other
//	ownedtwice.go  owned-twice
//	restarts.go    restarts
//	stale.go       stale-config
//	claims.go      strands-resources, and data-loss for a scale-down
//	handover.go    data-loss, for what a move may delete
//
// Before that, [Mentions] says which other targets of the cluster the checks need.
package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
)

// A Result is a server's view of one pair. Before or After is nil where no server gave one.
type Result struct {
	Action        diff.Action
	Before, After *manifest.Object
}

// A Finding is a note for the object that suffers, which the change may not touch.
type Finding struct {
	Target *plan.Target
	Pair   *plan.Pair
	Note   diff.Note
}

var checks = []func(*change) []Finding{
	brokenReferences,
	brokenSelectors,
	brokenProbes,
	cycles,
	ownedTwice,
	restarts,
	staleConfig,
	leftClaims,
	handOvers,
}

// Run returns what the checks find in a cluster. A pair with no result is taken as its manifests have it.
// more are the kinds of reference that deployers add to those of Kubernetes.
func Run(cluster *plan.Cluster, results map[*plan.Pair]Result, more ...Reference) []Finding {
	c := newChange(cluster, results, more)
	var findings []Finding
	for _, check := range checks {
		findings = append(findings, check(c)...)
	}
	return findings
}

func (o *object) finding(code, format string, args ...any) Finding {
	return Finding{Target: o.target, Pair: o.pair, Note: diff.Note{Code: code, Message: fmt.Sprintf(format, args...)}}
}

// label names an object in a message about another, with its namespace only if they differ in that.
func label(id manifest.ID, from *object) string {
	if id.Namespace == from.id.Namespace {
		id.Namespace = ""
	}
	return id.String()
}

// list joins names for a sentence, and counts those past the third.
func list(names []string) string {
	if len(names) > 4 {
		names = append(slices.Clone(names[:3]), fmt.Sprintf("%d more", len(names)-3))
	}
	last := len(names) - 1
	if last < 1 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:last], ", ") + " and " + names[last]
}
