package actions

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/org/diffbot/comment/forge"
	"github.com/org/diffbot/comment/forge/githubtest"
	"github.com/org/diffbot/comment/summary"
	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/ci"
	"github.com/org/diffbot/internal/filetest"
)

type object = map[string]any

// A world is a repository on a GitHub, with pull request 7, and a job's variables:
//
//	first ── branchPoint ── tip ── merge
//	              └──────── head ───┘
type world struct {
	*githubtest.Server
	t                                    *testing.T
	dir, origin                          string
	first, branchPoint, tip, head, merge string
	pull                                 forge.PullRequest
	env                                  map[string]string

	report   diff.Report
	runErr   error
	requests []ci.Request
	flags    *pflag.FlagSet
	inputs   Inputs
	log      strings.Builder
}

func newWorld(t *testing.T) *world {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	w := &world{Server: githubtest.New(t), t: t, dir: t.TempDir(), origin: t.TempDir(), report: changeReport(diff.Update)}
	w.git(w.origin, "init", "--bare", "--initial-branch=main")
	w.first = w.commit("first")
	w.branchPoint = w.commit("branch point", w.first)
	w.tip, w.head = w.commit("tip", w.branchPoint), w.commit("head", w.branchPoint)
	w.merge = w.commit("merge", w.tip, w.head)
	for ref, commit := range map[string]string{"refs/heads/main": w.tip, "refs/pull/7/head": w.head, "refs/pull/7/merge": w.merge} {
		w.git(w.origin, "update-ref", ref, commit)
	}
	w.pull = githubtest.Pull(7, w.first, w.head) // with a stale base
	w.SetPull(w.pull)
	w.env = w.Env()
	w.env["RUNNER_TEMP"] = w.dir
	w.env["GITHUB_OUTPUT"], w.env["GITHUB_STEP_SUMMARY"] = filepath.Join(w.dir, "output"), filepath.Join(w.dir, "summary")
	w.checkout(w.merge)
	w.event("pull_request", object{"pull_request": w.pull})
	return w
}

func changeReport(actions ...diff.Action) diff.Report {
	target := diff.Target{Name: "app"}
	for _, action := range actions {
		target.Changes = append(target.Changes, diff.Change{Action: action, Kind: "Job", Name: "migrate", Diff: "@@ spec @@\n-a\n+b\n"})
	}
	return diff.Report{Targets: []diff.Target{target}}
}

func (w *world) git(dir string, args ...string) string {
	w.t.Helper()
	return filetest.Git(w.t, dir, args...)
}

func (w *world) commit(message string, parents ...string) string {
	args := []string{"commit-tree", "-m", message, w.git(w.origin, "mktree")}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	return w.git(w.origin, args...)
}

// checkout does what actions/checkout does by default.
func (w *world) checkout(commit string) {
	workspace := w.t.TempDir()
	w.git(workspace, "init")
	w.git(workspace, "remote", "add", "origin", "file://"+w.origin)
	w.git(workspace, "fetch", "--depth=1", "origin", commit)
	w.git(workspace, "checkout", commit)
	w.env["GITHUB_WORKSPACE"], w.env["GITHUB_SHA"] = workspace, commit
}

func (w *world) event(name string, payload object) {
	w.env["GITHUB_EVENT_NAME"], w.env["GITHUB_EVENT_PATH"] = name, w.writeJSON("event.json", payload)
}

func (w *world) writeJSON(name string, value any) string {
	data, err := json.Marshal(value)
	path := filepath.Join(w.dir, name)
	if err == nil {
		err = os.WriteFile(path, data, 0o644)
	}
	if err != nil {
		w.t.Fatal(err)
	}
	return path
}

func (w *world) job() *Job {
	return New(ci.Env{Getenv: func(name string) string { return w.env[name] }, Stdout: &w.log, Stderr: &w.log})
}

// newFlags returns a flag for each input that sets one. Package cli has the real ones.
func newFlags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("ci", pflag.ContinueOnError)
	for _, name := range slices.Concat(textInputs, choiceInputs, []string{"kubeconfig"}) {
		flags.String(name, "", "")
	}
	for _, name := range switchInputs {
		flags.Bool(name, false, "")
	}
	flags.StringArray("crds", nil, "")
	return flags
}

func (w *world) flag(name string) string { return w.flags.Lookup(name).Value.String() }

func (w *world) run(ctx context.Context, run ci.Runner) int {
	job := w.job()
	w.flags = newFlags()
	inputs, inputErr := job.ApplyInputs(w.flags)
	w.inputs = inputs
	failOn, failOnErr := summary.ParseFailOn(cmp.Or(w.flag("fail-on"), "none"))
	settings := ci.Settings{
		FailOn: failOn, CommentID: w.flag("comment-id"), DryRun: w.flag("dry-run") == "true", Err: errors.Join(inputErr, failOnErr),
		Output: "text", Labels: w.flag("labels") == "true",
	}
	return ci.Run(ctx, job, settings, run)
}

func (w *world) ci(wantExit int) {
	w.t.Helper()
	exit := w.run(w.t.Context(), func(_ context.Context, request ci.Request) (diff.Report, error) {
		w.git(request.Dir, "diff", request.Base, request.Head) // fails unless both are present
		w.requests = append(w.requests, request)
		return w.report, w.runErr
	})
	if exit != wantExit {
		w.t.Fatalf("exit status %d, want %d:\n%s", exit, wantExit, &w.log)
	}
}

func (w *world) file(variable string) string {
	data, _ := os.ReadFile(w.env[variable])
	return string(data)
}

// comment returns the only comment, or "" if there is none.
func (w *world) comment() string {
	w.t.Helper()
	comments := w.Comments(7)
	if len(comments) > 1 {
		w.t.Fatalf("%d comments", len(comments))
	}
	for _, comment := range comments {
		return comment.Body
	}
	return ""
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}
