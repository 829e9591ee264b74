package github

import (
	"context"

	gh "github.com/google/go-github/v60/github"
)

// A Comment is a comment on a pull request.
type Comment struct {
	ID        int64
	Body, URL string
}

// OwnComment returns the oldest comment that the token's user wrote and whose body matches, or nil.
func (c *Client) OwnComment(ctx context.Context, pullRequest int, matches func(body string) bool) (*Comment, error) {
	var self *identity
	for page := 1; page != 0; {
		options := &gh.IssueListCommentsOptions{ListOptions: gh.ListOptions{Page: page, PerPage: 100}}
		comments, err := Retry(ctx, func() ([]*gh.IssueComment, error) {
			comments, response, err := c.api().Issues.ListComments(ctx, c.owner, c.name, pullRequest, options)
			if err == nil {
				page = response.NextPage
			}
			return comments, classify(response, err)
		})
		if err != nil {
			return nil, err
		}
		for _, comment := range comments {
			if !matches(comment.GetBody()) {
				continue
			}
			if self == nil {
				self = c.identify(ctx)
			}
			own, err := self.wrote(comment)
			if err != nil {
				return nil, err
			}
			if own {
				return &Comment{comment.GetID(), comment.GetBody(), comment.GetHTMLURL()}, nil
			}
		}
	}
	return nil, nil
}

// CreateComment tries once to add a comment, and returns its address.
func (c *Client) CreateComment(ctx context.Context, pullRequest int, body string) (string, error) {
	comment, response, err := c.api().Issues.CreateComment(ctx, c.owner, c.name, pullRequest, &gh.IssueComment{Body: &body})
	return comment.GetHTMLURL(), classify(response, err)
}

// EditComment tries once to replace a comment's text, and returns its address.
func (c *Client) EditComment(ctx context.Context, id int64, body string) (string, error) {
	comment, response, err := c.api().Issues.EditComment(ctx, c.owner, c.name, id, &gh.IssueComment{Body: &body})
	return comment.GetHTMLURL(), classify(response, err)
}
