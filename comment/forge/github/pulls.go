package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/org/diffbot/comment/forge"
)

// PullRequest returns a pull request as it is now.
func (c *Client) PullRequest(ctx context.Context, number int) (forge.PullRequest, error) {
	pull, err := get[forge.PullRequest](ctx, c, fmt.Sprintf("pulls/%d", number))
	pull.Number = number
	return pull, err
}

// PullRequestsFrom returns the open pull requests from one owner's branch.
func (c *Client) PullRequestsFrom(ctx context.Context, owner, branch string) ([]forge.PullRequest, error) {
	query := url.Values{"state": {"open"}, "head": {owner + ":" + branch}, "per_page": {"100"}}
	return get[[]forge.PullRequest](ctx, c, "pulls?"+query.Encode())
}

func get[T any](ctx context.Context, c *Client, path string) (T, error) {
	return forge.Retry(ctx, func() (T, error) {
		var value T
		api := c.api()
		request, err := api.NewRequest(http.MethodGet, fmt.Sprintf("repos/%s/%s/%s", c.owner, c.name, path), nil)
		if err != nil {
			return value, err
		}
		response, err := api.Do(ctx, request, &value)
		return value, classify(response, err)
	})
}
