package summary

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/org/diffbot/diff"
)

// A Severity is a class of risk.
type Severity int

// The severities, gravest first.
const (
	Failure Severity = iota
	Rejection
	DataLoss
	Recreation
	Deletion
	Warning // what the change may do that no verdict shows
)

// Label names the severity in a heading.
func (s Severity) Label() string {
	return [...]string{"Failed", "Rejected", "Data loss", "Deleted and created again", "Deleted", "Warnings"}[s]
}

// A Risk is something that a reviewer must know before merging, for all the objects it holds for.
type Risk struct {
	Severity Severity
	// Lead is what happens, and Rest goes on to say where and why.
	Lead, Rest Text
	// Places are the objects. A failure or a warning has Targets instead.
	Places  Places
	Targets []string
}

// Size is the number of objects, failures or warnings that the risk stands for, as the headline counts them.
func (r Risk) Size() int {
	if r.Severity == Warning {
		return 1
	}
	return max(1, len(r.Places), len(r.Targets))
}

// Names lists up to limit of the objects or targets that the sentence only counts.
func (r Risk) Names(limit int) Text {
	if len(r.Targets) > 2 {
		return identifiers(r.Targets, limit)
	}
	if objects := r.Places.objects(); len(objects) > 1 {
		return names(objects, limit)
	}
	if targets := r.Places.targets(); len(targets) > 2 {
		return identifiers(targets, limit)
	}
	return nil
}

// Complete reports whether the risk, with Names(limit), names every object, or every target if it has no objects.
func (r Risk) Complete(limit int) bool {
	return len(r.Targets) <= limit && len(r.Places.objects()) <= limit
}

// List says where the risk is, if its sentence does not.
func (r Risk) List(limit int) []Text {
	switch {
	case len(r.Targets) > 2:
		return []Text{r.Names(limit)}
	case r.Places.named():
		return nil
	}
	return r.Places.List(limit)
}

// Merge reduces risks to one for each severity, without the reasons.
func Merge(risks []Risk) []Risk {
	var merged []Risk
	for _, same := range groupBy(risks, func(r Risk) Severity { return r.Severity }) {
		all := Risk{Severity: same[0].Severity, Lead: say(same[0].Severity.Label())}
		for _, risk := range same {
			all.Places = append(all.Places, risk.Places...)
			all.Targets = append(all.Targets, risk.Targets...)
		}
		all.Targets = distinct(all.Targets, func(name string) string { return name })
		switch {
		case all.Severity == Warning:
			all.Rest = say(": " + Number(len(same)))
		case len(all.Targets) > 0:
			all.Rest = say(": %s", someTargets(all.Targets))
		case len(all.Places) > 0:
			all.Rest = say(": %s in %s", all.Places.subject(), someTargets(all.Places.targets()))
		}
		merged = append(merged, all)
	}
	return merged
}

func failures(report diff.Report) []Risk {
	var risks []Risk
	if report.Error != "" {
		risks = append(risks, Risk{Lead: say("The run failed, so the effect of this change is unknown"), Rest: say(": %s", prose(report.Error))})
	}
	failed := slices.DeleteFunc(slices.Clone(report.Targets), func(t diff.Target) bool { return t.Error == "" })
	for _, same := range groupBy(failed, func(t diff.Target) string { return fmt.Sprint(t.ErrorSource != nil, t.Error) }) {
		targets := distinct(same, targetName)
		lead := "%s could not be fully checked"
		if same[0].ErrorSource != nil {
			lead = "%s does not build"
			if len(targets) > 1 {
				lead = "%s do not build"
			}
		}
		risks = append(risks, Risk{Lead: say(lead, someTargets(targets)), Rest: say(": %s", prose(same[0].Error)), Targets: targets})
	}
	return risks
}

func (c placed) severity() (severity Severity, risky bool) {
	switch {
	case c.Action == diff.Rejected:
		return Rejection, true
	case c.Action != diff.Recreate && c.Action != diff.Delete:
		return 0, false
	case c.hasNote(diff.NoteDataLoss):
		return DataLoss, true
	case c.Action == diff.Recreate:
		return Recreation, true
	}
	return Deletion, true
}

func risks(changes []placed) []Risk {
	risky := slices.DeleteFunc(slices.Clone(changes), func(c placed) bool { _, risky := c.severity(); return !risky })
	var risks []Risk
	for _, same := range groupBy(risky, func(c placed) string { return fmt.Sprint(c.Action, c.hasNote(diff.NoteDataLoss), explain(c, false)) }) {
		first, places := same[0], placesOf(same)
		severity, _ := first.severity()
		lead := say("%s "+verb(first), places.subject())
		if severity == DataLoss {
			lead = say("Data loss: %s", lead)
		}
		rest := say(" in %s%s", someTargets(places.targets()), explain(first, len(places.objects()) > 1))
		risks = append(risks, Risk{Severity: severity, Lead: lead, Rest: rest, Places: places})
	}
	slices.SortStableFunc(risks, func(a, b Risk) int { return cmp.Compare(a.Severity, b.Severity) })
	return risks
}
