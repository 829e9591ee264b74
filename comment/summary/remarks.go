package summary

import "github.com/org/diffbot/internal/finding"

// A statement is a sentence and the targets that it is about: none, if it is about the run.
type statement struct {
	sentence Text
	targets  []label
}

// statements gives each distinct sentence once.
func statements(ofRun []string, targets []labeled, of func(labeled) []string) []statement {
	type said struct {
		sentence string
		target   label
	}
	var all []said
	for _, sentence := range ofRun {
		all = append(all, said{sentence: sentence})
	}
	for _, target := range targets {
		for _, sentence := range of(target) {
			all = append(all, said{sentence, target.label})
		}
	}
	var list []statement
	for _, same := range groupBy(all, func(s said) string { return s.sentence }) {
		labels := distinct(same, func(s said) label { return s.target })
		if labels[0] == (label{}) {
			labels = labels[1:]
		}
		list = append(list, statement{prose(same[0].sentence), labels})
	}
	return list
}

func remarks(ofRun []string, targets []labeled) []Text {
	var lines []Text
	for _, s := range statements(ofRun, targets, func(t labeled) []string { return t.Remarks }) {
		line := s.sentence
		if len(s.targets) > 0 {
			line = say("%s: %s", listTargets(s.targets, namesInNote), line)
		}
		lines = append(lines, line)
	}
	return lines
}

func warnings(ofRun []string, targets []labeled) []Risk {
	var risks []Risk
	for _, s := range statements(ofRun, targets, func(t labeled) []string { return t.Warnings }) {
		rest := say(": %s", s.sentence)
		if len(s.targets) > 0 {
			rest = say(" for %s%s", someTargets(s.targets), rest)
		}
		risks = append(risks, Risk{Severity: finding.RankWarning, Lead: say("Warning"), Rest: rest, targets: s.targets})
	}
	return risks
}
