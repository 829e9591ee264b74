// Package actions is the [ci.Provider] for GitHub Actions, and for Gitea and Forgejo Actions, which
// copy its variables, events and commands.
//
// [Job.ApplyInputs] turns the Action's inputs into flags. [Job.Post] publishes a report that another job saved.
package actions

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/sethvargo/go-githubactions"

	"github.com/org/diffbot/comment"
	"github.com/org/diffbot/comment/forge"
	"github.com/org/diffbot/comment/forge/gitea"
	"github.com/org/diffbot/comment/forge/github"
	"github.com/org/diffbot/comment/markdown"
	"github.com/org/diffbot/internal/ci"
)

// A Job is one run inside a workflow.
type Job struct {
	vars   variables
	host   host
	runner *githubactions.Action
	stderr io.Writer
}

// New returns the job that the process runs in.
func New(env ci.Env) *Job {
	vars := variables(env.Getenv)
	runner := githubactions.New(githubactions.WithGetenv(env.Getenv), githubactions.WithWriter(lossyWriter{env.Stdout}))
	return &Job{vars: vars, host: hostOf(vars), runner: runner, stderr: env.Stderr}
}

// lossyWriter hides errors from go-githubactions, which would panic. A closed log must not stop the comment.
type lossyWriter struct{ io.Writer }

func (w lossyWriter) Write(p []byte) (int, error) {
	_, _ = w.Writer.Write(p)
	return len(p), nil
}

// Thread implements [ci.Provider].
func (j *Job) Thread(pullRequest int) (forge.Thread, error) {
	if j.vars.token() == "" {
		return nil, ci.ErrNoToken
	}
	client, err := j.host.connect(j.vars)
	if err != nil {
		return nil, err
	}
	return client.Thread(pullRequest), nil
}

// Links implements [ci.Provider].
func (j *Job) Links() comment.Links {
	links := comment.Links{Dialect: j.host.dialect}
	repository := j.vars.repositoryURL()
	if repository == "" {
		return links
	}
	links.Files = repository + j.host.filesPath
	if run := j.vars(j.host.runVariable); run != "" {
		links.Run = fmt.Sprintf("%s/actions/runs/%s%s", repository, run, j.host.runQuery)
	}
	return links
}

// A host is what differs between the forges that run Actions.
type host struct {
	connect func(variables) (client, error)
	dialect markdown.Dialect
	// mergeRefs is set if the forge keeps the result of merging a pull request at refs/pull/N/merge.
	mergeRefs bool
	// runVariable holds what a run's address ends in, and filesPath leads from a repository to a commit's files.
	runVariable, filesPath string
	// runQuery keeps Gitea, since 1.26, from taking a run's number for the ID of another.
	runQuery string
	// reportPlace is where a run shows the report, and permission is what a token needs to comment.
	reportPlace, permission string
}

// A client is a forge's API for one repository.
type client interface {
	PullRequest(ctx context.Context, number int) (forge.PullRequest, error)
	PullRequestsFrom(ctx context.Context, owner, branch string) ([]forge.PullRequest, error)
	Thread(number int) forge.Thread
}

var githubHost = host{
	connect: func(v variables) (client, error) {
		return github.New(v("GITHUB_API_URL"), v("GITHUB_GRAPHQL_URL"), v.token(), v.repository())
	},
	dialect:     markdown.GitHub,
	mergeRefs:   true,
	runVariable: "GITHUB_RUN_ID",
	filesPath:   "/blob",
	reportPlace: "the job summary",
	permission:  "the permission pull-requests: write",
}

var giteaHost = host{
	connect: func(v variables) (client, error) {
		return gitea.New(v("GITHUB_API_URL"), v.token(), v.repository())
	},
	dialect:     markdown.Gitea,
	runVariable: "GITHUB_RUN_NUMBER",
	runQuery:    "?by_index=1",
	filesPath:   "/src/commit",
	reportPlace: "the job's log",
	permission:  "the permission write:issue",
}

func hostOf(v variables) host {
	if isGitea(v) {
		return giteaHost
	}
	return githubHost
}

// isGitea goes by the API, which is also there for "diffbot post" outside a job.
func isGitea(v variables) bool {
	return strings.HasSuffix(strings.TrimRight(v("GITHUB_API_URL"), "/"), gitea.APIPath)
}
