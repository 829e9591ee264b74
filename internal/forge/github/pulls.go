package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

// A PullRequest has the same form in the API and in an event.
type PullRequest struct {
	Number int    `json:"number"`
	Head   Branch `json:"head"`
	Base   Branch `json:"base"`
}

// A Branch is one side of a pull request.
type Branch struct {
	Ref  string     `json:"ref"`
	SHA  string     `json:"sha"`
	Repo Repository `json:"repo"`
}

// A Repository has no name if it is a fork that was deleted.
type Repository struct {
	FullName      string `json:"full_name"`
	DefaultBranch string `json:"default_branch"`
	URL           string `json:"url"`
}

// Name is owner/name, or empty. The pull requests of a workflow run have it only in the address.
func (r Repository) Name() string {
	_, name, _ := strings.Cut(r.URL, "/repos/")
	return cmp.Or(r.FullName, name)
}

// PullRequest returns a pull request as it is now.
func (c *Client) PullRequest(ctx context.Context, number int) (PullRequest, error) {
	pull, err := get[PullRequest](ctx, c, fmt.Sprintf("pulls/%d", number))
	pull.Number = number
	return pull, err
}

// PullRequestsFrom returns the open pull requests from one owner's branch.
func (c *Client) PullRequestsFrom(ctx context.Context, owner, branch string) ([]PullRequest, error) {
	return get[[]PullRequest](ctx, c, "pulls?"+url.Values{"state": {"open"}, "head": {owner + ":" + branch}, "per_page": {"100"}}.Encode())
}

func get[T any](ctx context.Context, c *Client, path string) (T, error) {
	return Retry(ctx, func() (T, error) {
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
