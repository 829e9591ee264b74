package ci

import (
	"slices"
	"strings"

	"github.com/org/diffbot/comment/summary"
	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/plain"
)

// A Finding is an error or a rejection, for a provider to mark on its file. Source is empty if that is not known.
type Finding struct {
	Source         diff.Source
	Title, Message string
}

// A mistake is one finding, however many targets share the file that it is in.
type mistake struct {
	source      diff.Source
	lead, cause string
}

// Findings returns the first of a report's errors and rejections, up to a limit.
func Findings(report diff.Report, limit int) []Finding {
	var order []mistake
	targets, objects := map[mistake][]string{}, map[mistake][]string{}
	add := func(m mistake, target, object string) {
		if _, seen := targets[m]; !seen {
			order = append(order, m)
		}
		targets[m] = appendNew(targets[m], target)
		objects[m] = appendNew(objects[m], object)
	}
	if report.Error != "" {
		add(mistake{lead: "diffbot failed", cause: report.Error}, "", "")
	}
	for _, target := range report.Targets {
		switch {
		case target.Error == "":
		case target.ErrorSource != nil:
			add(mistake{*target.ErrorSource, "diffbot could not build", target.Error}, target.Name, "")
		default:
			add(mistake{lead: "diffbot could not check", cause: target.Error}, target.Name, "")
		}
	}
	for _, target := range report.Targets {
		for _, change := range target.Changes {
			if change.Action == diff.Rejected {
				add(rejection(change), target.Name, change.Kind+" "+summary.ObjectName(change))
			}
		}
	}
	var findings []Finding
	for _, m := range order[:min(limit, len(order))] {
		findings = append(findings, newFinding(m, targets[m], objects[m]))
	}
	return findings
}

func rejection(change diff.Change) mistake {
	lines := slices.Clone(change.Reasons)
	for _, note := range change.Notes {
		lines = append(lines, note.Message)
	}
	m := mistake{lead: "Rejected in", cause: strings.Join(lines, "\n")}
	if change.Source != nil {
		m.source = *change.Source
	}
	return m
}

func newFinding(m mistake, targets, objects []string) Finding {
	f := Finding{Source: m.source, Title: m.lead, Message: m.cause}
	if len(targets) == 1 {
		f.Title += " " + targets[0]
	} else if len(targets) > 1 {
		f.Title += " " + summary.Quantity(len(targets), "target")
	}
	if len(objects) > 0 {
		f.Message = plain.List(objects) + " will be rejected:\n" + f.Message
	}
	return f
}

func appendNew(list []string, value string) []string {
	if value == "" || slices.Contains(list, value) {
		return list
	}
	return append(list, value)
}
