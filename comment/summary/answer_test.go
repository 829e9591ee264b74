package summary

import (
	"slices"
	"testing"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/finding"
)

func saying(change diff.Change, rows ...finding.Row) diff.Change {
	for _, row := range rows {
		change.Notes = append(change.Notes, diff.Note{Code: row.Code, Variant: row.Variant, Message: "The cause."})
	}
	return change
}

func acting(action diff.Action, kind, name string, rows ...finding.Row) diff.Change {
	return saying(diff.Change{Action: action, Kind: kind, Name: name}, rows...)
}

func ending(change diff.Change, outcome diff.Outcome) diff.Change {
	change.Outcome = outcome
	return change
}

func warnedOf(target diff.Target, warning finding.Warning) diff.Target {
	target.Warnings = append(target.Warnings, warning.Text)
	target.WarningCodes = append(target.WarningCodes, warning.Code)
	return target
}

func undownloaded(name string) diff.Target {
	return warnedOf(app(name, ""), finding.Unavailable.Warn("The objects of Application argocd/"+name, "the registry answers 429"))
}

func TestTheHeadlineIsTheAnswer(t *testing.T) {
	claim := acting(diff.Delete, "Claim", "a", finding.DataLoss)
	routine := ending(bump("a", "web"), diff.OutcomeRoutine)
	everySync := ending(acting(diff.Recreate, "Job", "a"), diff.OutcomeNone)
	only := func(changes ...diff.Change) []diff.Target { return []diff.Target{app("web", "", changes...)} }
	for _, c := range []struct {
		want    string
		targets []diff.Target
	}{
		{"Will fail", only(acting(diff.Rejected, "Job", "a"))},
		{"Will fail", only(acting(diff.Recreate, "Job", "a", finding.NeedsForce))},
		{"Will fail, loses data, not fully checked", append(only(claim, acting(diff.Rejected, "Job", "a")), undownloaded("db"))},
		{"Will fail, may lose data", only(acting(diff.Recreate, "Claim", "a", finding.DataLoss, finding.NeedsForce))},
		{"May fail, may lose data", only(acting(diff.Recreate, "Claim", "a", finding.DataLoss, finding.NeedsForceUnlessDefault))},
		{"Will fail", only(acting(diff.Recreate, "Claim", "a", finding.NeedsForceUnlessDefault), acting(diff.Rejected, "Job", "a"))},
		{"Loses data", only(claim)},
		{"May lose data", only(acting(diff.Unchanged, "Claim", "a", finding.DataLoss))},
		{"May lose data", []diff.Target{warnedOf(app("web", "", claim), finding.GuessedDelete.Warn("a", "x and y"))}},
		{"Needs a look", only(acting(diff.Recreate, "Job", "a", finding.MayNeedForce))},
		{"Needs a look", only(saying(routine, finding.MajorUpgrade))},
		{"Not fully checked", append(only(routine), undownloaded("db"))},
		{"1 to update", only(everySync, update("b", hunk("replicas", "2")))},
		{"1 to update, besides new versions", only(routine, everySync, update("b", hunk("replicas", "2")))},
		{"Not routine", only(acting(diff.Unchanged, "Job", "a", finding.StaysLive))},
		{"Not routine, as rules leave out a part", []diff.Target{{Name: "web", Ignored: 1}}},
		{"Routine", only(routine, everySync)},
		{"no changes", only(everySync)},
		// A saved report with no outcomes proves nothing routine.
		{"1 to update", only(bump("a", "web"))},
	} {
		if got := summaryOf(c.targets...).Headline; got != c.want {
			t.Errorf("got %q, want %q for %+v", got, c.want, c.targets)
		}
	}
}

func TestRisksAreOrderedByOutcome(t *testing.T) {
	s := summaryOf(
		warnedOf(app("a", ""), finding.StaleLock.Warn("a", "b")), undownloaded("b"),
		app("c", "", acting(diff.Delete, "Job", "job"), acting(diff.Unchanged, "Cluster", "db", finding.DataLoss)),
		app("d", "", acting(diff.Recreate, "Deployment", "web", finding.NeedsForce)))
	var got []Severity
	for _, risk := range s.Risks {
		got = append(got, risk.Severity)
	}
	if want := []Severity{Fails, LosesData, Risky, Unchecked, Warning}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAChartThatFailsDoesNotReadLikeAnOutage(t *testing.T) {
	for outcome, want := range map[diff.Outcome][2]string{
		diff.OutcomeFails:     {"Will fail", "web cannot be deployed: the cause"},
		diff.OutcomeUnchecked: {"Not fully checked", "web could not be checked: the cause"},
	} {
		target := release("1", "1")
		target.Error = "the cause"
		target.ErrorOutcome = outcome
		s := summaryOf(target)
		wantLines(t, append([]Text{say(s.Headline)}, sentences(s.Risks)...), want[:]...)
	}
}

func TestWhatAFailureBlocksIsSaidOnlyOfAKnownDeployer(t *testing.T) {
	target := app("web", "eu", acting(diff.Rejected, "Job", "a"))
	target.OnFailure = "It prunes nothing."
	wantLines(t, summaryOf(target).Advice, "If web on eu fails: It prunes nothing.", nextSteps[Fails])
	target.Deployer = nil
	wantLines(t, summaryOf(target).Advice, nextSteps[Fails])
}

func TestAValuesEditCountsOnce(t *testing.T) {
	object := diff.Change{Action: diff.Update, Kind: "Application", Namespace: "argocd", Name: "web"}
	object.Fields = []string{"spec.source.helm.valuesObject.replicas"}
	rendered := release("1", "1", update("a", hunk("replicas", "2")))
	wider := object
	wider.Fields = append([]string{"spec.project"}, object.Fields...)
	for _, c := range []struct {
		want    string
		targets []diff.Target
	}{
		{"1 to update", []diff.Target{app("root", "", object), rendered}},
		{"1 to update", []diff.Target{app("root", "", object), release("1", "1")}},
		{"2 to update", []diff.Target{app("root", "", wider), rendered}},
	} {
		if got := summaryOf(c.targets...).Headline; got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestOneCauseIsSaidOnce(t *testing.T) {
	object := update("web")
	object.Charts = []diff.VersionChange{{Name: "nginx", From: "1", To: "2"}}
	s := summaryOf(app("root", "", object), undownloaded("a"), undownloaded("b"))
	wantLines(t, slices.Concat(sentences(s.Risks), s.Remarks), "Not checked in a and b: the registry answers 429.")

	s = summaryOf(release("1", "2", acting(diff.Recreate, "DaemonSet", "a", finding.NeedsForce)))
	wantLines(t, slices.Concat(s.Notes, s.Effects), "web: chart nginx goes from 1 to 2.")
}

func TestTheTableHasOnlyTargetsWithChangesThatCount(t *testing.T) {
	gone := acting(diff.Delete, "Job", "a")
	s := summaryOf(app("a", "eu", gone), app("b", "eu", gone), app("c", "eu", ending(bump("a", "web"), diff.OutcomeRoutine)), undownloaded("d"))
	var rows []Text
	for _, row := range s.Targets {
		rows = append(rows, say("%s: "+Tally(row.Counts), row.Name))
	}
	wantLines(t, append(rows, s.Totals), "a on eu: 1 to delete", "b on eu: 1 to delete", "In all: 2 to delete.")
}

func TestManyAppsWithOneRiskTakeOneLine(t *testing.T) {
	var report diff.Report
	for _, name := range []string{"a", "b", "c", "d", "e", "f", "g"} {
		report.Targets = append(report.Targets, app(name, "", acting(diff.Delete, "Job", name)))
	}
	lines := New(report).Risks[0].List(100)
	if len(lines) != 1 || lines[0].String() != "Job a, b, c, d, e, f, g" {
		t.Errorf("got %v", lines)
	}
}

func TestANoteComesBeforeManyNames(t *testing.T) {
	var changes []diff.Change
	for _, name := range []string{"a", "b", "c", "d"} {
		changes = append(changes, acting(diff.Unchanged, "Job", name, finding.StaysLive))
	}
	got := New(diff.Report{Targets: []diff.Target{app("web", "", changes...)}}).Notes[0].String()
	if want := "4 Jobs in web: For each: The cause. They are Job a, b, c, d."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
