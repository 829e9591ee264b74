package gitlabci

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/ci"
	"github.com/org/diffbot/internal/filetest"
)

// A pipeline is a detached one for merge request 7. Its target branch has moved on since the branch point.
type pipeline struct {
	*server
	origin           string
	branchPoint, tip string
	env              map[string]string
	reportDir        string
	setsLabels       bool

	request ci.Request
	log     strings.Builder
}

func newPipeline(t *testing.T) *pipeline {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	p := &pipeline{server: newServer(t), origin: filetest.Repository(t, "")}
	p.branchPoint = filetest.Commit(t, p.origin, "-- a --\n")
	p.tip = filetest.Commit(t, p.origin, "-- b --\n")
	p.git("switch", "--quiet", "--create", "change", p.branchPoint)
	p.env = map[string]string{
		"GITLAB_TOKEN": token, "CI_API_V4_URL": p.url + "/api/v4", "CI_PROJECT_ID": "5", "CI_PROJECT_URL": p.url + "/acme/deploy",
		"CI_DEFAULT_BRANCH": "main", "CI_MERGE_REQUEST_IID": "7", "CI_MERGE_REQUEST_EVENT_TYPE": "detached",
		"CI_MERGE_REQUEST_PROJECT_ID": "5", "CI_MERGE_REQUEST_SOURCE_PROJECT_ID": "5",
		"CI_MERGE_REQUEST_PROJECT_URL":        p.url + "/acme/deploy",
		"CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main", "CI_MERGE_REQUEST_DIFF_BASE_SHA": p.branchPoint,
	}
	p.push()
	return p
}

func (p *pipeline) git(args ...string) string { return filetest.Git(p.t, p.origin, args...) }

func (p *pipeline) push() {
	p.head = filetest.Commit(p.t, p.origin, "-- c --\n"+p.head)
	p.checkout(p.origin, p.head)
}

// checkout does what the runner does with GIT_DEPTH 1.
func (p *pipeline) checkout(project, commit string) {
	dir := p.t.TempDir()
	filetest.Git(p.t, dir, "init", "--quiet")
	filetest.Git(p.t, dir, "remote", "add", "origin", "file://"+project)
	filetest.Git(p.t, dir, "fetch", "--quiet", "--depth=1", "origin", commit)
	filetest.Git(p.t, dir, "checkout", "--quiet", commit)
	p.env["CI_PROJECT_DIR"] = dir
	p.env["CI_COMMIT_SHA"] = commit
}

func (p *pipeline) run(report diff.Report, wantExit int) {
	p.t.Helper()
	p.env["CI_JOB_URL"] = fmt.Sprintf("%s/-/jobs/%d", p.env["CI_PROJECT_URL"], p.log.Len())
	job := New(ci.Env{Getenv: func(name string) string { return p.env[name] }, Stdout: &p.log, Stderr: &p.log})
	settings := ci.Settings{
		ReportDir: p.reportDir,
		Output:    "text",
		Labels:    p.setsLabels,
	}
	exit := ci.Run(p.t.Context(), job, settings, func(_ context.Context, request ci.Request) (diff.Report, error) {
		filetest.Git(p.t, request.Dir, "rev-list", "--no-walk", request.Base, request.Head, request.BaseTip) // fails unless all are present
		p.request = request
		return report, nil
	})
	if exit != wantExit {
		p.t.Fatalf("exit status %d, want %d:\n%s", exit, wantExit, &p.log)
	}
}

// note returns diffbot's only note, or "" if there is none.
func (p *pipeline) note() string {
	p.t.Helper()
	body := ""
	for _, n := range p.notes {
		if n.author == botID && body != "" {
			p.t.Fatal("diffbot has two notes")
		}
		if n.author == botID {
			body = n.body
		}
	}
	return body
}

func reportOf(changes ...diff.Change) diff.Report {
	return diff.Report{Targets: []diff.Target{{Name: "app", Changes: changes}}}
}

func scaledTo(replicas int) diff.Report {
	hunk := fmt.Sprintf("@@ spec @@\n+replicas: %d\n", replicas)
	return reportOf(diff.Change{Action: diff.Update, Kind: "Deployment", Name: "web", Diff: hunk})
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func TestTwoPushesLeaveOneNote(t *testing.T) {
	p := newPipeline(t)
	for i := range 250 {
		p.add(strangerID, "<!-- diffbot:default -->\ncopied")
		p.notes[i].hidden = i < 130
	}
	p.faults[listNotes] = []fault{rateLimit}
	p.faults[createNote] = []fault{rateLimit, lostReply}
	p.run(scaledTo(2), 0)
	wantAll(t, p.note(), "+replicas: 2", p.env["CI_JOB_URL"])

	for range 150 {
		p.add(strangerID, "Looks good.")
	}
	p.push()
	p.faults[editNote] = []fault{rateLimit, lostReply}
	p.run(scaledTo(3), 0)
	p.run(scaledTo(3), 0)
	wantAll(t, p.note(), "+replicas: 3")
	wantAll(t, p.log.String(), "Comment: "+p.url+"/acme/deploy/-/merge_requests/7#note_251\n")
	if p.calls[createNote] != 2 || p.calls[editNote] != 2 {
		t.Errorf("something was written again after it had landed: %v", p.calls)
	}
}

func TestEachPipelineComparesItsOwnCommits(t *testing.T) {
	type want struct {
		base, head, baseTip string
		fork, comments      bool
	}
	merged := func(kind string) func(p *pipeline) want {
		return func(p *pipeline) want {
			merge := p.git("commit-tree", "-m", "Merge", "-p", p.tip, "-p", p.head, p.head+"^{tree}")
			p.git("update-ref", "refs/merge-requests/7/merge", merge)
			p.checkout(p.origin, merge)
			maps.Copy(p.env, map[string]string{
				"CI_MERGE_REQUEST_EVENT_TYPE": kind, "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": p.tip,
				"CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": p.head,
			})
			return want{p.tip, merge, p.tip, false, true}
		}
	}
	inFork := func(p *pipeline) {
		projects := p.t.TempDir()
		p.git("clone", "--quiet", "--bare", ".", filepath.Join(projects, "parent.git"))
		p.git("branch", "--force", "main", p.head) // the fork's own main proves nothing
		maps.Copy(p.env, map[string]string{
			"CI_PROJECT_ID": "6", "CI_MERGE_REQUEST_SOURCE_PROJECT_ID": "6",
			"CI_MERGE_REQUEST_PROJECT_URL": "file://" + projects + "/parent",
		})
	}
	for name, arrange := range map[string]func(p *pipeline) want{
		"detached":       func(p *pipeline) want { return want{p.branchPoint, p.head, p.tip, false, true} },
		"merged results": merged("merged_result"),
		"a merge train":  merged("merge_train"),
		"no diff base": func(p *pipeline) want {
			delete(p.env, "CI_MERGE_REQUEST_DIFF_BASE_SHA")
			return want{p.branchPoint, p.head, p.tip, false, true}
		},
		"a fork's, in the parent project": func(p *pipeline) want {
			p.env["CI_MERGE_REQUEST_SOURCE_PROJECT_ID"] = "6"
			return want{p.branchPoint, p.head, p.tip, true, true}
		},
		"a fork's, in the fork": func(p *pipeline) want {
			inFork(p)
			return want{p.branchPoint, p.head, p.tip, true, true}
		},
		"a fork's that cannot read the parent": func(p *pipeline) want {
			inFork(p)
			p.env["CI_MERGE_REQUEST_PROJECT_URL"] += "-private"
			return want{p.branchPoint, p.head, p.branchPoint, true, true}
		},
		"a push": func(p *pipeline) want {
			delete(p.env, "CI_MERGE_REQUEST_IID")
			p.env["CI_COMMIT_BEFORE_SHA"] = p.branchPoint
			return want{p.branchPoint, p.head, p.branchPoint, false, false}
		},
		"a new branch": func(p *pipeline) want {
			delete(p.env, "CI_MERGE_REQUEST_IID")
			p.env["CI_COMMIT_BEFORE_SHA"] = strings.Repeat("0", 40)
			return want{p.branchPoint, p.head, p.tip, false, false}
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPipeline(t)
			expected := arrange(p)
			p.run(scaledTo(2), 0)
			got := want{p.request.Base, p.request.Head, p.request.BaseTip, p.request.Fork, p.note() != ""}
			if got != expected {
				t.Errorf("\n got %+v\nwant %+v", got, expected)
			}
			if got.fork && !slices.Equal(p.request.Aliases, []string{p.env["CI_MERGE_REQUEST_PROJECT_URL"]}) {
				t.Errorf("the parent project is not among the aliases %q", p.request.Aliases)
			}
		})
	}
}

func TestWhenNoNoteCanBePosted(t *testing.T) {
	readOnly := func(_ http.HandlerFunc, w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusForbidden, object{"error": "insufficient_scope"})
	}
	for says, c := range map[string]struct {
		arrange func(p *pipeline)
		exit    int
	}{
		"set GITLAB_TOKEN":        {func(p *pipeline) { delete(p.env, "GITLAB_TOKEN") }, 0},
		"needs the scope api":     {func(p *pipeline) { p.faults[createNote] = []fault{readOnly} }, 0},
		"has a newer commit":      {func(p *pipeline) { p.head = p.tip }, 0},
		"GitLab answered 401":     {func(p *pipeline) { p.env["GITLAB_TOKEN"] = "expired" }, 2},
		`address "" is not a URL`: {func(p *pipeline) { delete(p.env, "CI_API_V4_URL") }, 2},
	} {
		p := newPipeline(t)
		c.arrange(p)
		p.run(scaledTo(2), c.exit)
		wantAll(t, p.log.String(), says, "+replicas: 2")
		if p.note() != "" {
			t.Errorf("%s: posted a note", says)
		}
	}
}

func TestAMissingCheckoutIsToldInTheNote(t *testing.T) {
	p := newPipeline(t)
	p.env["CI_PROJECT_DIR"] = t.TempDir()
	p.run(scaledTo(2), 2)
	wantAll(t, p.note(), "the run failed", "STRATEGY")
}

func TestANoteThatIsTooLongIsShortened(t *testing.T) {
	p := newPipeline(t)
	p.limit = 10_000
	var changes []diff.Change
	for i := range 2000 {
		changes = append(changes, diff.Change{Action: diff.Delete, Kind: "ConfigMap", Name: fmt.Sprint("settings-", i)})
	}
	p.run(reportOf(changes...), 0)
	wantAll(t, p.note(), "2,000 ConfigMaps", "left out")
}

func TestManifestTextRunsNoQuickActionAndNotifiesNobody(t *testing.T) {
	const text = "x\n/close\r/merge\n```\n/approve\n\n/assign @all !1 #2 ~bug %v1 &3 $4"
	p := newPipeline(t)
	report := reportOf(
		diff.Change{Action: diff.Rejected, Kind: "/close", Name: text, Reasons: []string{"/close", text}},
		diff.Change{Action: diff.Update, Kind: "Job", Name: "j", Diff: "@@ a @@\n+" + text + "\n", Notes: []diff.Note{{Message: text}}},
	)
	report.Warnings = []string{"/close", text}
	report.Targets = append(report.Targets, diff.Target{Name: "/close", Error: "/close\n" + text})
	p.run(report, 2) // the server fails the test for a quick action

	code := regexp.MustCompile("(?ms)^````.*?^````|^```.*?^```|<code>.*?</code>|````[^\n]*?````|`[^`\n]+`")
	if reference := regexp.MustCompile(`@all|!1|[^&]#2|~bug|%v1|&3|\$4`).FindString(code.ReplaceAllString(p.note(), "")); reference != "" {
		t.Errorf("%s is outside code in:\n%s", reference, p.note())
	}
}

func TestTheTokenDoesNotFollowARedirect(t *testing.T) {
	received := make(chan string, 1)
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		received <- r.Header.Get("PRIVATE-TOKEN")
		w.WriteHeader(http.StatusGone)
	}))
	defer elsewhere.Close()
	p := newPipeline(t)
	p.faults[listNotes] = []fault{func(_ http.HandlerFunc, w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
	}}
	p.run(scaledTo(2), 2)
	if len(received) != 1 || <-received != "" {
		t.Error("the redirect was not followed, or had the token")
	}
}

func TestARejectionIsLinkedAndInTheArtifacts(t *testing.T) {
	p := newPipeline(t)
	p.reportDir = filepath.Join(t.TempDir(), "new")
	source := &diff.Source{File: "app/job.yaml", Line: 3}
	p.run(reportOf(diff.Change{Action: diff.Rejected, Kind: "Job", Name: "j", Reasons: []string{"spec: wrong"}, Source: source}), 2)
	wantAll(t, p.note(), p.url+"/acme/deploy/-/blob/"+p.head+"/app/job.yaml#L3")

	var report diff.Report
	var issues []issue
	for name, value := range map[string]any{"report.json": &report, "code-quality.json": &issues} {
		data, err := os.ReadFile(filepath.Join(p.reportDir, name))
		if err == nil {
			err = json.Unmarshal(data, value)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if report.PullRequest != 7 || len(issues) != 1 || issues[0].Location.Path != source.File || issues[0].Location.Lines.Begin != 3 {
		t.Errorf("got %+v and %+v", report, issues)
	}
}
