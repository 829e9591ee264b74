// Package finding is the table of all that diffbot can find: notes.go has a row for each note on an object,
// and warnings.go one for each warning about a target or a run. docs/troubleshooting.md explains each code.
package finding

import (
	"slices"
	"strings"
)

// An Outcome is what a finding means for a merge.
type Outcome string

// The outcomes, gravest first.
const (
	Fails     Outcome = "fails"     // the sync or the workload will break
	Risky     Outcome = "risky"     // it applies, and a person should look
	Unchecked Outcome = "unchecked" // something that the change deploys was not seen
	Changes   Outcome = "changes"   // the change is not routine
	Harmless  Outcome = "harmless"
)

// A Row is one kind of finding. Rows that word one code in several ways have the same outcome.
type Row struct {
	Code    string
	Outcome Outcome
	// Wording may hold {subject}, {cause} and {detail}.
	Wording string
}

// A Warning says what a change may do that no verdict shows.
type Warning struct {
	Code, Subject, Cause string
	// Text is the whole sentence. It may hold a secret until the report is made.
	Text string
}

func (w Warning) String() string { return w.Text }

// Warn returns the row's warning. Few wordings need a detail.
func (r Row) Warn(subject, cause string, detail ...string) Warning {
	parts := strings.NewReplacer("{subject}", subject, "{cause}", cause, "{detail}", strings.Join(detail, " "))
	return Warning{Code: r.Code, Subject: subject, Cause: cause, Text: parts.Replace(r.Wording)}
}

// Distinct returns the warnings in the order of their text, each once, without those that are known.
func Distinct(all []Warning, known ...Warning) []Warning {
	sorted := slices.SortedFunc(slices.Values(all), func(a, b Warning) int { return strings.Compare(a.Text, b.Text) })
	return slices.DeleteFunc(slices.Compact(sorted), func(w Warning) bool { return slices.Contains(known, w) })
}

// FromRender wraps the sentences of a build.
func FromRender(texts []string) []Warning {
	var all []Warning
	for _, text := range texts {
		all = append(all, Warning{Code: NotRendered.Code, Text: text})
	}
	return all
}

var warnings []Row

func warning(code string, outcome Outcome, wording string) Row {
	row := Row{Code: code, Outcome: outcome, Wording: wording}
	warnings = append(warnings, row)
	return row
}
