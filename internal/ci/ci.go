// Package ci runs diffbot as a job of a CI system.
//
// [Run] asks a [Provider] what the job is about and which two commits that means, has a [Runner]
// compare them, and publishes the report: in the log, in what else the provider has, and as the
// pull request's comment. Package actions is the provider for GitHub, Gitea and Forgejo Actions, and
// package gitlabci the one for GitLab.
package ci

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/org/diffbot/comment"
	"github.com/org/diffbot/comment/summary"
	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/finding"
)

// Settings say how a report is published.
type Settings struct {
	FailOn    summary.FailOn
	CommentID string
	// DryRun prints the comment and does not post it.
	DryRun bool
	// Labels keeps a label with the outcome on the pull request.
	Labels bool
	// Output is the format of the report in the log.
	Output string
	// ReportDir, if set, is the folder for the files that later jobs read.
	ReportDir string
	// DiffArgs make "diffbot diff" give the same report, apart from the commits.
	DiffArgs []string
	// Err holds the mistakes in the user's settings. They are published in place of a comparison.
	Err error
}

// A Request is what to compare.
type Request struct {
	Commits
	// Fork and Aliases are as in [Event].
	Fork    bool
	Aliases []string
}

// A Runner makes the report. If it fails, it still returns as much of one as it has.
type Runner func(context.Context, Request) (diff.Report, error)

// Run runs the job and returns its exit status. Whatever fails is published as the report's
// error, so that an earlier comment does not go on standing for the new commit.
func Run(ctx context.Context, provider Provider, settings Settings, run Runner) int {
	var report diff.Report
	event, err := provider.Event(ctx)
	err = errors.Join(settings.Err, err)
	if err == nil {
		report, err = compare(ctx, provider, event, run)
	}
	if err != nil && report.Error == "" {
		report.Error = err.Error()
	}
	report.SchemaVersion = diff.SchemaVersion
	report.PullRequest = event.PullRequest
	if report.Targets == nil {
		report.Targets = []diff.Target{}
	}
	report = report.WithOutcomes()

	gate := decide(ctx, provider, event, report, settings.FailOn)
	draft := comment.Draft{
		Report: report, ID: settings.CommentID, Links: provider.Links(), Command: localCommand(report, settings.DiffArgs),
		Accepted: gate.accepted, PageURL: provider.PageURL(settings.ReportDir),
	}
	if err := publish(ctx, provider, event, draft, settings); err != nil {
		gate = failedRun(err.Error())
	}
	switch {
	case gate.status != summary.ExitOK:
		provider.Log(Error, gate.lastLine)
	case gate.accepted:
		provider.Log(Notice, gate.lastLine)
	}
	return gate.status
}

func compare(ctx context.Context, provider Provider, event Event, run Runner) (diff.Report, error) {
	commits, err := provider.Commits(ctx, event)
	if errors.Is(err, errNoBase) {
		provider.Log(Notice, finding.NoBase.Wording)
		report := diff.Report{Head: event.Head}
		report.Warn(finding.NoBase.Code, finding.NoBase.Wording)
		return report, nil
	}
	if err != nil {
		return diff.Report{}, fmt.Errorf("cannot tell which commits to compare: %w", err)
	}
	report, err := run(ctx, Request{Commits: commits, Fork: event.Fork, Aliases: event.Aliases})
	report.Base = cmp.Or(report.Base, commits.Base)
	report.Head = cmp.Or(report.Head, commits.Head)
	return report, err
}
