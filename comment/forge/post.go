package forge

import (
	"context"
	"errors"

	"github.com/org/diffbot/comment/markdown"
	"github.com/org/diffbot/comment/summary"
	"github.com/org/diffbot/diff"
)

// ErrSuperseded means that the pull request has moved on from the commit of the report.
var ErrSuperseded = errors.New("the pull request has a newer commit")

// safeLimit is the size that every forge is known to take.
const safeLimit = 65536

// A draft is a comment that is ready to be written.
type draft struct {
	id, body string
	// head, if set, is the commit that the pull request must still be at.
	head string
	// editOnly is set if the report is worth no new comment.
	editOnly bool
}

// Post creates or edits the thread's comment, and returns its address. A report with nothing to
// tell only updates an earlier comment: without one, the address is empty. If head is set, the pull
// request must still be at that commit. Post never posts twice.
func Post(ctx context.Context, thread Thread, head string, report diff.Report, options markdown.Options) (string, error) {
	options.Dialect = thread.Dialect()
	for {
		d := draft{id: options.ID, body: markdown.Comment(report, options), head: head, editOnly: !summary.WorthPosting(report)}
		// Each try looks for the comment anew, because a write that failed may have landed.
		url, err := Retry(ctx, func() (string, error) { return put(ctx, thread, d) })
		if CauseOf(err) != TooLong || len(d.body) <= markdown.SmallestLimit || options.Limit == markdown.SmallestLimit {
			return url, err
		}
		options.Limit = nextLimit(len(d.body))
	}
}

// nextLimit returns the size to try after one that was refused.
func nextLimit(refused int) int {
	if refused > safeLimit {
		return safeLimit
	}
	return max(markdown.SmallestLimit, refused*2/3)
}

func put(ctx context.Context, thread Thread, d draft) (string, error) {
	earlier, err := thread.Find(ctx, func(body string) bool { return markdown.HasMarker(body, d.id) })
	switch {
	case err != nil:
		return "", err
	case earlier == nil && d.editOnly:
		return "", nil
	case earlier != nil && markdown.Same(earlier.Body, d.body):
		return earlier.URL, nil
	case superseded(ctx, thread, d.head):
		return "", ErrSuperseded
	case earlier == nil:
		return thread.Create(ctx, d.body)
	}
	url, err := thread.Edit(ctx, earlier.ID, d.body)
	if CauseOf(err) == NotFound && !d.editOnly { // someone deleted it just now
		return thread.Create(ctx, d.body)
	}
	return url, err
}

// superseded is asked last before a write, to leave a newer run the least time to come between.
// If the forge cannot tell, a comment that may be stale is better than none: it names its commits.
func superseded(ctx context.Context, thread Thread, head string) bool {
	if head == "" {
		return false
	}
	current, err := thread.Head(ctx)
	return err == nil && current != "" && current != head
}
