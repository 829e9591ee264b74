package comment

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/forge/github"
	"github.com/org/diffbot/internal/markdown"
	"github.com/org/diffbot/internal/summary"
)

var (
	// ErrReadOnly means that the token may not comment, as on a pull request from a fork.
	ErrReadOnly = errors.New("the token lacks the permission pull-requests: write")
	// ErrSuperseded means that the pull request has moved on from the commit of the report.
	ErrSuperseded = errors.New("the pull request has a newer commit")
)

// A Thread says where a comment goes.
type Thread struct {
	// APIURL is that of github.com if empty, and GraphQLURL follows from it if empty.
	APIURL, GraphQLURL string
	Token              string
	// Repository is owner/name.
	Repository  string
	PullRequest int
	// Head, if set, is the commit that the pull request must still be at.
	Head string
	// ID is as for [Markdown].
	ID string
}

// Post creates or edits the thread's comment, and returns its address. A report with nothing to
// tell only updates an earlier comment: without one, the address is empty.
// Post retries server faults and rate limits within a bound, and never posts twice.
func Post(ctx context.Context, thread Thread, report diff.Report) (url string, err error) {
	if thread.PullRequest <= 0 {
		// GitHub takes number 0 for the comments of the whole repository.
		return "", fmt.Errorf("%d is not the number of a pull request", thread.PullRequest)
	}
	client, err := github.New(thread.APIURL, thread.GraphQLURL, thread.Token, thread.Repository)
	if err != nil {
		return "", err
	}
	news := summary.WorthPosting(report)
	for limit := markdown.GitHubEnterprise.Limit; ; {
		body := markdown.Comment(report, markdown.Options{ID: thread.ID, Limit: limit})
		// Each try looks for the comment anew, because a write that failed may have landed.
		url, err = github.Retry(ctx, func() (string, error) { return put(ctx, client, thread, body, news) })
		switch {
		case github.Refused(err, http.StatusUnprocessableEntity) && len(body) > markdown.SmallestLimit:
			limit = max(markdown.SmallestLimit, len(body)*2/3)
		case github.Refused(err, http.StatusForbidden) && !github.Locked(err) && !github.Barred(err):
			return "", fmt.Errorf("%w; the likely cause: %w", err, ErrReadOnly)
		default:
			return url, err
		}
	}
}

func put(ctx context.Context, client *github.Client, thread Thread, body string, news bool) (string, error) {
	earlier, err := client.OwnComment(ctx, thread.PullRequest, func(body string) bool { return markdown.HasMarker(body, thread.ID) })
	switch {
	case err != nil:
		return "", err
	case earlier == nil && !news:
		return "", nil
	case earlier != nil && markdown.Same(earlier.Body, body):
		return earlier.URL, nil
	case superseded(ctx, client, thread):
		return "", ErrSuperseded
	case earlier == nil:
		return client.CreateComment(ctx, thread.PullRequest, body)
	}
	url, err := client.EditComment(ctx, earlier.ID, body)
	if github.Refused(err, http.StatusNotFound) && news { // someone deleted it just now
		return client.CreateComment(ctx, thread.PullRequest, body)
	}
	return url, err
}

// superseded is asked last before a write, to leave a newer run the least time to come between.
// If GitHub cannot tell, a comment that may be stale is better than none: it names its commits.
func superseded(ctx context.Context, client *github.Client, thread Thread) bool {
	if thread.Head == "" {
		return false
	}
	pull, err := client.PullRequest(ctx, thread.PullRequest)
	return err == nil && pull.Head.SHA != "" && pull.Head.SHA != thread.Head
}
