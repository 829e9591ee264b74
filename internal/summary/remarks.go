package summary

import "github.com/org/diffbot/diff"

// A statement is a sentence and the targets that it is about: none, if it is about the run.
type statement struct {
	sentence Text
	targets  []string
}

// statements gives each distinct sentence once.
func statements(ofRun []string, targets []diff.Target, of func(diff.Target) []string) []statement {
	type said struct{ sentence, target string }
	var all []said
	for _, sentence := range ofRun {
		all = append(all, said{sentence, ""})
	}
	for _, target := range targets {
		for _, sentence := range of(target) {
			all = append(all, said{sentence, targetName(target)})
		}
	}
	var list []statement
	for _, same := range groupBy(all, func(s said) string { return s.sentence }) {
		names := distinct(same, func(s said) string { return s.target })
		if names[0] == "" {
			names = names[1:]
		}
		list = append(list, statement{prose(same[0].sentence), names})
	}
	return list
}

func remarks(report diff.Report) []Text {
	var lines []Text
	for _, s := range statements(report.Remarks, report.Targets, func(t diff.Target) []string { return t.Remarks }) {
		line := s.sentence
		if len(s.targets) > 0 {
			line = say("%s: %s", identifiers(s.targets, namesInNote), line)
		}
		lines = append(lines, line)
	}
	return lines
}

func warnings(report diff.Report) []Risk {
	var risks []Risk
	for _, s := range statements(report.Warnings, report.Targets, func(t diff.Target) []string { return t.Warnings }) {
		rest := say(": %s", s.sentence)
		if len(s.targets) > 0 {
			rest = say(" for %s%s", someTargets(s.targets), rest)
		}
		risks = append(risks, Risk{Severity: Warning, Lead: say("Warning"), Rest: rest, Targets: s.targets})
	}
	return risks
}
