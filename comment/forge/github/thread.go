package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	gh "github.com/google/go-github/v60/github"

	"github.com/org/diffbot/comment/forge"
	"github.com/org/diffbot/comment/markdown"
)

type thread struct {
	*Client
	number int
}

// Thread returns the comments of a pull request.
func (c *Client) Thread(number int) forge.Thread { return thread{c, number} }

func (t thread) Dialect() markdown.Dialect {
	if t.rest.Host == publicHost {
		return markdown.GitHub
	}
	return markdown.GitHubEnterprise
}

func (t thread) Head(ctx context.Context) (string, error) {
	pull, err := t.PullRequest(ctx, t.number)
	return pull.Head.SHA, err
}

func (t thread) Find(ctx context.Context, matches func(body string) bool) (*forge.Comment, error) {
	var self *identity
	for page := 1; page != 0; {
		comments, next, err := t.page(ctx, page)
		if err != nil {
			return nil, err
		}
		for _, comment := range comments {
			if !matches(comment.GetBody()) {
				continue
			}
			if self == nil {
				self = t.identify(ctx)
			}
			own, err := self.wrote(comment)
			if err != nil {
				return nil, err
			}
			if own {
				return &forge.Comment{ID: comment.GetID(), Body: comment.GetBody(), URL: comment.GetHTMLURL()}, nil
			}
		}
		page = next
	}
	return nil, nil
}

func (t thread) page(ctx context.Context, page int) (comments []*gh.IssueComment, next int, err error) {
	options := &gh.IssueListCommentsOptions{ListOptions: gh.ListOptions{Page: page, PerPage: 100}}
	comments, err = forge.Retry(ctx, func() ([]*gh.IssueComment, error) {
		comments, response, err := t.api().Issues.ListComments(ctx, t.owner, t.name, t.number, options)
		if err == nil {
			next = response.NextPage
		}
		return comments, classify(response, err)
	})
	return comments, next, err
}

func (t thread) Create(ctx context.Context, body string) (string, error) {
	comment, response, err := t.api().Issues.CreateComment(ctx, t.owner, t.name, t.number, &gh.IssueComment{Body: &body})
	return comment.GetHTMLURL(), classify(response, err)
}

func (t thread) Edit(ctx context.Context, id int64, body string) (string, error) {
	comment, response, err := t.api().Issues.EditComment(ctx, t.owner, t.name, id, &gh.IssueComment{Body: &body})
	return comment.GetHTMLURL(), classify(response, err)
}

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
