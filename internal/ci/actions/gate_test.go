package actions

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/org/diffbot/comment/forge/githubtest"
	"github.com/org/diffbot/diff"
)

const accepted = "diffbot:accepted"

func (w *world) lastLine() string {
	log := strings.TrimSuffix(w.log.String(), "\n")
	return log[strings.LastIndex(log, "\n")+1:]
}

// output returns the value that a step's output was given last.
func (w *world) output(name string) string {
	value := ""
	for _, match := range regexp.MustCompile(`(?m)^`+name+`=(.*)$`).FindAllStringSubmatch(w.file("GITHUB_OUTPUT"), -1) {
		value = match[1]
	}
	return value
}

func TestTheLabelAcceptsWhateverIsFound(t *testing.T) {
	for name, c := range map[string]struct {
		report       diff.Report
		exit         int
		outcome, why string
	}{
		"a delete":       {changeReport(diff.Delete), 1, "risky", "delete"},
		"a rejection":    {changeReport(diff.Rejected), 2, "fails", "Job migrate will be rejected"},
		"a failed build": {diff.Report{Targets: []diff.Target{{Name: "app", Error: "bad\nindent", ErrorOutcome: diff.OutcomeFails}}}, 2, "fails", "bad indent"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.report, w.env["INPUT_FAIL-ON"] = c.report, "delete"
			w.SetLabels(7, "accepted", "diffbot:accepted-later")
			w.ci(c.exit)
			wantAll(t, w.lastLine(), "::error::The job fails", c.why, "add the label "+accepted)
			red := w.comment()

			w.SetLabels(7, "Diffbot:Accepted")
			w.ci(0)
			wantAll(t, w.lastLine(), "::notice::The job passes because the label "+accepted, c.why)
			wantAll(t, w.comment(), accepted)
			if w.comment() == red || w.output("outcome") != c.outcome {
				t.Errorf("the outcome is %s, and the comment:\n%s", w.output("outcome"), w.comment())
			}

			// The event still has the label that the pull request has lost.
			w.SetLabels(7)
			pull := object{"number": 7, "head": w.pull.Head, "base": w.pull.Base, "labels": []object{{"name": accepted}}}
			w.event("pull_request", object{"pull_request": pull})
			w.ci(c.exit)
			if w.comment() != red {
				t.Errorf("without the label, the comment is:\n%s", w.comment())
			}
		})
	}
}

func TestTheJobStaysRedDespiteTheLabel(t *testing.T) {
	for says, c := range map[string]struct {
		arrange func(w *world)
		exit    int
	}{
		"the run failed: no sandbox":                     {func(w *world) { w.runErr = errors.New("no sandbox") }, 2},
		"the run failed: the input force":                {func(w *world) { w.env["INPUT_FORCE"] = "yes" }, 2},
		"the run failed: cannot post the comment":        {forbid("The repository was archived"), 2},
		"The labels cannot be read (no token)":           {func(w *world) { delete(w.env, "INPUT_GITHUB-TOKEN") }, 1},
		"The labels cannot be read (GitHub answered 403": {func(w *world) { w.Inject(githubtest.Fault{Call: githubtest.GetPull, Times: 1, Status: 403}) }, 1},
		"without a pull request":                         {func(w *world) { w.event("push", object{"before": w.tip, "after": w.merge}) }, 1},
	} {
		w := newWorld(t)
		w.env["INPUT_FAIL-ON"] = "update"
		w.SetLabels(7, accepted)
		c.arrange(w)
		w.ci(c.exit)
		wantAll(t, w.lastLine(), "::error::The job fails", says, "To go on")
	}
}

func TestTheLabelAlsoCountsForAForkAndInTheMergeQueue(t *testing.T) {
	fork := func(w *world) {
		w.fromFork()
		w.ReadOnly = true
	}
	queue := func(w *world) {
		group := object{"base_sha": w.tip, "head_sha": w.merge, "head_ref": "refs/heads/gh-readonly-queue/main/pr-7-" + w.tip}
		w.event("merge_group", object{"merge_group": group})
	}
	for _, arrange := range []func(*world){fork, queue} {
		w := newWorld(t)
		w.env["INPUT_FAIL-ON"], w.env["INPUT_LABELS"] = "update", "true"
		arrange(w)
		w.ci(1)
		w.SetLabels(7, accepted)
		w.ci(0)
		if w.comment() != "" || len(w.Labels(7)) != 1 {
			t.Errorf("wrote %q and %q", w.comment(), w.Labels(7))
		}
	}
}

func TestPostTakesAcceptanceFromTheForgeAndSetsNoLabel(t *testing.T) {
	w := newWorld(t)
	w.fromFork()
	w.workflowRun()
	w.env["INPUT_LABELS"] = "true"
	post := func() string {
		if exit := w.job().Post(t.Context(), reportV1, 0, ""); exit != 0 {
			t.Fatalf("exit status %d: %s", exit, &w.log)
		}
		return w.comment()
	}
	before := post()
	w.SetLabels(7, accepted)
	after := post()
	wantAll(t, after, accepted)
	if before == after || len(w.Labels(7)) != 1 {
		t.Errorf("the labels are %q, and the comment:\n%s", w.Labels(7), after)
	}
}

func TestOneLabelHasTheOutcome(t *testing.T) {
	w := newWorld(t)
	want := func(outcome string) {
		t.Helper()
		if got := w.Labels(7); !slices.Equal(got, []string{"routine", accepted, "diffbot:mine", "diffbot:" + outcome}) {
			t.Errorf("the labels are %q, want the outcome %s:\n%s", got, outcome, &w.log)
		}
	}
	w.SetLabels(7, "routine", accepted, "diffbot:mine", "diffbot:routine")
	w.ci(0)
	want("routine") // off by default

	w.env["INPUT_LABELS"], w.env["INPUT_DRY-RUN"] = "true", "true"
	w.ci(0)
	want("routine")

	delete(w.env, "INPUT_DRY-RUN")
	w.Inject(githubtest.Fault{Call: githubtest.RemoveLabel, Times: 1, Status: 502, Lands: true})
	w.ci(0)
	w.ci(0)
	want("changes")
	if n := w.Count(githubtest.AddLabels); n != 1 {
		t.Errorf("the label was added %d times", n)
	}

	w.runErr = errors.New("no sandbox")
	w.ci(2)
	want("unchecked")

	w.runErr = nil
	w.SetPull(githubtest.Pull(7, w.tip, w.first))
	w.ci(0)
	want("unchecked") // left to the run for the newer commit
}

func TestALabelThatCannotBeSet(t *testing.T) {
	w := newWorld(t)
	w.env["INPUT_LABELS"] = "true"
	w.Inject(githubtest.Fault{Call: githubtest.AddLabels, Times: 1, Status: 403})
	w.ci(0)
	wantAll(t, w.log.String(), "::warning::cannot set the label diffbot:changes")

	w.SetLabels(7, "diffbot:routine")
	w.Inject(githubtest.Fault{Call: githubtest.RemoveLabel, Times: 1, Status: 400})
	w.ci(2)
	wantAll(t, w.lastLine(), "cannot set the label diffbot:changes")
}

func TestThePageIsLinkedOnlyWhereItIsUploaded(t *testing.T) {
	for name, c := range map[string]struct {
		server, inAction, act string
		uploads               bool
	}{
		"github.com":         {"https://github.com", "true", "", true},
		"data residency":     {"https://acme.ghe.com", "true", "", true},
		"Enterprise Server":  {"https://github.example", "true", "", false},
		"act":                {"https://github.com", "true", "true", false},
		"outside the Action": {"https://github.com", "", "", false},
	} {
		w := newWorld(t)
		w.env["GITHUB_SERVER_URL"], w.env["DIFFBOT_UPLOADS_PAGE"], w.env["ACT"] = c.server, c.inAction, c.act
		w.env["GITHUB_RUN_ID"] = "100"
		w.ci(0)
		page, err := os.ReadFile(w.output("html-report"))
		if err != nil {
			t.Fatal(err)
		}
		wantAll(t, string(page), "<html", "migrate")
		linked := strings.Contains(w.comment(), "/actions/runs/100#artifacts")
		if named := w.output("artifact") == w.output("html-report"); linked != c.uploads || named != c.uploads {
			t.Errorf("%s: linked is %t, and the artifact %q", name, linked, w.output("artifact"))
		}
	}
}

func TestEachJobsPageHasANameOfItsOwn(t *testing.T) {
	w := newWorld(t)
	w.env["INPUT_COMMENT-ID"] = `../apps/prod: "a*"`
	w.ci(0)
	first := filepath.Base(w.output("html-report"))
	w.ci(0)
	fit := regexp.MustCompile(`^diffbot-[.-]*apps-prod-a-\d+\.html$`)
	if second := filepath.Base(w.output("html-report")); first == second || !fit.MatchString(first) {
		t.Errorf("the names are %s and %s", first, second)
	}
}
