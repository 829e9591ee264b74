package ci

import (
	"cmp"
	"io"

	"github.com/sethvargo/go-githubactions"

	"github.com/org/diffbot/internal/forge/github"
)

// A job is one run inside a workflow.
type job struct {
	Env
	runner *githubactions.Action
}

func newJob(env Env) *job {
	return &job{env, githubactions.New(githubactions.WithGetenv(env.Getenv), githubactions.WithWriter(lossyWriter{env.Stdout}))}
}

// lossyWriter hides errors from go-githubactions, which would panic. A closed log must not stop the comment.
type lossyWriter struct{ io.Writer }

func (w lossyWriter) Write(p []byte) (int, error) {
	_, _ = w.Writer.Write(p)
	return len(p), nil
}

func (j *job) workspace() string { return cmp.Or(j.Getenv("GITHUB_WORKSPACE"), ".") }

func (j *job) repository() string { return j.Getenv("GITHUB_REPOSITORY") }

func (j *job) token() string {
	return cmp.Or(j.runner.GetInput("github-token"), j.Getenv("GITHUB_TOKEN"))
}

func (j *job) github() (*github.Client, error) {
	return github.New(j.Getenv("GITHUB_API_URL"), j.Getenv("GITHUB_GRAPHQL_URL"), j.token(), j.repository())
}
