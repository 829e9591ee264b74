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
	Routine   Outcome = "routine"   // only versions change, and what follows from them
	None      Outcome = "none"      // nothing changes
	// Harmless is for the findings that have no say in an outcome.
	Harmless Outcome = "harmless"
)

// A Row is one kind of finding. A report alone leads back to its outcome: the rows of a warning's code
// all have the same, and those of a note's code differ in their variant.
type Row struct {
	Code, Variant string
	Outcome       Outcome
	// Wording may hold {subject}, {cause} and {detail}.
	Wording string
	// AboutOne means that the sentence says "it" of the object, which does not fit a list of several.
	AboutOne bool
	Rank     Rank
	// Lead opens the sentence of a note that is a risk, with %s for the objects. Count follows their number, for a caveat.
	Lead, Count string
	// MayPass means that it fails only if the cluster differs from a guess, so nothing may say that it will.
	MayPass bool
}

// A Note qualifies the verdict on an object. Text is diffbot's own. Detail follows it, and may quote the server or a value.
type Note struct{ Code, Variant, Text, Detail string }

// Note returns the row's note.
func (r Row) Note(subject, cause string, detail ...string) Note {
	return Note{Code: r.Code, Variant: r.Variant, Text: r.Warn(subject, cause, detail...).Text}
}

// Quoting returns the note with a Detail.
func (n Note) Quoting(detail string) Note {
	n.Detail = detail
	return n
}

// A Warning says what a change may do that no verdict shows.
type Warning struct {
	Code, Subject, Cause string
	// Text is the whole sentence. It may hold a secret until the report is made.
	Text string
	// Fix is the setting that would end it, which Text gives too.
	Fix Fix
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

// All rows.
var (
	Notes    []Row
	Warnings []Row
)

func note(row Row) Row {
	Notes = append(Notes, row)
	return row
}

func warning(code string, outcome Outcome, wording string) Row {
	row := Row{Code: code, Outcome: outcome, Wording: wording, Rank: RankWarning}
	Warnings = append(Warnings, row)
	return row
}

// Find returns the row for a note or a warning of a report. What another version of diffbot wrote is never harmless.
func Find(rows []Row, code, variant string) Row {
	if i := slices.IndexFunc(rows, func(r Row) bool { return r.Code == code && r.Variant == variant }); i >= 0 {
		return rows[i]
	}
	return Row{Code: code, Variant: variant, Outcome: Unchecked, Rank: RankNote}
}

// Codes returns the codes of some rows in order, each once.
func Codes(rows []Row) []string {
	var codes []string
	for _, row := range rows {
		codes = append(codes, row.Code)
	}
	slices.Sort(codes)
	return slices.Compact(codes)
}
