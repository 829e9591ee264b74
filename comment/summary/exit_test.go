package summary

import (
	"strings"
	"testing"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/finding"
)

func reportOf(actions ...diff.Action) diff.Report {
	var target diff.Target
	for _, action := range actions {
		target.Changes = append(target.Changes, diff.Change{Action: action})
	}
	return diff.Report{Targets: []diff.Target{target}}
}

func withNote(code string) diff.Report {
	change := diff.Change{Action: diff.Unchanged, Notes: []diff.Note{{Code: code}}}
	return diff.Report{Targets: []diff.Target{{Changes: []diff.Change{change}}}}
}

func withWarning(code string) diff.Report {
	return diff.Report{Warnings: []string{"x"}, WarningCodes: []string{code}}
}

func TestMatchesNamesWhatMatched(t *testing.T) {
	report := withWarning("plugin")
	report.Targets = reportOf(diff.Delete, diff.Update).Targets
	report.Targets = append(report.Targets, withNote(finding.DataLoss.Code).Targets...)
	for list, want := range map[string]string{
		"fails":           "",
		"risky":           "1 to delete, 1 with data-loss",
		"fails,data-loss": "1 with data-loss, something that was not checked (plugin)",
	} {
		failOn, err := ParseFailOn(list)
		if got := strings.Join(failOn.Matches(report), ", "); got != want || err != nil {
			t.Errorf("%s gives %q, %v", list, got, err)
		}
	}
}

func TestExitStatus(t *testing.T) {
	for _, c := range []struct {
		name, failOn string
		report       diff.Report
		want         int
	}{
		{"nothing changes", "any", reportOf(diff.Unchanged), 0},
		{"any change", "any", reportOf(diff.Rename), 1},
		{"none", "none", reportOf(diff.Delete), 0},
		{"a named action", "delete, recreate", reportOf(diff.Update, diff.Recreate), 1},
		{"another action", "delete\nrecreate", reportOf(diff.Update, diff.Create), 0},
		{"a rename is an update", "update", reportOf(diff.Rename), 1},
		{"an update is no rename", "rename", reportOf(diff.Update), 0},
		{"a named note", "data-loss,pods-refused", withNote(finding.PodsRefused.Code), 1},
		{"another note", "data-loss", withNote(finding.PodsRefused.Code), 0},
		{"any names no note", "any", withNote(finding.PodsRefused.Code), 0},
		{"any beside a note", "any,pods-refused", withNote(finding.PodsRefused.Code), 1},
		{"a rejection", "none", reportOf(diff.Rejected), 2},
		{"a warning", "any", diff.Report{Warnings: []string{"x"}, Targets: []diff.Target{{Warnings: []string{"x"}}}}, 1},
		{"a warning about what was seen", "any", withWarning("not-deployed"), 0},
		{"a named warning", "not-deployed", withWarning("not-deployed"), 1},
		{"a warning's code brings no other", "not-deployed", withWarning("plugin"), 0},
		{"a note may be unseen", "data-loss", withWarning("plugin"), 1},
		{"an action may be unseen", "delete", withWarning("plugin"), 1},
		{"an outcome matches only its own", "fails,risky,changes", withWarning("plugin"), 0},
		{"a pushed tag", "fails,data-loss,unchecked", withWarning("no-base"), 0},
		{"a delete is risky", "risky", reportOf(diff.Delete), 1},
		{"a delete is no routine", "changes", reportOf(diff.Delete), 1},
		{"an update without proof is no routine", "changes", reportOf(diff.Update), 1},
		{"a note's outcome", "fails", withNote(finding.PodsRefused.Code), 1},
		{"what is silenced", "changes", diff.Report{Silenced: 1}, 1},
		{"what is silenced is only a change", "fails,risky,unchecked", diff.Report{Silenced: 1}, 0},
		{"a failed run", "none", diff.Report{Error: "x"}, 2},
		{"a failed target", "any", diff.Report{Targets: append(reportOf(diff.Update).Targets, diff.Target{Error: "x"})}, 2},
	} {
		failOn, err := ParseFailOn(c.failOn)
		if got := ExitStatus(c.report, failOn); err != nil || got != c.want {
			t.Errorf("%s: got %d, %v; want %d", c.name, got, err, c.want)
		}
	}
}

func TestParseFailOnNamesTheMistake(t *testing.T) {
	for list, want := range map[string]string{"": "empty", "create,destroy": `"destroy"`, "none,delete": "combine", "unchanged": `"unchanged"`} {
		if _, err := ParseFailOn(list); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("ParseFailOn(%q) = %v, want an error with %s", list, err, want)
		}
	}
}

func TestChangedAgreesWithTheOutcome(t *testing.T) {
	moved := diff.Target{Outcome: diff.OutcomeChanges, Remarks: []string{"Its objects move here."}}
	ignored := diff.Target{Outcome: diff.OutcomeChanges, Ignored: 1, Silenced: 1}
	for name, c := range map[string]struct {
		report diff.Report
		want   bool
	}{
		"an edit of encrypted values": {withNote(finding.Encrypted.Code), true},
		"a new owner":                 {diff.Report{Targets: []diff.Target{moved}}, true},
		"an ignored change":           {diff.Report{Targets: []diff.Target{ignored}}, false},
		"a caveat":                    {withNote(finding.Unverified.Code), false},
		"nothing":                     {reportOf(diff.Unchanged), false},
	} {
		if got := Changed(c.report); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
