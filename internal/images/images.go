// Package images finds the images that a change brings and that do not exist.
//
// named.go reads the images of an object, and new.go picks those that are new to a cluster and may be sent
// to a registry. [Start] asks for them in the background, and [Lookup.Findings] collects what is proven.
package images

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/org/diffbot/diff/verdict"
	"github.com/org/diffbot/internal/check"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/internal/source/fetch"
)

const (
	// atOnce is for each registry, so that one which does not answer holds up no other.
	atOnce = 32
	// A run waits this long once it has nothing else to do, and less if no registry has answered at all.
	longestWait = 5 * time.Second
	silentWait  = 2 * time.Second
)

// A Lookup is the questions of one run. A nil Lookup finds nothing.
type Lookup struct {
	uses       []use
	registries *fetch.Registries
	cancel     context.CancelFunc
	done       chan struct{}

	mu      sync.Mutex
	missing map[question]fetch.Absence
}

// Start asks for the new images of all clusters, each once, and does not wait for the answers.
func Start(ctx context.Context, clusters []*plan.Cluster, mask Mask, registries *fetch.Registries) *Lookup {
	// With a deadline, the guard would take a slow host for a silent one, and fail other downloads from it.
	ctx, cancel := context.WithCancel(ctx)
	l := &Lookup{registries: registries, cancel: cancel, done: make(chan struct{}), missing: map[question]fetch.Absence{}}
	for _, cluster := range clusters {
		l.uses = append(l.uses, newUses(cluster, mask)...)
	}
	go l.askAll(ctx)
	return l
}

func (l *Lookup) askAll(ctx context.Context) {
	defer close(l.done)
	asked := map[question]bool{}
	byRegistry := map[string][]use{}
	for _, u := range l.uses {
		if !asked[u.question] {
			asked[u.question] = true
			registry := u.image.Repository.RegistryStr()
			byRegistry[registry] = append(byRegistry[registry], u)
		}
	}
	var registries sync.WaitGroup
	for _, uses := range byRegistry {
		registries.Go(func() { l.askRegistry(ctx, uses) })
	}
	registries.Wait()
}

func (l *Lookup) askRegistry(ctx context.Context, uses []use) {
	var group errgroup.Group
	group.SetLimit(atOnce)
	for _, u := range uses {
		group.Go(func() error {
			l.ask(ctx, u)
			return nil
		})
	}
	_ = group.Wait() // No question fails another.
}

func (l *Lookup) ask(ctx context.Context, u use) {
	absence, err := l.registries.Missing(ctx, u.image, u.former)
	if err != nil {
		slog.DebugContext(ctx, "image not checked", "image", u.text, "cause", err)
		return
	}
	slog.DebugContext(ctx, "image checked", "image", u.text, "exists", absence == nil)
	if absence != nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.missing[u.question] = *absence
	}
}

// Stop ends a lookup whose findings are not wanted.
func (l *Lookup) Stop() {
	if l != nil {
		l.cancel()
	}
}

// Findings ends the lookup, and returns a note for each object that the sync gives a missing image.
func (l *Lookup) Findings(results map[*plan.Pair]verdict.Verdict) []check.Finding {
	if l == nil {
		return nil
	}
	defer l.cancel()
	if !l.endsWithin(silentWait) && l.registries.Answered() {
		l.endsWithin(longestWait - silentWait)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	var findings []check.Finding
	for _, u := range l.uses {
		if absence, isMissing := l.missing[u.question]; isMissing && results[u.pair].Action != verdict.Unchanged {
			findings = append(findings, check.Finding{Target: u.target, Pair: u.pair, Note: finding.ImageMissing.Note(u.text, proof(absence))})
		}
	}
	return findings
}

func (l *Lookup) endsWithin(limit time.Duration) bool {
	select {
	case <-l.done:
		return true
	case <-time.After(limit):
		return false
	}
}

func proof(absence fetch.Absence) string {
	switch {
	case absence.Served == "":
		return "lists that repository's tags"
	case strings.Contains(absence.Served, ":"):
		return "serves the base's digest"
	}
	return "serves the tag " + absence.Served
}
