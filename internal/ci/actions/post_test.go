package actions

import (
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/org/diffbot/comment"
	"github.com/org/diffbot/comment/forge/githubtest"
	"github.com/org/diffbot/diff"
)

// These two were written by version 1. They must keep opening, so never change them.
const (
	reportV1  = "testdata/report-v1.json"
	commentV1 = "testdata/comment-v1.md"
)

func TestPostOpensAReportAndACommentOfVersion1(t *testing.T) {
	w := newWorld(t)
	earlier, err := os.ReadFile(commentV1)
	if err != nil {
		t.Fatal(err)
	}
	w.AddComment(7, githubtest.Bot, string(earlier))
	w.fromFork()
	w.workflowRun()
	if exit := w.job().Post(t.Context(), reportV1, 0, ""); exit != 0 {
		t.Fatalf("exit status %d: %s", exit, &w.log)
	}
	wantAll(t, w.comment(), "1 to recreate, 1 to delete", "Data loss", "+- hello there")
}

func TestPostGoesOnlyToThePullRequestOfTheEvent(t *testing.T) {
	noEvent := func(w *world) { delete(w.env, "GITHUB_EVENT_PATH"); delete(w.env, "GITHUB_SHA") }
	withoutPulls := func(event func(w *world)) func(w *world) {
		return func(w *world) {
			w.Inject(githubtest.Fault{Call: githubtest.GetPull, Times: 9, Status: 404})
			w.Inject(githubtest.Fault{Call: githubtest.ListPulls, Times: 9, Status: 404})
			event(w)
		}
	}
	unreadable := func(w *world) { w.Inject(githubtest.Fault{Call: githubtest.GetPull, Times: 9, Status: 403}) }
	wholeEvent := func(w *world) { w.event("pull_request", object{"pull_request": w.pull}) }
	numberEvent := func(w *world) { w.event("pull_request", object{"pull_request": object{"number": 7}}) }
	pullEvent := withoutPulls(wholeEvent)
	listing := func(base, head string) func(w *world) {
		return withoutPulls(func(w *world) {
			const api = "https://github.example/api/v3/repos/"
			listed := object{
				"number": 7,
				"base":   object{"repo": object{"url": api + base}},
				"head":   object{"sha": w.head, "repo": object{"url": api + head}},
			}
			run := object{"head_sha": w.head, "head_repository": w.pull.Head.Repo, "pull_requests": []object{listed}}
			w.event("workflow_run", object{"workflow_run": run})
		})
	}
	for name, c := range map[string]struct {
		claimed, chosen int
		arrange         func(w *world)
		exit            int
		posts           bool
	}{
		"the file's":                       {claimed: 7, posts: true},
		"the user's, over the file's":      {claimed: 8, chosen: 7, posts: true},
		"found by the event":               {posts: true},
		"a file that claims another":       {claimed: 8, exit: 2},
		"a user who names another":         {claimed: 7, chosen: 8, exit: 2},
		"another with the same commit":     {claimed: 9, exit: 2},
		"one that does not exist":          {claimed: 99, exit: 2},
		"a negative number":                {claimed: -1, exit: 2},
		"one that has moved on":            {claimed: 7, arrange: func(w *world) { w.pull.Head.SHA = w.first; w.SetPull(w.pull) }},
		"one that cannot be checked":       {claimed: 7, exit: 2, arrange: unreadable},
		"an event about another commit":    {claimed: 7, exit: 2, arrange: func(w *world) { w.event("workflow_dispatch", object{}) }},
		"a pull_request event":             {posts: true, arrange: wholeEvent},
		"the event's, without the API":     {claimed: 7, posts: true, arrange: pullEvent},
		"not the event's, without the API": {claimed: 8, exit: 2, arrange: pullEvent},
		"one that the run lists":           {claimed: 7, posts: true, arrange: listing(githubtest.Repository, "stranger/deploy")},
		"one listed to another repository": {claimed: 7, exit: 2, arrange: listing("other/deploy", "stranger/deploy")},
		"one listed from another fork":     {claimed: 7, exit: 2, arrange: listing(githubtest.Repository, "other/deploy")},
		"an event with only the number":    {posts: true, arrange: numberEvent},
		"no event, and only a claim":       {claimed: 7, exit: 2, arrange: noEvent},
		"no event, and the user's number":  {chosen: 7, posts: true, arrange: noEvent},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.SetPull(githubtest.Pull(8, w.first, w.tip))
			w.SetPull(githubtest.Pull(9, w.first, w.head))
			w.fromFork()
			w.workflowRun()
			if c.arrange != nil {
				c.arrange(w)
			}
			report := changeReport(diff.Rejected)
			report.SchemaVersion, report.PullRequest = 1, c.claimed
			exit := w.job().Post(t.Context(), w.writeJSON("report.json", report), c.chosen, "")
			if posted := w.Count(githubtest.CreateComment) > 0; exit != c.exit || posted != c.posts || posted != (w.comment() != "") {
				t.Errorf("exit status %d, posted %t: %s", exit, posted, &w.log)
			}
		})
	}
}

func TestPostFailsWhenItCannotPost(t *testing.T) {
	for says, arrange := range map[string]func(*world){
		"pull-requests: write": func(w *world) { w.ReadOnly = true },
		"issue is locked":      forbid("Unable to create comment because issue is locked."),
		"GITHUB_REPOSITORY":    func(w *world) { delete(w.env, "GITHUB_REPOSITORY") },
	} {
		w := newWorld(t)
		arrange(w)
		exit := w.job().Post(t.Context(), reportV1, 0, "")
		if log := w.log.String(); exit != 2 || !strings.Contains(log, says) || strings.Contains(log, "diffbot post") {
			t.Errorf("%s: exit status %d: %s", says, exit, log)
		}
	}
}

var badReports = map[string]string{
	"":                    "unexpected end",
	"{}":                  "schemaVersion is 0",
	`{"schemaVersion":2}`: "schemaVersion is 2",
	`{"schemaVersion":1,"targets":[{"changes":[{"action":"destroy"}]}]}`: `unknown action "destroy"`,
	`{"schemaVersion":1,"warnings":[{}]}`:                                "cannot unmarshal",
	`{"schemaVersion":1,"targets":7}`:                                    "cannot unmarshal",
}

func TestBadReportsAreRefused(t *testing.T) {
	refused := func(data, cause string) {
		if _, err := parseReport([]byte(data)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.80s: got %v, want %s", data, err, cause)
		}
	}
	for data, cause := range badReports {
		refused(data, cause)
	}
	refused(`{"schemaVersion":1,"targets":[`+strings.Repeat("{},", mostValues)+"{}]}", "too many values")
	refused(strings.Repeat(" ", largestReport+1), "larger than")
}

func FuzzSavedReport(f *testing.F) {
	for data := range badReports {
		f.Add([]byte(data))
	}
	saved, err := os.ReadFile(reportV1)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(saved)
	f.Add([]byte(`{"schemaVersion":1,"base":"\u0000","warnings":["","<!-- diffbot:x -->"],"targets":[{"mode":"@a","warnings":[""],` +
		`"changes":[{"action":"update","diff":"\n@@ \n@@ a @@\n<!-- diffbot:x -->"}]}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		report, err := parseReport(data)
		if err != nil {
			return
		}
		if body := comment.Markdown(report, ""); len(body) > 65536 || !utf8.ValidString(body) || strings.Count(body, "<!-- diffbot:") != 1 {
			t.Errorf("cannot be posted:\n%s", body)
		}
	})
}
