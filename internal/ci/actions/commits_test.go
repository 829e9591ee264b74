package actions

import (
	"context"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/diffbot/comment/forge/githubtest"
	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/ci"
)

func (w *world) fromFork() {
	w.pull.Head.Repo.FullName = "stranger/deploy"
	w.SetPull(w.pull)
}

func (w *world) workflowRun() {
	run := object{"head_sha": w.head, "head_branch": w.pull.Head.Ref, "head_repository": w.pull.Head.Repo}
	w.event("workflow_run", object{"workflow_run": run})
}

func (w *world) mergeGroup() {
	group := object{"base_sha": w.tip, "head_sha": w.merge, "head_ref": "refs/heads/gh-readonly-queue/main/pr-7-" + w.tip}
	w.event("merge_group", object{"merge_group": group})
}

func TestEachEventComparesItsOwnCommits(t *testing.T) {
	type want struct {
		base, head     string
		fork, comments bool
	}
	zeros := strings.Repeat("0", 40)
	for name, arrange := range map[string]func(w *world) want{
		"the default checkout": func(w *world) want { return want{w.tip, w.merge, false, true} },
		"a checkout of the head": func(w *world) want {
			w.checkout(w.head)
			return want{w.branchPoint, w.head, false, true}
		},
		"a head that is a merge itself, far from its base": func(w *world) want {
			head := w.commit("merge main", w.head, w.tip)
			for range 40 {
				head = w.commit("more", head)
			}
			head = w.commit("merge another", head, w.commit("another", w.first))
			w.git(w.origin, "update-ref", "refs/pull/7/head", head)
			w.pull.Head.SHA = head
			w.SetPull(w.pull)
			w.checkout(head)
			w.event("pull_request", object{"pull_request": w.pull})
			return want{w.tip, head, false, true}
		},
		"a pull request that was merged meanwhile": func(w *world) want {
			w.git(w.origin, "update-ref", "refs/heads/main", w.merge)
			w.checkout(w.head)
			w.pull.Base.SHA = w.tip
			w.event("pull_request", object{"pull_request": w.pull})
			return want{w.branchPoint, w.head, false, true}
		},
		"a deleted fork": func(w *world) want {
			w.event("pull_request", object{"number": 7, "pull_request": object{"head": object{"sha": w.head, "repo": nil}}})
			return want{w.tip, w.merge, true, true}
		},
		"an event with only the number": func(w *world) want {
			w.event("pull_request", object{"pull_request": object{"number": 7}})
			return want{w.tip, w.merge, false, true}
		},
		"pull_request_target": func(w *world) want {
			w.fromFork()
			w.checkout(w.tip)
			w.event("pull_request_target", object{"pull_request": w.pull})
			return want{w.tip, w.merge, true, true}
		},
		"pull_request_target with a stale merge commit": func(w *world) want {
			w.git(w.origin, "update-ref", "refs/pull/7/merge", w.commit("stale", w.tip, w.first))
			w.checkout(w.tip)
			w.event("pull_request_target", object{"pull_request": w.pull})
			return want{w.branchPoint, w.head, false, true}
		},
		"issue_comment": func(w *world) want {
			w.fromFork()
			w.checkout(w.tip)
			w.event("issue_comment", object{"issue": object{"number": 7, "pull_request": object{}}})
			return want{w.tip, w.merge, true, true}
		},
		"workflow_run": func(w *world) want {
			w.fromFork()
			w.checkout(w.tip)
			w.workflowRun()
			return want{w.tip, w.merge, true, true}
		},
		"merge_group": func(w *world) want {
			w.mergeGroup()
			return want{w.tip, w.merge, false, false}
		},
		"merge_group for a fork": func(w *world) want {
			w.fromFork()
			w.mergeGroup()
			return want{w.tip, w.merge, true, false}
		},
		"push": func(w *world) want {
			w.checkout(w.tip)
			w.event("push", object{"before": w.first, "after": w.tip})
			return want{w.first, w.tip, false, false}
		},
		"push of a new branch": func(w *world) want {
			w.checkout(w.head)
			w.event("push", object{"before": zeros, "after": w.head, "repository": object{"default_branch": "main"}})
			return want{w.branchPoint, w.head, false, false}
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			want := arrange(w)
			w.ci(0)
			got := want
			got.base, got.head, got.fork, got.comments = w.requests[0].Base, w.requests[0].Head, w.requests[0].Fork, w.comment() != ""
			if got != want {
				t.Errorf("\n got %+v\nwant %+v", got, want)
			}
			wantAll(t, w.file("GITHUB_STEP_SUMMARY"), "1 to update")
			if head := w.git(w.env["GITHUB_WORKSPACE"], "rev-parse", "HEAD"); head != w.env["GITHUB_SHA"] {
				t.Error("the checkout moved")
			}
		})
	}
}

func TestAnOldBranchPointIsNotTheBaseTip(t *testing.T) {
	w := newWorld(t)
	w.checkout(w.head)
	w.ci(0)
	if w.requests[0].Base != w.branchPoint || w.requests[0].BaseTip != w.tip {
		t.Errorf("got %+v", w.requests[0])
	}
}

func TestAPushWithNothingToCompareIsAWarning(t *testing.T) {
	for name, event := range map[string]func(w *world) object{
		"a first push": func(w *world) object { return object{"before": "0000", "after": w.tip} },
		"an annotated tag on main": func(w *world) object {
			w.git(w.origin, "tag", "-m", "v1", "v1", w.branchPoint)
			tag := w.git(w.origin, "rev-parse", "v1")
			return object{"ref": "refs/tags/v1", "before": "0000", "after": tag, "head_commit": object{"id": w.branchPoint}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.env["INPUT_FAIL-ON"] = "any"
			w.event("push", event(w))
			w.ci(0)
			wantAll(t, w.log.String(), "::notice::Nothing was compared")
			wantAll(t, w.file("GITHUB_STEP_SUMMARY"), "diffbot: 1 warning\n", "Nothing was compared")
			wantAll(t, w.file("GITHUB_OUTPUT"), "changed=true\n")
		})
	}
}

func TestWithoutItsCommitsARunSaysWhy(t *testing.T) {
	for cause, arrange := range map[string]func(w *world){
		"cannot be fetched":           func(w *world) { w.git(w.env["GITHUB_WORKSPACE"], "remote", "remove", "origin") },
		"run actions/checkout":        func(w *world) { w.env["GITHUB_WORKSPACE"] = w.t.TempDir() },
		"no pull request":             func(w *world) { w.event("issue_comment", object{"issue": object{"number": 3}}) },
		"this schedule event":         func(w *world) { w.event("schedule", object{}) },
		"cannot read the event":       func(w *world) { w.env["GITHUB_EVENT_PATH"] += ".missing" },
		"leaves no commit":            func(w *world) { w.event("push", object{"before": w.tip, "after": "0000"}) },
		"at the top of the workspace": func(w *world) { w.env["GITHUB_WORKSPACE"] = filepath.Dir(w.env["GITHUB_WORKSPACE"]) },
		"cannot read pull request 7": func(w *world) {
			w.event("pull_request", object{"pull_request": object{"number": 7}})
			w.Inject(githubtest.Fault{Call: githubtest.GetPull, Times: 9, Status: 404})
		},
		"is not the ID of a commit": func(w *world) { w.event("push", object{"before": "--upload-pack=false", "after": w.tip}) },
		"no open pull request":      func(w *world) { w.head = w.first; w.workflowRun() },
		"the pull request's number": func(w *world) { w.event("pull_request", object{"pull_request": object{}}) },
		"cannot read pull request 8": func(w *world) {
			w.event("issue_comment", object{"issue": object{"number": 8, "pull_request": object{}}})
		},
	} {
		t.Run(cause, func(t *testing.T) {
			w := newWorld(t)
			arrange(w)
			w.ci(2)
			wantAll(t, w.file("GITHUB_STEP_SUMMARY"), "the run failed", cause)
			wantAll(t, w.file("GITHUB_OUTPUT"), "changed=true\n")
			if len(w.requests) > 0 {
				t.Errorf("compared %+v", w.requests)
			}
		})
	}
}

func TestACheckoutWithoutCredentialsFetchesWithTheToken(t *testing.T) {
	w := newWorld(t)
	git, _ := exec.LookPath("git")
	env := []string{"GIT_HTTP_EXPORT_ALL=1", "GIT_PROJECT_ROOT=" + filepath.Dir(w.origin)}
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: env}
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != githubtest.Token {
			rw.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(rw, r)
	}))
	defer server.Close()
	w.git(w.env["GITHUB_WORKSPACE"], "remote", "set-url", "origin", server.URL+"/"+filepath.Base(w.origin))

	w.env["GITHUB_SERVER_URL"] = "https://github.example"
	w.ci(2) // the token is not for this remote
	w.env["GITHUB_SERVER_URL"] = server.URL
	w.ci(0)
}

// A container job runs as another user than the one that owns the checkout.
func TestACheckoutOfAnotherUser(t *testing.T) {
	w := newWorld(t)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
	compared := false
	w.run(t.Context(), func(context.Context, ci.Request) (diff.Report, error) {
		compared = true
		return w.report, nil
	})
	if log := w.log.String(); !compared && (!strings.Contains(log, "safe.directory") || strings.Contains(log, "actions/checkout first")) {
		t.Errorf("the run failed with the wrong advice:\n%s", log)
	}
}
