package summary

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/finding"
)

// The exit statuses.
const (
	ExitOK      = 0
	ExitChanged = 1
	ExitFailed  = 2
)

// FailOn holds the outcomes, actions and codes that end in [ExitChanged]. The zero value holds none.
type FailOn struct {
	outcomes []diff.Outcome
	actions  []diff.Action
	codes    []string
}

var (
	noteCodes    = finding.Codes(finding.Notes)
	warningCodes = finding.Codes(finding.Warnings)
	gateOutcomes = []diff.Outcome{diff.OutcomeFails, diff.OutcomeRisky, diff.OutcomeUnchecked, diff.OutcomeChanges}
)

var failOnChoices = "use any, none, or a list of outcomes (fails, risky, unchecked, changes), " +
	"actions (create, update, rename, recreate, delete, rejected), note codes (" + strings.Join(noteCodes, ", ") +
	") and warning codes (" + strings.Join(warningCodes, ", ") + ")"

// ParseFailOn reads "any", "none", or outcomes, actions and codes separated by commas or white space.
// "any" stands for every action. An action or a note may hide in what was not seen, so each brings "unchecked" with it.
func ParseFailOn(list string) (FailOn, error) {
	words := strings.FieldsFunc(list, func(c rune) bool { return c == ',' || unicode.IsSpace(c) })
	if len(words) == 0 {
		return FailOn{}, errors.New("fail-on is empty: " + failOnChoices)
	}
	var f FailOn
	var namesNote bool
	for _, word := range words {
		switch action := diff.Action(word); action {
		case "none":
			if len(words) > 1 {
				return FailOn{}, errors.New("fail-on cannot combine none with another value")
			}
		case "any":
			f.actions = append(f.actions, diff.Create, diff.Update, diff.Rename, diff.Recreate, diff.Delete)
		case diff.Update:
			f.actions = append(f.actions, diff.Update, diff.Rename)
		case diff.Create, diff.Rename, diff.Recreate, diff.Delete, diff.Rejected:
			f.actions = append(f.actions, action)
		default:
			switch {
			case slices.Contains(gateOutcomes, diff.Outcome(word)):
				f.outcomes = append(f.outcomes, diff.Outcome(word))
			case slices.Contains(noteCodes, word), slices.Contains(warningCodes, word):
				f.codes = append(f.codes, word)
				namesNote = namesNote || slices.Contains(noteCodes, word)
			default:
				return FailOn{}, fmt.Errorf("unknown fail-on value %q: %s", word, failOnChoices)
			}
		}
	}
	if namesNote || len(f.actions) > 0 {
		f.outcomes = append(f.outcomes, diff.OutcomeUnchecked)
	}
	return f, nil
}

func (f FailOn) names(outcomes ...diff.Outcome) bool {
	return slices.ContainsFunc(outcomes, func(outcome diff.Outcome) bool { return slices.Contains(f.outcomes, outcome) })
}

// Matches lists what a report has of the things that f names, such as "1 to delete" and "2 with data-loss".
// It holds only numbers, codes and diffbot's own words.
func (f FailOn) Matches(report diff.Report) []string {
	report = report.WithOutcomes()
	matches := slices.Concat(f.matchErrors(report), f.matchChanges(report), f.matchWarnings(report))
	silenced := report.Silenced
	outcomes := []diff.Outcome{report.Outcome}
	for _, target := range report.Targets {
		silenced += target.Silenced
		outcomes = append(outcomes, target.Outcome)
	}
	if silenced > 0 && f.names(diff.OutcomeChanges) {
		matches = append(matches, Number(silenced)+" left out by the configuration")
	}
	// An outcome can rest on what is no finding of its own, such as objects that only change owners.
	if i := slices.IndexFunc(outcomes, func(outcome diff.Outcome) bool { return f.names(outcome) }); i >= 0 && len(matches) == 0 {
		matches = append(matches, "the outcome "+string(outcomes[i]))
	}
	return matches
}

func (f FailOn) matchErrors(report diff.Report) []string {
	var matches []string
	if report.Error != "" && f.names(diff.OutcomeUnchecked) {
		matches = append(matches, "a run that failed")
	}
	var failed int
	for _, target := range report.Targets {
		if target.Error != "" && f.names(target.ErrorOutcome) {
			failed++
		}
	}
	if failed > 0 {
		matches = append(matches, Number(failed)+" with an error")
	}
	return matches
}

func (f FailOn) matchChanges(report diff.Report) []string {
	var named diff.Target
	noted := map[string]int{}
	for _, target := range report.Targets {
		for _, change := range target.Changes {
			if slices.Contains(f.actions, change.Action) || f.names(change.ActionOutcomes()...) {
				named.Changes = append(named.Changes, change)
			}
			counted := map[string]bool{}
			for _, note := range change.Notes {
				if (slices.Contains(f.codes, note.Code) || f.names(note.Outcome())) && !counted[note.Code] {
					counted[note.Code] = true
					noted[knownCode(note.Code, noteCodes)]++
				}
			}
		}
	}
	matches := Count(named).phrases()
	for _, code := range slices.Sorted(maps.Keys(noted)) {
		matches = append(matches, Number(noted[code])+" with "+code)
	}
	return matches
}

func (f FailOn) matchWarnings(report diff.Report) []string {
	var matches []string
	add := func(warnings, codes []string) {
		for i, outcome := range diff.WarningOutcomes(warnings, codes) {
			var code string
			if i < len(codes) {
				code = codes[i]
			}
			switch {
			case !slices.Contains(f.codes, code) && !f.names(outcome):
			case outcome == diff.OutcomeUnchecked:
				matches = append(matches, "something that was not checked ("+knownCode(code, warningCodes)+")")
			default:
				matches = append(matches, "the warning "+code)
			}
		}
	}
	add(report.Warnings, report.WarningCodes)
	for _, target := range report.Targets {
		add(target.Warnings, target.WarningCodes)
	}
	slices.Sort(matches)
	return slices.Compact(matches)
}

// knownCode keeps the text of a saved report out of a job's log.
func knownCode(code string, known []string) string {
	if slices.Contains(known, code) {
		return code
	}
	return "an unknown code"
}

// ExitStatus is [ExitFailed] for an error or a rejected object, whatever failOn says.
func ExitStatus(report diff.Report, failOn FailOn) int {
	if Failed(report) || Count(report.Targets...).Rejected > 0 {
		return ExitFailed
	}
	if len(failOn.Matches(report)) > 0 {
		return ExitChanged
	}
	return ExitOK
}
