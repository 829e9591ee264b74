// Package actions is the [ci.Provider] for GitHub Actions, and for Gitea and Forgejo Actions, which
// copy its variables, events and commands.
//
// [Job.ApplyInputs] turns the Action's inputs into flags. [Job.Post] publishes a report that another job saved.
package actions

import (
	"fmt"
	"io"

	"github.com/sethvargo/go-githubactions"

	"github.com/org/diffbot/comment"
	"github.com/org/diffbot/comment/forge"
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
