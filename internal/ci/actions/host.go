package actions

import (
	"context"
	"strings"

	"github.com/org/diffbot/comment/forge"
	"github.com/org/diffbot/comment/forge/gitea"
	"github.com/org/diffbot/comment/forge/github"
	"github.com/org/diffbot/comment/markdown"
)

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
