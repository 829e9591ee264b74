package summary

import (
	"slices"
	"strings"

	"github.com/org/diffbot/diff"
)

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

// footer says how each mode in the report was checked, and which commits were compared.
func footer(report diff.Report, all []labeled) []Text {
	var parts []Text
	modes := groupBy(all, func(t labeled) string { return t.Mode })
	for _, targets := range modes {
		if targets[0].Mode == "" {
			continue
		}
		mode := say("%s mode", identifier(targets[0].Mode))
		if len(modes) > 1 {
			mode = say("%s for %s", mode, someTargets(distinct(targets, labelOf)))
		}
		parts = append(parts, say("%s%s%s", mode, howChecked(targets), exceptions(targets)))
	}
	switch {
	case report.Base != "" && report.Head != "":
		parts = append(parts, say("%s…%s", shortCommit(report.Base), shortCommit(report.Head)))
	case report.Base != "":
		parts = append(parts, say("%s…working tree", shortCommit(report.Base)))
	}
	return parts
}

func wasAsked(t labeled) bool { return t.KubeVersion != "" }

func howChecked(targets []labeled) Text {
	versions := distinct(targets, func(t labeled) string { return t.KubeVersion })
	versions = slices.DeleteFunc(versions, func(v string) bool { return v == "" })
	slices.Sort(versions)
	version := prose(strings.Join(versions, " or "))
	switch mode := targets[0].Mode; {
	case len(versions) == 0 && mode == diff.ModeSandbox:
		return say(": no API server was asked, and your cluster was not read")
	case len(versions) == 0:
		return say(": no API server was asked")
	case mode == diff.ModeSandbox:
		return say(": checked by a Kubernetes %s API server against the base, not your cluster", version)
	case mode == diff.ModeMirror:
		return say(": checked by a Kubernetes %s API server against a copy of your cluster's objects; "+
			"the cluster's webhooks were not asked", version)
	case mode == diff.ModeLive:
		return say(": checked by dry runs on your Kubernetes %s cluster", version)
	}
	return nil
}

// exceptions names the targets that no server saw, if one saw others. It leaves out those that
// render as before in the sandbox, where a server has nothing to add.
func exceptions(targets []labeled) Text {
	unasked := slices.DeleteFunc(slices.Clone(targets), func(t labeled) bool {
		return wasAsked(t) || t.Mode == diff.ModeSandbox && t.Error == "" && len(t.Changes) == 0
	})
	if len(unasked) == 0 || !slices.ContainsFunc(targets, wasAsked) {
		return nil
	}
	return say("; no server was asked about %s", someTargets(distinct(unasked, labelOf)))
}

func shortCommit(commit string) Text { return identifier(commit[:min(7, len(commit))]) }
