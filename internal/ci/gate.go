package ci

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/org/diffbot/comment/summary"
	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/plain"
)

// longestCause leaves the last line short enough for its advice to be seen.
const longestCause = 300

// A gate is whether a job passes with its report.
type gate struct {
	status int
	// accepted is set if the job passes only because of the label.
	accepted bool
	// lastLine says why the job fails and how to go on, or what was accepted. It is empty for a plain pass.
	lastLine string
}

func decide(ctx context.Context, provider Provider, event Event, report diff.Report, failOn summary.FailOn) gate {
	if report.Error != "" {
		return failedRun(report.Error)
	}
	status := summary.ExitStatus(report, failOn)
	if status == summary.ExitOK {
		return gate{}
	}
	found := whatFails(report, failOn, status)
	fails := "The job fails on " + found + ". "
	pullRequest := cmp.Or(event.PullRequest, event.Queued)
	if pullRequest == 0 {
		return gate{status: status, lastLine: fails + "To go on, mend what the report names. No label can accept a run without a pull request."}
	}
	accepted, err := Accepted(ctx, provider, pullRequest)
	if err != nil {
		advice := fmt.Sprintf("The labels cannot be read (%s), so %s does not count. "+
			"To go on, mend what the report names, or run the job again with a token that can read them.", oneLine(err.Error()), acceptLabel)
		return gate{status: status, lastLine: fails + advice}
	}
	if accepted {
		return gate{accepted: true, lastLine: fmt.Sprintf("The job passes because the label %s accepts %s.", acceptLabel, found)}
	}
	advice := fmt.Sprintf("To go on, mend what the report names, or add the label %s and run the job again.", acceptLabel)
	if report.Outcome == diff.OutcomeUnchecked {
		advice += " After an outage, running it again is enough."
	}
	return gate{status: status, lastLine: fails + advice}
}

// failedRun is the gate of a job that has no report to accept, or could not publish it.
func failedRun(cause string) gate {
	const format = "The job fails because the run failed: %s. To go on, mend that and run the job again. No label accepts a failed run."
	return gate{status: summary.ExitFailed, lastLine: fmt.Sprintf(format, oneLine(cause))}
}

func whatFails(report diff.Report, failOn summary.FailOn, status int) string {
	// Errors and rejections fail a job whatever fail-on says.
	if first := Findings(report, 2); status == summary.ExitFailed && len(first) > 0 {
		cause := oneLine(first[0].Title + ": " + first[0].Message)
		if len(first) > 1 {
			return "several errors (the first: " + cause + ")"
		}
		return "an error (" + cause + ")"
	}
	return "what fail-on names (" + strings.Join(failOn.Matches(report), ", ") + ")"
}

func oneLine(text string) string {
	return strings.TrimRight(plain.Clip(strings.Join(strings.Fields(text), " "), longestCause), ".:")
}

// forgeContext bounds the calls to a forge. A run that ran out of time must still say so, but a cancelled one calls nothing.
func forgeContext(ctx context.Context) (context.Context, context.CancelFunc) {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		ctx = context.WithoutCancel(ctx)
	}
	return context.WithTimeout(ctx, forgeTimeout)
}
