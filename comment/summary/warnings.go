package summary

import (
	"fmt"
	"slices"
	"strings"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/finding"
)

// failures gives one risk for each error. One that is the change's fault never reads like an outage.
func failures(ofRun string, targets []labeled) []Risk {
	var risks []Risk
	if ofRun != "" {
		risks = append(risks, Risk{
			Severity: Unchecked, Outcome: diff.OutcomeUnchecked, Lead: say("The effect of this change is unknown"), Rest: say(": %s", prose(ofRun)),
			advises: true,
		})
	}
	failed := slices.DeleteFunc(slices.Clone(targets), func(t labeled) bool { return t.Error == "" })
	for _, same := range groupBy(failed, func(t labeled) string { return fmt.Sprint(t.ErrorOutcome, t.ErrorSource != nil, t.Error) }) {
		first := same[0]
		risk := Risk{Severity: Fails, Outcome: first.ErrorOutcome, Rest: say(": %s", prose(first.Error)), targets: distinct(same, labelOf)}
		lead := "%s cannot be deployed"
		switch several := len(distinct(risk.targets, func(l label) string { return l.name })) > 1; {
		case first.ErrorOutcome != diff.OutcomeFails:
			risk.Severity = Unchecked
			lead = "%s could not be checked"
		case first.ErrorSource != nil && several:
			lead = "%s do not build"
		case first.ErrorSource != nil:
			lead = "%s does not build"
		}
		if first.ErrorSource != nil {
			risk.Sources = withFile(distinct(same, func(t labeled) diff.Source { return *t.ErrorSource }))
		}
		risk.Lead = say(lead, someTargets(risk.targets))
		risks = append(risks, risk)
	}
	return risks
}

// warnings gives one risk for each cause, however many targets it holds for.
func warnings(report diff.Report, targets []labeled) []Risk {
	type warning struct{ code, sentence string }
	type said struct {
		warning
		target label
	}
	var all []said
	ofRun := labeled{Target: diff.Target{Warnings: report.Warnings, WarningCodes: report.WarningCodes}}
	for _, target := range append([]labeled{ofRun}, targets...) {
		for i, sentence := range target.Warnings {
			w := warning{sentence: withoutTarget(sentence, target.Deployer)}
			if i < len(target.WarningCodes) {
				w.code = target.WarningCodes[i]
			}
			all = append(all, said{w, target.label})
		}
	}
	var risks []Risk
	for _, same := range groupBy(all, func(s said) warning { return s.warning }) {
		risk := warningRisk(same[0].code)
		risk.targets = slices.DeleteFunc(distinct(same, func(s said) label { return s.target }), func(l label) bool { return l == label{} })
		risk.Rest = say(": %s", prose(same[0].sentence))
		if len(risk.targets) > 0 {
			risk.Rest = say(" in %s%s", someTargets(risk.targets), risk.Rest)
		}
		risks = append(risks, risk)
	}
	return risks
}

func warningRisk(code string) Risk {
	risk := Risk{Severity: Warning, Outcome: finding.Find(finding.Warnings, code, "").Outcome, Lead: say("Warning"), rank: finding.RankWarning}
	switch {
	case code == finding.GuessedMove.Code:
		risk.Severity = LosesData
		risk.Lead = say("Data may be lost")
	case code == finding.HandOver.Code:
		risk.Severity = Risky
		risk.rank = finding.RankDataLoss
		risk.Lead = say("Objects may be deleted")
	case risk.Outcome == diff.OutcomeUnchecked:
		risk.Severity = Unchecked
		risk.Lead = say("Not checked")
	case risk.Outcome != diff.OutcomeChanges:
		risk.Severity = severityOf(risk.Outcome)
	}
	risk.advises = risk.Severity == LosesData
	return risk
}

// withoutTarget drops the opening of a warning that only names its target, which the risk does in the usual way.
func withoutTarget(sentence string, deployer *diff.Deployer) string {
	subjects := []string{"Its objects"}
	if d := deployer; d != nil {
		subjects = append(subjects, "The objects of "+d.Kind+" "+d.Namespace+"/"+d.Name, "The objects of "+d.Kind+" "+d.Name)
	}
	for _, subject := range subjects {
		opening := strings.TrimSuffix(finding.NotRendered.Warn(subject, "").Text, ".")
		sentence = strings.TrimPrefix(sentence, opening)
	}
	return sentence
}
