package comment

import (
	"context"
	"errors"
	"fmt"

	"github.com/org/diffbot/comment/forge"
	"github.com/org/diffbot/comment/forge/github"
	"github.com/org/diffbot/diff"
)

// ErrReadOnly means that the token may not comment, as on a pull request from a fork.
var ErrReadOnly = errors.New("the token lacks the permission pull-requests: write")

// A Thread says where on GitHub a comment goes.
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
	url, err = Draft{Report: report, ID: thread.ID}.Post(ctx, client.Thread(thread.PullRequest), thread.Head)
	if forge.Denied(err) {
		return "", fmt.Errorf("%w; the likely cause: %w", err, ErrReadOnly)
	}
	return url, err
}
