package gitea

import (
	"context"
	"errors"
	"slices"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/org/diffbot/comment/forge"
	"github.com/org/diffbot/comment/markdown"
)

// actionsUser is the ID of the user that a job's own token acts as.
const actionsUser = -2

// errUnknownUser stops a run that would otherwise add a comment on every push, or edit someone else's.
var errUnknownUser = errors.New("the token needs the scope read:user, to tell its own comment from those of others")

type thread struct {
	*Client
	number int
}

// Thread returns the comments of a pull request.
func (c *Client) Thread(number int) forge.Thread { return thread{c, number} }

func (t thread) Dialect() markdown.Dialect { return markdown.Gitea }

func (t thread) Head(ctx context.Context) (string, error) {
	pull, err := t.PullRequest(ctx, t.number)
	return pull.Head.SHA, err
}

func (t thread) Find(ctx context.Context, matches func(body string) bool) (*forge.Comment, error) {
	// This list has no pages: each holds every comment.
	comments, err := read(ctx, t.Client, func(api *sdk.Client) ([]*sdk.Comment, *sdk.Response, error) {
		return api.ListIssueComments(t.owner, t.name, int64(t.number), sdk.ListIssueCommentOptions{ListOptions: sdk.ListOptions{Page: -1}})
	})
	if err != nil {
		return nil, err
	}
	comments = slices.DeleteFunc(comments, func(comment *sdk.Comment) bool { return comment.Poster == nil || !matches(comment.Body) })
	if len(comments) == 0 {
		return nil, nil
	}
	self, err := t.userID(ctx)
	if err != nil {
		return nil, err
	}
	for _, comment := range comments {
		if comment.Poster.ID == self {
			return &forge.Comment{ID: comment.ID, Body: comment.Body, URL: comment.HTMLURL}, nil
		}
	}
	return nil, nil
}

// userID returns who the token acts as. Only a personal token has scopes, so another refusal means the job's own.
func (c *Client) userID(ctx context.Context) (int64, error) {
	user, err := read(ctx, c, (*sdk.Client).GetMyUserInfo)
	switch {
	case err == nil:
		return user.ID, nil
	case forge.CauseOf(err) == forge.NoPermission:
		return 0, errUnknownUser
	case errors.Is(err, forge.ErrGaveUp):
		return 0, err
	}
	return actionsUser, nil
}

func (t thread) Create(ctx context.Context, body string) (string, error) {
	return address(call(ctx, t.Client, func(api *sdk.Client) (*sdk.Comment, *sdk.Response, error) {
		return api.CreateIssueComment(t.owner, t.name, int64(t.number), sdk.CreateIssueCommentOption{Body: body})
	}))
}

func (t thread) Edit(ctx context.Context, id int64, body string) (string, error) {
	return address(call(ctx, t.Client, func(api *sdk.Client) (*sdk.Comment, *sdk.Response, error) {
		return api.EditIssueComment(t.owner, t.name, id, sdk.EditIssueCommentOption{Body: body})
	}))
}

func address(comment *sdk.Comment, err error) (string, error) {
	if err != nil {
		return "", err
	}
	return comment.HTMLURL, nil
}
