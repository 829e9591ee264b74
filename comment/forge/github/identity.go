package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	gh "github.com/google/go-github/v60/github"

	"github.com/org/diffbot/comment/forge"
)

const (
	botSuffix   = "[bot]"
	workflowBot = "github-actions" + botSuffix
)

// An identity is who the token acts as.
type identity struct {
	login string
	// outage is set when login is a guess, because GitHub kept failing.
	outage error
}

// identify needs two calls: GET /user refuses an app's token, and GraphQL may name an app
// without the suffix that tells it from a person of the same name.
func (c *Client) identify(ctx context.Context) *identity {
	viewer, viewerErr := forge.RetryBriefly(ctx, func() (string, error) { return c.viewer(ctx) })
	if strings.HasSuffix(viewer, botSuffix) {
		return &identity{login: viewer}
	}
	user, userErr := forge.RetryBriefly(ctx, func() (*gh.User, error) {
		user, response, err := c.api().Users.Get(ctx, "")
		return user, classify(response, err)
	})
	switch {
	case user.GetLogin() != "":
		return &identity{login: user.GetLogin()}
	case viewer != "" && (forge.Denied(userErr) || viewer+botSuffix == workflowBot):
		return &identity{login: viewer + botSuffix}
	case viewer != "":
		return &identity{login: viewer}
	case errors.Is(viewerErr, forge.ErrGaveUp):
		return &identity{workflowBot, viewerErr}
	}
	return &identity{login: workflowBot}
}

func (c *Client) viewer(ctx context.Context) (string, error) {
	api := c.api()
	request, err := api.NewRequest(http.MethodPost, c.graphQL.String(), map[string]string{"query": "query { viewer { login } }"})
	if err != nil {
		return "", err
	}
	var reply struct {
		Data struct{ Viewer struct{ Login string } }
	}
	response, err := api.Do(ctx, request, &reply)
	return reply.Data.Viewer.Login, classify(response, err)
}

// wrote fails where a wrong guess would lead to a second comment.
func (i *identity) wrote(comment *gh.IssueComment) (bool, error) {
	author := comment.GetUser().GetLogin()
	if strings.EqualFold(author, i.login) {
		return true, nil
	}
	if i.outage != nil && strings.HasSuffix(author, botSuffix) {
		return false, fmt.Errorf("cannot tell whether the comment by %s is ours: %w", author, i.outage)
	}
	return false, nil
}
