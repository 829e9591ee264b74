package ci

import (
	"context"
	"errors"
	"io"

	"github.com/org/diffbot/comment"
	"github.com/org/diffbot/comment/forge"
	"github.com/org/diffbot/diff"
)

// Env is the process's variables and output.
type Env struct {
	Getenv         func(string) string
	Stdout, Stderr io.Writer
}

// A Provider is a CI system, as one of its jobs sees it.
type Provider interface {
	// Event says what the job runs for. With an error it may still name the pull request, whose comment then tells of it.
	Event(ctx context.Context) (Event, error)
	// Commits returns the two commits that an event is about, and fetches them if it must.
	Commits(ctx context.Context, event Event) (Commits, error)
	// Thread returns the comments of a pull request, or [ErrNoToken].
	Thread(pullRequest int) (forge.Thread, error)
	// Links returns the job's addresses on the web.
	Links() comment.Links
	// PageURL returns where the job will keep the HTML page, or "" if it will not. The folder is as in [Settings].
	PageURL(reportDir string) string

	// Print writes a report to the log, and Log a message. Neither can become a command to the runner.
	Print(report string)
	Log(level Level, message string)
	// Show publishes the report in the provider's own places, before the comment is posted.
	Show(draft comment.Draft) error
	// Finish leaves the result for later steps.
	Finish(result Result) error
}

// ErrNoToken means that the job was given no token to comment with.
var ErrNoToken = errors.New("no token")

// An Event is what a job runs for: a pull request, or else a range of commits.
type Event struct {
	// PullRequest is 0 if there is none.
	PullRequest int
	// Queued is the pull request that a merge queue's run is for. Its labels count, and it gets no comment.
	Queued int
	// Head is the commit that was pushed.
	Head string
	// Base is the commit that the event gives as the base. It is empty for a new branch.
	Base string
	// BaseBranch is the branch that Head is to join.
	BaseBranch string
	// Fork is set unless Head is known to come from the repository itself.
	Fork bool
	// Aliases are URLs of the repository that the checkout's remotes may lack.
	Aliases []string
}

// A Result is how a job ended.
type Result struct {
	Report diff.Report
	// ReportDir and CommentID are as in [Settings].
	ReportDir, CommentID string
	CommentURL           string
	// NoComment is why no comment was posted, where that is to be expected and fails no job.
	NoComment error
}

// A Level is how much a message matters.
type Level int

// The levels, from least to most.
const (
	Info Level = iota
	Notice
	Warning
	Error
)
