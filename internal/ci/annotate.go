package ci

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/plain"
	"github.com/org/diffbot/internal/summary"
)

// mostAnnotations is what GitHub shows of one severity, less one for a failure to publish.
const mostAnnotations = 9

// A mistake gets one annotation, however many targets share the file that it is in.
type mistake struct {
	source      diff.Source
	lead, cause string
}

type annotation struct {
	mistake
	targets, objects []string
}

// annotate marks errors and rejections, on their files where those are known.
func (j *job) annotate(report diff.Report) {
	for _, a := range annotations(report) {
		title, message := a.lead, a.cause
		if len(a.targets) == 1 {
			title += " " + a.targets[0]
		} else if len(a.targets) > 1 {
			title += " " + summary.Quantity(len(a.targets), "target")
		}
		if len(a.objects) > 0 {
			message = plain.List(a.objects) + " will be rejected:\n" + message
		}
		fields := map[string]string{"title": logText(title)}
		if a.source.File != "" {
			fields["file"] = logText(a.source.File)
			if a.source.Line > 0 {
				fields["line"] = strconv.Itoa(a.source.Line)
			}
		}
		j.runner.WithFieldsMap(fields).Errorf("%s", logText(message))
	}
}

func annotations(report diff.Report) []annotation {
	var all []annotation
	add := func(m mistake, source *diff.Source, target, object string) {
		if source != nil {
			m.source = *source
		}
		i := slices.IndexFunc(all, func(a annotation) bool { return a.mistake == m })
		if i < 0 && len(all) < mostAnnotations {
			i, all = len(all), append(all, annotation{mistake: m})
		}
		if i >= 0 {
			all[i].targets, all[i].objects = appendNew(all[i].targets, target), appendNew(all[i].objects, object)
		}
	}
	if report.Error != "" {
		add(mistake{lead: "diffbot failed", cause: report.Error}, nil, "", "")
	}
	for _, target := range report.Targets {
		switch {
		case target.Error == "":
		case target.ErrorSource != nil:
			add(mistake{lead: "diffbot could not build", cause: target.Error}, target.ErrorSource, target.Name, "")
		default:
			add(mistake{lead: "diffbot could not check", cause: target.Error}, nil, target.Name, "")
		}
	}
	for _, target := range report.Targets {
		for _, change := range target.Changes {
			if change.Action == diff.Rejected {
				add(mistake{lead: "Rejected in", cause: rejection(change)}, change.Source, target.Name, fmt.Sprint(change.Kind, " ", summary.ObjectName(change)))
			}
		}
	}
	return all
}

func rejection(change diff.Change) string {
	lines := slices.Clone(change.Reasons)
	for _, note := range change.Notes {
		lines = append(lines, note.Message)
	}
	return strings.Join(lines, "\n")
}

func appendNew(list []string, value string) []string {
	if value == "" || slices.Contains(list, value) {
		return list
	}
	return append(list, value)
}
