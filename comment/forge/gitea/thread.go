package gitea

import (
	"context"
	"errors"
	"slices"
	"strings"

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

// PullRequest returns a pull request as it is now.
func (c *Client) PullRequest(ctx context.Context, number int) (forge.PullRequest, error) {
	pull, err := read(ctx, c, func(api *sdk.Client) (*sdk.PullRequest, *sdk.Response, error) {
		return api.GetPullRequest(c.owner, c.name, int64(number))
	})
	if err != nil {
		return forge.PullRequest{}, err
	}
	return forge.PullRequest{Number: number, Head: branch(pull.Head), Base: branch(pull.Base)}, nil
}

// PullRequestsFrom returns the open pull requests from one owner's branch, among those updated last.
func (c *Client) PullRequestsFrom(ctx context.Context, owner, ref string) ([]forge.PullRequest, error) {
	options := sdk.ListPullRequestsOptions{ListOptions: sdk.ListOptions{PageSize: 50}, State: sdk.StateOpen, Sort: "recentupdate"}
	recent, err := read(ctx, c, func(api *sdk.Client) ([]*sdk.PullRequest, *sdk.Response, error) {
		return api.ListRepoPullRequests(c.owner, c.name, options)
	})
	var pulls []forge.PullRequest
	for _, pull := range recent {
		if head := branch(pull.Head); head.Ref == ref && strings.HasPrefix(head.Repo.FullName, owner+"/") {
			pulls = append(pulls, forge.PullRequest{Number: int(pull.Index), Head: head, Base: branch(pull.Base)})
		}
	}
	return pulls, err
}

func branch(info *sdk.PRBranchInfo) forge.Branch {
	if info == nil {
		return forge.Branch{}
	}
	b := forge.Branch{Ref: info.Ref, SHA: info.Sha}
	if info.Repository != nil {
		b.Repo = forge.Repository{FullName: info.Repository.FullName, DefaultBranch: info.Repository.DefaultBranch}
	}
	return b
}
