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

// A sighting is a mistake in one target. The object is set for a rejection.
type sighting struct {
	mistake
	target, object string
}

// Findings returns the first of a report's errors and rejections, up to a limit.
func Findings(report diff.Report, limit int) []Finding {
	var order []mistake
	seen := map[mistake][]sighting{}
	for _, s := range sightings(report) {
		if seen[s.mistake] == nil {
			order = append(order, s.mistake)
		}
		seen[s.mistake] = append(seen[s.mistake], s)
	}
	var findings []Finding
	for _, m := range order[:min(limit, len(order))] {
		findings = append(findings, newFinding(m, seen[m]))
	}
	return findings
}

func sightings(report diff.Report) []sighting {
	var all []sighting
	if report.Error != "" {
		all = append(all, sighting{mistake: mistake{lead: "diffbot failed", cause: report.Error}})
	}
	for _, target := range report.Targets {
		switch {
		case target.Error == "":
		case target.ErrorSource != nil:
			all = append(all, sighting{mistake{*target.ErrorSource, "diffbot could not build", target.Error}, target.Name, ""})
		default:
			all = append(all, sighting{mistake{lead: "diffbot could not check", cause: target.Error}, target.Name, ""})
		}
	}
	for _, target := range report.Targets {
		for _, change := range target.Changes {
			if change.Action == diff.Rejected {
				all = append(all, sighting{rejection(change), target.Name, change.Kind + " " + summary.ObjectName(change)})
			}
		}
	}
	return all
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

func newFinding(m mistake, sightings []sighting) Finding {
	var targets, objects []string
	for _, s := range sightings {
		targets = appendNew(targets, s.target)
		objects = appendNew(objects, s.object)
	}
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
