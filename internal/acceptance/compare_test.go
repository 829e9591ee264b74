package acceptance

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/org/diffbot/comment"
	"github.com/org/diffbot/comment/terminal"
	"github.com/org/diffbot/diff"
)

// compare fails a test for each way in which a result is not what its case wants.
func compare(t *testing.T, got Result, want Want) {
	if got.Status != want.Status() {
		t.Errorf("exit status %d, want %d", got.Status, want.Status())
	}
	compareMessages(t, got.Report, want)
	var changes []diff.Change
	for _, target := range got.Report.Targets {
		changes = append(changes, target.Changes...)
	}
	compareVerdicts(t, changes, want)
	compareDiffs(t, changes, want)
	compareOutputs(t, got, want)
}

func compareMessages(t *testing.T, report diff.Report, want Want) {
	errs, warnings := report.Error, slices.Clone(report.Warnings)
	for _, target := range report.Targets {
		errs += target.Error
		warnings = append(warnings, target.Warnings...)
	}
	if (errs != "") != want.BuildError {
		t.Errorf("errors: %q, want any: %t", errs, want.BuildError)
	}
	if want.NoWarnings && len(warnings) > 0 {
		t.Errorf("warnings: %q, want none", warnings)
	}
	mustHold(t, "the warnings", strings.Join(warnings, "\n"), want.Warns)
}

func compareVerdicts(t *testing.T, changes []diff.Change, want Want) {
	reported := map[Identity]bool{}
	for _, change := range changes {
		if slices.Contains(want.AnyKinds, change.Kind) {
			continue
		}
		id := Identity{change.Kind, cmp.Or(change.Namespace, "-"), change.Name}
		reported[id] = true
		compareVerdict(t, id, change, want)
	}
	for id := range want.Objects {
		if !reported[id] {
			compareVerdict(t, id, diff.Change{Action: diff.Unchanged}, want)
		}
	}
}

func compareVerdict(t *testing.T, id Identity, change diff.Change, want Want) {
	verdict := want.Objects[id]
	if action := cmp.Or(verdict.Action, diff.Unchanged); change.Action != action {
		t.Errorf("%v: %s, want %s", id, change.Action, action)
		return
	}
	for _, note := range verdict.Notes {
		has := slices.ContainsFunc(change.Notes, func(n diff.Note) bool { return n.Code == note[1:] })
		if has != (note[0] == '+') {
			t.Errorf("%v: notes %v, want %s", id, change.Notes, note)
		}
	}
	if (change.Action == diff.Recreate || change.Action == diff.Rejected) && len(change.Reasons) == 0 {
		t.Errorf("%v: no reasons", id)
	}
	// A deployer may delete and create an object that is the same on both sides.
	differs := change.Action == diff.Update || change.Action == diff.Rename || change.Action == diff.Recreate && !want.Repository
	if differs && change.Diff == "" {
		t.Errorf("%v: no diff", id)
	}
}

var (
	changedLine = regexp.MustCompile(`(?m)^[-+].*`)
	bookkeeping = regexp.MustCompile(`.*(generation:|resourceVersion:|\buid:|creationTimestamp:|managedFields|controller-uid|last-applied)`)
)

func compareDiffs(t *testing.T, changes []diff.Change, want Want) {
	var lines []string
	for _, change := range changes {
		if change.Action != diff.Rejected {
			lines = append(lines, changedLine.FindAllString(change.Diff, -1)...)
		}
	}
	changed := strings.Join(lines, "\n")
	mustHold(t, "the changed lines", changed, want.Shows)
	if line := bookkeeping.FindString(changed); line != "" {
		t.Errorf("a diff has the server's bookkeeping: %s", line)
	}
	if limit := want.MaxChangedLines; limit != nil && len(lines) > *limit {
		t.Errorf("%d changed lines, want at most %d:\n%s", len(lines), *limit, changed)
	}
}

// compareOutputs draws the other views from the JSON, which holds all that they show.
func compareOutputs(t *testing.T, got Result, want Want) {
	markdown := comment.Markdown(got.Report, "default")
	var text strings.Builder
	if err := terminal.Write(&text, got.Report, false); err != nil {
		t.Error(err)
	}
	for view, output := range map[string]string{"JSON": got.Stdout, "comment": markdown, "text": text.String(), "log": got.Stderr} {
		for _, never := range want.Never {
			if strings.Contains(output, never) {
				t.Errorf("the %s holds %q", view, never)
			}
		}
	}
	mustHold(t, "the report", got.Stdout, want.Says)
	mustHold(t, "the comment", markdown, want.Comment)
	if limit := want.MaxCommentBytes; limit != nil && len(markdown) > *limit {
		t.Errorf("a comment of %d bytes, want at most %d", len(markdown), *limit)
	}
	if outcome := string(got.Report.Outcome); outcome == "" || want.Outcome != "" && outcome != want.Outcome {
		t.Errorf("outcome %q, want %q", outcome, want.Outcome)
	}
	if t.Failed() {
		t.Log("\n" + text.String())
	}
}

func mustHold(t *testing.T, what, text string, parts []string) {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in %s", part, what)
		}
	}
}
