package actions

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/filetest"
)

const giteaWorkflow = `-- .gitea/workflows/diffbot.yaml --
on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
jobs:
  diff:
    runs-on: test
    steps:
      - run: diffbot ci
`

// A giteaPull is pull request 1 of the private repository acme/deploy. Its base branch has moved on since the branch point.
type giteaPull struct {
	giteaServer
	owner, runner    http.Header
	clone            string
	branchPoint, tip string
}

const giteaRepository = "/api/v1/repos/acme/deploy"

func openGiteaPull(t *testing.T) giteaPull {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	p := giteaPull{giteaServer: startGitea(t), clone: filetest.Repository(t, giteaWorkflow)}
	p.addUser("acme")
	token := p.token("acme", "all")
	p.owner = http.Header{"Authorization": {"token " + token}}
	p.runner = p.addRunner()
	p.call(p.owner, http.MethodPost, "/api/v1/user/repos", object{"name": "deploy", "private": true}, nil)

	p.branchPoint = filetest.Commit(t, p.clone, "-- a --\n")
	p.tip = filetest.Commit(t, p.clone, "-- b --\n")
	filetest.Git(t, p.clone, "switch", "--quiet", "--create", "change", p.branchPoint)
	filetest.Commit(t, p.clone, "-- app/job.yaml --\n")
	filetest.Git(t, p.clone, "remote", "add", "origin", strings.Replace(p.url, "://", "://acme:"+token+"@", 1)+"/acme/deploy.git")
	filetest.Git(t, p.clone, "push", "--quiet", "origin", "main", "change")
	p.await("the push to be recorded", func() bool {
		var repository struct{ Empty bool }
		p.call(p.owner, http.MethodGet, giteaRepository, nil, &repository)
		return !repository.Empty
	})
	p.call(p.owner, http.MethodPost, giteaRepository+"/pulls", object{"title": "Change", "base": "main", "head": "change"}, nil)
	return p
}

// nextJob returns the job that Gitea starts next, in a shallow checkout that kept no credentials.
func (p giteaPull) nextJob() *world {
	job := p.giteaServer.nextJob(p.runner)
	w := &world{t: p.t, dir: p.t.TempDir(), origin: p.clone, report: changeReport(diff.Update)}
	w.env = map[string]string{"RUNNER_TEMP": w.dir}
	for _, name := range []string{"api_url", "server_url", "repository", "run_id", "run_number", "token"} {
		w.env["GITHUB_"+strings.ToUpper(name)] = fmt.Sprint(job[name])
	}
	w.event(job["event_name"].(string), job["event"].(object))
	w.head = job["sha"].(string)
	w.checkout(w.head)
	w.git(w.env["GITHUB_WORKSPACE"], "remote", "set-url", "origin", p.url+"/acme/deploy.git")
	return w
}

// comments returns the bodies by author.
func (p giteaPull) comments() map[string][]string {
	var comments []struct {
		Body string
		User struct{ Login string }
	}
	p.call(p.owner, http.MethodGet, giteaRepository+"/issues/1/comments", nil, &comments)
	bodies := map[string][]string{}
	for _, comment := range comments {
		bodies[comment.User.Login] = append(bodies[comment.User.Login], comment.Body)
	}
	return bodies
}

func TestTwoPushesLeaveOneCommentOnGitea(t *testing.T) {
	p := openGiteaPull(t)
	p.addUser("bot")
	p.call(p.owner, http.MethodPut, giteaRepository+"/collaborators/bot", object{"permission": "write"}, nil)
	const copied = "<!-- diffbot:default -->\ncopied"
	p.call(p.owner, http.MethodPost, giteaRepository+"/issues/1/comments", object{"body": copied}, nil)
	// An empty input leaves the job's own token.
	tokens := map[string]string{"gitea-actions": "", "bot": p.token("bot", "write:issue,read:repository,read:user")}

	run := func(w *world, says string) {
		w.report.Targets[0].Changes[0].Diff = "@@ spec @@\n+" + says + "\n"
		for _, author := range []string{"gitea-actions", "bot"} {
			w.env["INPUT_GITHUB-TOKEN"] = tokens[author]
			w.ci(0)
			comments := p.comments()
			if len(comments[author]) != 1 || comments["acme"][0] != copied {
				t.Fatalf("after a run as %s, the comments are %q:\n%s", author, comments, &w.log)
			}
			wantAll(t, comments[author][0], says, p.url+"/acme/deploy/actions/runs/"+w.env["GITHUB_RUN_NUMBER"]+"?by_index=1")
		}
		if got := w.requests[0]; got.Base != p.branchPoint || got.Head != w.head || got.BaseTip != p.tip || got.Fork {
			t.Errorf("compared %+v", got)
		}
	}
	first := p.nextJob()
	run(first, "first push")
	filetest.Commit(t, p.clone, "-- c --\n")
	filetest.Git(t, p.clone, "push", "--quiet", "origin", "change")
	second := p.nextJob()
	run(second, "second push")

	first.ci(0)
	wantAll(t, first.log.String(), "has a newer commit")
	wantAll(t, p.comments()["bot"][0], "second push")

	second.event("issue_comment", object{"issue": object{"number": 1, "pull_request": object{}}})
	run(second, "asked again")

	second.report = changeReport(diff.Delete)
	second.env["INPUT_GITHUB-TOKEN"] = p.token("bot", "read:issue,read:repository,read:user")
	second.ci(0)
	wantAll(t, second.log.String(), "The report is in the job's log only: the token lacks the permission write:issue")

	second.env["INPUT_GITHUB-TOKEN"] = p.token("bot", "write:issue,read:repository")
	second.ci(2)
	wantAll(t, second.log.String(), "needs the scope read:user")
	if comments := p.comments()["bot"]; len(comments) != 1 {
		t.Errorf("%d comments", len(comments))
	}
}

func (p giteaPull) labels(path string) []string {
	var labels []struct{ Name string }
	p.call(p.owner, http.MethodGet, giteaRepository+path, nil, &labels)
	var names []string
	for _, label := range labels {
		names = append(names, label.Name)
	}
	slices.Sort(names)
	return names
}

func TestTheLabelAcceptsOnGitea(t *testing.T) {
	p := openGiteaPull(t)
	run := func(w *world, action diff.Action, exit int, labels ...string) {
		t.Helper()
		w.report = changeReport(action)
		w.env["INPUT_LABELS"] = "true"
		w.ci(exit)
		if got := p.labels("/issues/1/labels"); !slices.Equal(got, labels) {
			t.Fatalf("the labels are %q, want %q:\n%s", got, labels, &w.log)
		}
	}
	opened := p.nextJob()
	run(opened, diff.Rejected, 2, "diffbot:fails")
	run(opened, diff.Update, 0, "diffbot:changes")

	var label struct{ ID int }
	p.call(p.owner, http.MethodPost, giteaRepository+"/labels", object{"name": accepted, "color": "#00aa00"}, &label)
	p.call(p.owner, http.MethodPost, giteaRepository+"/issues/1/labels", object{"labels": []int{label.ID}}, nil)
	labeled := p.nextJob()
	run(labeled, diff.Rejected, 0, accepted, "diffbot:fails")
	wantAll(t, p.comments()["gitea-actions"][0], accepted)

	p.call(p.owner, http.MethodDelete, fmt.Sprintf("%s/issues/1/labels/%d", giteaRepository, label.ID), nil, nil)
	run(p.nextJob(), diff.Rejected, 2, "diffbot:fails")
	if created := p.labels("/labels"); len(created) != 3 {
		t.Errorf("the repository has the labels %q", created)
	}
}
