package markdown

import (
	"fmt"
	"strings"
	"testing"

	"github.com/org/diffbot/comment/internal/reporttest"
	"github.com/org/diffbot/diff"
)

func TestARoutineCommentIsShort(t *testing.T) {
	changes := reporttest.Many(130, func(name string) diff.Change {
		const label = `metadata.labels["helm.sh/chart"]`
		change := reporttest.Edit("Service", name, label, "chart: web-1.0.0", "chart: web-1.0.1")
		change.Fields = []string{label}
		change.RoutineFields = change.Fields
		change.Notes = []diff.Note{{Code: "schema-unchecked", Message: name}}
		change.Outcome = diff.OutcomeRoutine
		return change
	})
	changes[0].Kind = "Deployment"
	changes[0].Notes = []diff.Note{{Code: "restarts"}}
	report := reporttest.Of(append(changes, reporttest.Many(7, func(name string) diff.Change {
		return diff.Change{Action: diff.Recreate, Kind: "Job", Name: "hook-" + name, Outcome: diff.OutcomeRoutine, Notes: []diff.Note{{Code: "hook"}}}
	})...)...)
	report.Targets[0].Chart = &diff.VersionChange{Name: "web", From: "1.0.0", To: "1.0.1"}
	body := fitted(t, report)
	reporttest.WantAll(t, body, "### diffbot: Routine\n", "`1.0.0` to `1.0.1`", "Restarts 1 Deployment", "Runs 7 Jobs as hooks", "129 objects not checked against a schema.")
	if len(body) > 1200 || strings.Contains(body, "to update") {
		t.Errorf("%d bytes:\n%s", len(body), body)
	}
}

func TestFailedDownloadsNeverHideADatabase(t *testing.T) {
	var report diff.Report
	for i := range 30 {
		report.Warn("unavailable", fmt.Sprint("Chart ", i, " is out of reach."))
	}
	database := diff.Change{Action: diff.Unchanged, Kind: "Cluster", Name: "db", Notes: []diff.Note{{Code: "data-loss", Message: "It may go."}}}
	report.Targets = reporttest.Of(database).Targets
	before, _, _ := strings.Cut(fitted(t, report), "out of reach")
	reporttest.WantAll(t, before, "May lose data, not fully checked\n", "Cluster `db`")
}

func TestAcceptanceAndThePage(t *testing.T) {
	report := reporttest.Of(reporttest.Whole(diff.Delete, "a", 1))
	options := Options{RunURL: ownSite + "1", PageURL: ownSite + "1/page", Accepted: true}
	body := Comment(report, options)
	reporttest.WantAll(t, body, "`diffbot:accepted`", "[full report][diffbot:page]", "\n[diffbot:page]: "+ownSite+"1/page\n")
	options.RunURL = ownSite + "2"
	options.PageURL = ownSite + "2/page"
	if !Same(body, Comment(report, options)) {
		t.Error("another run's page is no reason to edit")
	}
	options.Accepted = false
	if later := Comment(report, options); Same(body, later) || strings.Contains(later, "diffbot:accepted") {
		t.Errorf("the label is gone:\n%s", later)
	}
}
