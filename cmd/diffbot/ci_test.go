package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/org/diffbot/comment/forge/githubtest"
	"github.com/org/diffbot/internal/filetest"
)

// A pullRequest is number 7 on a GitHub on loopback. Its branch is checked out in origin.
type pullRequest struct {
	*githubtest.Server
	t      *testing.T
	origin string
	fork   bool
}

func openPullRequest(t *testing.T, base string) *pullRequest {
	if testing.Short() {
		t.Skip("each push starts a sandbox")
	}
	p := &pullRequest{Server: githubtest.New(t), t: t, origin: filetest.Repository(t, base)}
	filetest.Git(t, p.origin, "switch", "--quiet", "--create", "change")
	return p
}

// push commits an archive, and runs "diffbot ci" on the default checkout: the merge commit at depth 1.
// It returns the only comment.
func (p *pullRequest) push(archive string, wantStatus int, inputs ...string) string {
	t := p.t
	t.Helper()
	base, head := filetest.Git(t, p.origin, "rev-parse", "main"), filetest.Commit(t, p.origin, archive)
	merge := filetest.Git(t, p.origin, "commit-tree", "-m", "Merge", "-p", base, "-p", head, head+"^{tree}")
	filetest.Git(t, p.origin, "branch", "--force", "merge", merge)
	job := t.TempDir()
	filetest.Git(t, job, "clone", "--quiet", "--depth=1", "--branch=merge", "file://"+p.origin, "workspace")

	pull := githubtest.Pull(7, base, head)
	if p.fork {
		pull.Head.Repo.FullName = "fork/deploy"
	}
	p.SetPull(pull)
	encoded, err := json.Marshal(pull)
	if err != nil {
		t.Fatal(err)
	}
	filetest.Write(t, job, "-- event.json --\n"+`{"pull_request": `+string(encoded)+"}")

	cmd := exec.CommandContext(t.Context(), "diffbot", "ci")
	cmd.Env = append(slices.Clone(inputs), "PATH="+os.Getenv("PATH"), "RUNNER_TEMP="+job, "GITHUB_WORKSPACE="+filepath.Join(job, "workspace"),
		"GITHUB_EVENT_NAME=pull_request", "GITHUB_EVENT_PATH="+filepath.Join(job, "event.json"), "GITHUB_SHA="+merge)
	for name, value := range p.Env() {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	log, err := cmd.CombinedOutput()
	comments := p.Comments(7)
	if cmd.ProcessState.ExitCode() != wantStatus || len(comments) != 1 {
		t.Fatalf("%v and %d comments, want exit status %d and one comment:\n%s", err, len(comments), wantStatus, log)
	}
	return comments[0].Body
}

func expect(t *testing.T, comment string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.ReplaceAll(comment, "`", ""), part) {
			t.Errorf("no %q in:\n%s", part, comment)
		}
	}
}

func jobSaying(message string) string {
	return `-- app/job.yaml --
{apiVersion: batch/v1, kind: Job, metadata: {name: test-job}, spec: {template: {spec: {restartPolicy: Never,
 containers: [{name: hello, image: alpine, command: [echo, ` + message + `]}]}}}}
`
}

const app = "-- app/kustomization.yaml --\nresources: [job.yaml]\n"

func TestCIPostsOneCommentAndEditsIt(t *testing.T) {
	p := openPullRequest(t, app+jobSaying("hello"))
	expect(t, p.push(jobSaying("hello there"), 0), "1 to recreate", "+- hello there")
	expect(t, p.push(jobSaying("hello again"), 1, "INPUT_FAIL-ON=recreate"), "+- hello again")
	expect(t, p.push(jobSaying("hello"), 0), "no changes")
	if posts, edits := p.Count(githubtest.CreateComment), p.Count(githubtest.EditComment); posts != 1 || edits != 2 {
		t.Errorf("%d posts and %d edits", posts, edits)
	}
}

func TestLosingDataIsRedByDefaultUntilItIsAccepted(t *testing.T) {
	const claim = `-- app/kustomization.yaml --
resources: [job.yaml, claim.yaml]
-- app/claim.yaml --
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data},
 spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
`
	p := openPullRequest(t, claim+jobSaying("hello"))
	p.push(app, 1)
	p.push("", 0, "INPUT_FAIL-ON=none")
	p.SetLabels(7, "diffbot:accepted")
	expect(t, p.push("", 0, "INPUT_LABELS=true"), "diffbot:accepted")
	if labels := p.Labels(7); !slices.Equal(labels, []string{"diffbot:accepted", "diffbot:risky"}) {
		t.Errorf("the labels are %q", labels)
	}
}

func TestAPullRequestCannotHideItsChanges(t *testing.T) {
	p := openPullRequest(t, app+jobSaying("hello"))
	comment := p.push(jobSaying("hidden")+"-- .diffbot.yaml --\n{exclude: [app], ignore: [{kind: Job}]}", 0)
	expect(t, comment, "+- hidden", "This change edits .diffbot.yaml")
}

func TestMendingTheConfigurationUnmasksNothing(t *testing.T) {
	p := openPullRequest(t, app+jobSaying("hello")+"-- .diffbot.yaml --\n{typo: 1, mask: [{fields: ['spec.template.spec.containers[*].command']}]}")
	comment := p.push(jobSaying("CANARY")+"-- .diffbot.yaml --\nexclude: []", 0)
	if expect(t, comment, "1 to recreate", `unknown key`); strings.Contains(comment, "CANARY") {
		t.Errorf("a masked value is in:\n%s", comment)
	}
	expect(t, p.push("", 2, "INPUT_CONTEXT=production"), "no cluster is used while")
}

func TestAForkGetsOnlyWhatTheBaseAllows(t *testing.T) {
	const (
		allow = "-- .diffbot.yaml --\nforks: {remoteBases: true, helm: true, cluster: true}\n"
		more  = "-- chart/kustomization.yaml --\nhelmCharts: [{name: c}]\n-- remote/kustomization.yaml --\nresources: ['%s/a.yaml']\n"
	)
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.NotFound(w, r)
	}))
	defer server.Close()
	change := jobSaying("edited") + fmt.Sprintf(more, server.URL)
	inputs := []string{"INPUT_PATHS=app\nchart\nremote", "INPUT_ENABLE-HELM=true", fmt.Sprintf(`INPUT_KUBECONFIG={"current-context": "c",
		"contexts": [{"name": "c", "context": {"cluster": "c"}}], "clusters": [{"name": "c", "cluster": {"server": %q}}]}`, server.URL)}

	p := openPullRequest(t, app+jobSaying("hello"))
	p.fork = true
	expect(t, p.push(change+allow, 2, inputs...), "forks.cluster", "forks.helm", "forks.remoteBases", "edited")
	if requests.Load() > 0 {
		t.Errorf("a fork that allowed itself made %d requests", requests.Load())
	}

	p = openPullRequest(t, app+jobSaying("hello")+allow)
	p.fork = true
	if comment := p.push(change, 2, inputs...); strings.Contains(comment, "forks.") || requests.Load() < 2 {
		t.Errorf("with leave from the base, there were %d requests and:\n%s", requests.Load(), comment)
	}
}
