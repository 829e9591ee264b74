package summary

import (
	"slices"
	"strings"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/finding"
)

// headline gives the answer. It counts objects only where there is nothing graver to say.
func headline(report diff.Report, risks []Risk, counts Counts) string {
	if report.Error != "" {
		return "the run failed"
	}
	var answers []string
	if report.Outcome == diff.OutcomeFails {
		answers = append(answers, failureAnswer(risks))
	}
	if answer := dataAnswer(risks); answer != "" {
		answers = append(answers, answer)
	}
	if len(answers) == 0 && report.Outcome == diff.OutcomeRisky {
		answers = append(answers, "needs a look")
	}
	if report.Outcome == diff.OutcomeUnchecked || len(OfSeverity(risks, Unchecked)) > 0 {
		answers = append(answers, "not fully checked")
	}
	switch {
	case len(answers) > 0:
		answer := strings.Join(answers, ", ")
		return strings.ToUpper(answer[:1]) + answer[1:]
	case report.Outcome == diff.OutcomeRoutine:
		return "Routine"
	case report.Outcome == diff.OutcomeNone:
		return "no changes"
	}
	phrases := counts.phrases()
	if warnings := len(OfSeverity(risks, Warning)); warnings > 0 {
		phrases = append(phrases, Quantity(warnings, "warning"))
	}
	isSilenced := report.Silenced > 0 || slices.ContainsFunc(report.Targets, func(t diff.Target) bool { return t.Silenced > 0 })
	switch {
	case len(phrases) > 0:
		return strings.Join(phrases, ", ")
	case isSilenced:
		return "Not routine, as rules leave out a part"
	}
	return "Not routine"
}

func failureAnswer(risks []Risk) string {
	failing := slices.DeleteFunc(slices.Clone(risks), func(r Risk) bool { return r.Outcome != diff.OutcomeFails })
	if len(failing) > 0 && !slices.ContainsFunc(failing, func(r Risk) bool { return !r.mayPass }) {
		return "may fail"
	}
	return "will fail"
}

func dataAnswer(risks []Risk) string {
	switch losses := OfSeverity(risks, LosesData); {
	case slices.ContainsFunc(losses, func(r Risk) bool { return r.destroys }):
		return "loses data"
	case len(losses) > 0:
		return "may lose data"
	}
	return ""
}

// advice says what the failures block, and then what to do about the gravest risk.
func advice(risks []Risk, targets []labeled) []Text {
	var lines []Text
	blocked := slices.DeleteFunc(slices.Clone(targets), func(t labeled) bool { return blocks(t) == "" })
	for _, same := range groupBy(blocked, blocks) {
		lines = append(lines, say("If %s fails: %s", anyOf(distinct(same, labelOf)), prose(blocks(same[0]))))
	}
	if len(risks) == 0 || risks[0].advises {
		return lines
	}
	if step := nextSteps[risks[0].Severity]; step != "" {
		lines = append(lines, say(step))
	}
	return lines
}

func anyOf(labels []label) Text {
	if len(labels) == 1 {
		return someTargets(labels)
	}
	return say("any of %s", someTargets(labels))
}

// blocks says what else a target's failure holds up. Without a deployer, nobody knows.
func blocks(t labeled) string {
	switch {
	case t.Deployer == nil:
		return ""
	case t.ErrorOutcome == diff.OutcomeFails && len(t.Changes) == 0:
		return "Nothing of it is applied, and what runs now stays as it is."
	}
	return t.OnFailure
}

var nextSteps = map[Severity]string{
	Fails:     "Before you merge, correct what fails.",
	LosesData: "Before you merge, back up the data or keep what holds it.",
	Unchecked: "Review that part yourself, or run diffbot again if an outage was the cause.",
}

// withoutNoise returns the targets with only the changes that count. An edit of a release's values is counted
// in the objects that it changes.
func withoutNoise(targets []labeled) []labeled {
	targets = slices.Clone(targets)
	rendered := map[diff.Deployer]bool{}
	for i, target := range targets {
		targets[i].Changes = slices.DeleteFunc(slices.Clone(target.Changes), func(c diff.Change) bool { return !placed{Change: c}.counts() })
		if target.Chart != nil && target.Deployer != nil && Count(targets[i].Target) != (Counts{}) {
			rendered[*target.Deployer] = true
		}
	}
	for i, target := range targets {
		targets[i].Changes = slices.DeleteFunc(target.Changes, func(c diff.Change) bool {
			return rendered[diff.Deployer{Kind: c.Kind, Namespace: c.Namespace, Name: c.Name}] && editsOnlyValues(c)
		})
	}
	return targets
}

func editsOnlyValues(change diff.Change) bool {
	isOther := func(field string) bool {
		return !valuesField.MatchString(field) && !slices.Contains(change.RoutineFields, field)
	}
	return change.Action == diff.Update && len(change.Fields) > 0 && !slices.ContainsFunc(change.Fields, isOther)
}

// guessesCluster is true of a target whose deletes rest on a guess about its cluster.
func guessesCluster(t labeled) bool {
	return slices.Contains(t.WarningCodes, finding.GuessedDelete.Code)
}
