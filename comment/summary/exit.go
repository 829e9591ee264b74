package summary

import (
	"errors"
	"fmt"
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

// FailOn holds the actions and note codes that end in [ExitChanged]. The zero value holds none.
type FailOn struct {
	actions []diff.Action
	codes   []string
}

var noteCodes = finding.Codes(finding.Notes)

var failOnChoices = "use any, none, or a list of actions (create, update, rename, recreate, delete, rejected) and note codes (" +
	strings.Join(noteCodes, ", ") + ")"

// ParseFailOn reads "any", "none", or actions and note codes separated by commas or white space.
// "any" stands for every action, and for no note.
func ParseFailOn(list string) (FailOn, error) {
	words := strings.FieldsFunc(list, func(c rune) bool { return c == ',' || unicode.IsSpace(c) })
	if len(words) == 0 {
		return FailOn{}, errors.New("fail-on is empty: " + failOnChoices)
	}
	var f FailOn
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
			if !slices.Contains(noteCodes, word) {
				return FailOn{}, fmt.Errorf("unknown fail-on value %q: %s", word, failOnChoices)
			}
			f.codes = append(f.codes, word)
		}
	}
	return f, nil
}

// Matches lists what a report has of the things that f names, such as "1 to delete" and "2 with data-loss".
func (f FailOn) Matches(report diff.Report) []string {
	var named diff.Target
	noted := map[string]int{}
	for _, change := range placeChanges(labelTargets(report)...) {
		if slices.Contains(f.actions, change.Action) {
			named.Changes = append(named.Changes, change.Change)
		}
		for _, code := range noteCodes {
			if slices.Contains(f.codes, code) && change.hasNote(code) {
				noted[code]++
			}
		}
	}
	matches := Count(named).phrases()
	for _, code := range noteCodes {
		if noted[code] > 0 {
			matches = append(matches, Number(noted[code])+" with "+code)
		}
	}
	return matches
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
