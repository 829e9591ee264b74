// Package report turns what was found out about a change into the targets of a [diff.Report].
//
// Until here nothing is masked and nothing is left out, so no verdict depends on an ignore rule.
// [Targets] learns every secret of the run, and then has diff.Describe word each verdict (changes.go).
// Whether a change is routine is decided from its values as they were before that (outcome.go).
package report

import (
	"errors"
	"slices"
	"strings"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/diff/cluster"
	"github.com/org/diffbot/diff/verdict"
	"github.com/org/diffbot/internal/check"
	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/internal/predict"
	"github.com/org/diffbot/internal/secret"
	"github.com/org/diffbot/render"
)

// Options say what a report leaves out, hides and spells out.
type Options struct {
	Config       config.Config
	FullRecreate bool
	Decrypted    secret.Decrypted

	// learned, if set, holds the secrets of the manifests.
	learned *secret.Set
}

// Targets returns the report's targets. outcomes[i] is for targets[i]. A target that is not selected is left out,
// unless the change does something to one of its objects.
func Targets(targets []*plan.Target, outcomes []predict.Outcome, findings []check.Finding, options Options) []diff.Target {
	w := newWriter(options, targets, outcomes)
	w.evidence = newEvidence(targets, outcomes)
	for _, target := range targets {
		if len(target.Notes) == 0 || target.Unselected {
			continue
		}
		for _, pair := range noteHolders(target, targets) {
			w.addNotes(pair, target.Notes...)
		}
	}
	for _, found := range findings {
		w.addNotes(found.Pair, found.Note)
	}
	suffixes := w.suffixHider(targets)
	reported := []diff.Target{}
	for i, target := range targets {
		if t := w.target(target, outcomes[i]); !target.Unselected || len(t.Changes)+t.Silenced > 0 {
			replaceIn(&t, suffixes)
			reported = append(reported, t)
		}
	}
	return reported
}

// noteHolders returns what gets a note about a whole target: its deployer object, or without one its first edited object.
func noteHolders(target *plan.Target, targets []*plan.Target) []*plan.Pair {
	var holders []*plan.Pair
	if target.Deployer != nil {
		holders = deployerPairs(target, targets)
	}
	if len(holders) > 0 || len(target.Pairs) == 0 {
		return holders
	}
	first := max(0, slices.IndexFunc(target.Pairs, (*plan.Pair).Edited))
	return target.Pairs[first : first+1]
}

// deployerPairs returns where a target's deployer object is deployed. Its namesakes in other clusters count only if there is no other.
func deployerPairs(target *plan.Target, targets []*plan.Target) []*plan.Pair {
	var near, far []*plan.Pair
	for _, other := range targets {
		i := slices.IndexFunc(other.Pairs, func(pair *plan.Pair) bool { return pair.ID == *target.Deployer })
		switch {
		case i < 0:
		case slices.ContainsFunc(other.Clusters, func(name string) bool { return slices.Contains(target.Clusters, name) }):
			near = append(near, other.Pairs[i])
		default:
			far = append(far, other.Pairs[i])
		}
	}
	if len(near) > 0 {
		return near
	}
	return far
}

// A writer holds what all targets of a report share.
type writer struct {
	Options
	secrets *secret.Set
	// notes are those that are not part of a verdict.
	notes    map[*plan.Pair][]verdict.Note
	evidence evidence
}

// newWriter learns the secrets of every object, since an unedited Secret's value may turn up in an edited object.
// There are no outcomes where no server was asked.
func newWriter(options Options, targets []*plan.Target, outcomes []predict.Outcome) writer {
	w := writer{Options: options, secrets: options.learned, notes: map[*plan.Pair][]verdict.Note{}}
	if w.secrets == nil {
		w.secrets = &secret.Set{}
		w.learnManifests(targets)
	}
	for i, outcome := range outcomes {
		for _, v := range outcome.Verdicts {
			if v.Before != nil && targets[i].Settings.Mode != diff.ModeSandbox {
				w.view(v.Pair, nil).Learn(&manifest.Object{Object: verdict.Normalize(v.Before)})
			}
		}
	}
	return w
}

func (w writer) learnManifests(targets []*plan.Target) {
	w.secrets.AddDecrypted(w.Decrypted)
	w.learnUnrendered(targets)
	for _, target := range targets {
		cluster.Each(len(target.Pairs), func(k int) {
			pair := target.Pairs[k]
			view := w.view(pair, nil)
			view.Learn(pair.Manifest().Object)
			if pair.Base != nil && pair.Head != nil && pair.Edited() {
				view.Learn(pair.Base.Object)
			}
		})
	}
}

func (w writer) addNotes(pair *plan.Pair, notes ...verdict.Note) {
	for _, note := range notes {
		if !slices.Contains(w.notes[pair], note) {
			w.notes[pair] = append(w.notes[pair], note)
		}
	}
}

func (w writer) target(target *plan.Target, outcome predict.Outcome) diff.Target {
	w.Config = w.Config.At(target.Path)
	t := diff.Target{
		Name: target.Name, Path: target.Path, Chart: target.Chart, Mode: target.Settings.Mode, KubeVersion: outcome.KubeVersion,
	}
	if len(target.Clusters) == 1 {
		t.Cluster = target.Clusters[0]
	} else {
		t.Clusters = target.Clusters
	}
	if id := target.Deployer; id != nil {
		t.Deployer = &diff.Deployer{Kind: id.Kind, Namespace: id.Namespace, Name: id.Name}
	}
	changes := w.changes(target, outcome)
	t.Changes = changes.shown
	t.Ignored = changes.ignored
	t.Silenced = changes.silenced
	t.Outcome = changes.outcome
	if target.Unselected {
		return t
	}

	var errs []string
	for _, err := range []error{target.Err, outcome.Err, changes.err} {
		if err != nil {
			errs = append(errs, err.Error())
		}
	}
	t.Error = w.secrets.Scrub(strings.Join(errs, "; "))
	switch {
	case render.IsFault(target.Err):
		t.ErrorOutcome = diff.OutcomeFails
	case t.Error != "":
		// A server that gives no verdict has refused nothing.
		t.ErrorOutcome = diff.OutcomeUnchecked
	}
	if located, found := errors.AsType[locatedError](target.Err); found {
		t.ErrorSource = source(located.Origin())
	}
	for _, warning := range slices.Concat(target.Warnings, outcome.Warnings) {
		if w.Config.SilencesWarning(warning.Code) {
			t.Silenced++
			continue
		}
		t.Warnings = append(t.Warnings, w.secrets.Scrub(warning.Text))
		t.WarningCodes = append(t.WarningCodes, warning.Code)
	}
	t.OnFailure = onFailure(target, outcome.Verdicts)
	t.Remarks = w.scrub(target.Moves, outcome.Remarks, apiVersionRemarks(target))
	if len(target.Moves) > 0 {
		t.Outcome = diff.OutcomeChanges
	}
	if len(t.Changes) > 0 {
		t.Remarks = append(t.Remarks, w.scrub(target.Remarks, changes.remarks())...)
	}
	return t
}

type locatedError interface {
	error
	Origin() manifest.Origin
}

func source(origin manifest.Origin) *diff.Source {
	if origin.File == "" {
		return nil
	}
	return &diff.Source{File: origin.File, Line: origin.Line}
}

func (w writer) scrub(lists ...[]string) []string {
	var scrubbed []string
	for _, text := range slices.Concat(lists...) {
		scrubbed = append(scrubbed, w.secrets.Scrub(text))
	}
	return scrubbed
}

// Manifests returns, for each target, the objects that its head deploys, masked as in a diff.
func Manifests(targets []*plan.Target, options Options) [][]map[string]any {
	w := newWriter(options, targets, nil)
	suffixes := w.suffixHider(targets)
	manifests := make([][]map[string]any, len(targets))
	for i, target := range targets {
		for _, pair := range target.Pairs {
			if pair.Head == nil || pair.Policy.Apply.Skipped() {
				continue
			}
			fields := w.masked(pair, pair.Head)
			manifest.ReplaceStrings(fields, suffixes.Replace)
			manifests[i] = append(manifests[i], fields)
		}
	}
	return manifests
}
