package comment

import (
	"context"
	"errors"

	"github.com/org/diffbot/comment/forge"
	"github.com/org/diffbot/comment/markdown"
	"github.com/org/diffbot/comment/summary"
)

// ErrSuperseded means that the pull request has moved on from the commit of the report.
var ErrSuperseded = errors.New("the pull request has a newer commit")

// safeLimit is the size that every forge is known to take.
const safeLimit = 65536

// Post creates or edits the thread's comment, and returns its address. A report with nothing to
// tell only updates an earlier comment: without one, the address is empty. If head is set, the pull
// request must still be at that commit. Post never posts twice.
func (d Draft) Post(ctx context.Context, thread forge.Thread, head string) (string, error) {
	options := d.options()
	options.Dialect = thread.Dialect()
	for {
		body := markdown.Comment(d.Report, options)
		// Each try looks for the comment anew, because a write that failed may have landed.
		url, err := forge.Retry(ctx, func() (string, error) { return d.put(ctx, thread, head, body) })
		isSmallest := len(body) <= markdown.SmallestLimit || options.Limit == markdown.SmallestLimit
		if forge.CauseOf(err) != forge.TooLong || isSmallest {
			return url, err
		}
		options.Limit = nextLimit(len(body))
	}
}

// nextLimit returns the size to try after one that was refused.
func nextLimit(refused int) int {
	if refused > safeLimit {
		return safeLimit
	}
	return max(markdown.SmallestLimit, refused*2/3)
}

func (d Draft) put(ctx context.Context, thread forge.Thread, head, body string) (string, error) {
	editOnly := !summary.Changed(d.Report)
	earlier, err := thread.Find(ctx, func(stored string) bool { return markdown.HasMarker(stored, d.ID) })
	switch {
	case err != nil:
		return "", err
	case earlier == nil && editOnly:
		return "", nil
	case earlier != nil && markdown.Same(earlier.Body, body):
		return earlier.URL, nil
	case superseded(ctx, thread, head):
		return "", ErrSuperseded
	case earlier == nil:
		return thread.Create(ctx, body)
	}
	url, err := thread.Edit(ctx, earlier.ID, body)
	if forge.CauseOf(err) == forge.NotFound && !editOnly { // someone deleted it just now
		return thread.Create(ctx, body)
	}
	return url, err
}

// superseded is asked last before a write, to leave a newer run the least time to come between.
// If the forge cannot tell, a comment that may be stale is better than none: it names its commits.
func superseded(ctx context.Context, thread forge.Thread, head string) bool {
	if head == "" {
		return false
	}
	current, err := thread.Head(ctx)
	return err == nil && current != "" && current != head
}
