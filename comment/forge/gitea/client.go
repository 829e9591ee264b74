// Package gitea makes the few calls to Gitea or Forgejo that diffbot needs, through Gitea's own client.
//
// A [Client] reads the pull requests of one repository, and [Client.Thread] gives the comments of one.
package gitea

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/org/diffbot/comment/forge"
)

// APIPath ends the address of the API.
const APIPath = "/api/v1"

// A Client calls the API for one repository.
type Client struct {
	http        *http.Client
	server      string
	owner, name string
}

// New returns a client for owner/name.
func New(apiURL, token, repository string) (*Client, error) {
	owner, name, err := forge.SplitName(repository)
	if err != nil {
		return nil, err
	}
	endpoint, err := url.Parse(apiURL)
	if err != nil || endpoint.Host == "" {
		return nil, fmt.Errorf("the address of Gitea's API, %q, is not a URL", apiURL)
	}
	server := strings.TrimSuffix(strings.TrimRight(apiURL, "/"), APIPath)
	return &Client{forge.HTTPClient(nil, "Authorization", forge.Bearer(token), endpoint), server, owner, name}, nil
}

// call makes one request. The library holds the context in its client, so each request gets its own.
func call[T any](ctx context.Context, c *Client, request func(*sdk.Client) (T, *sdk.Response, error)) (T, error) {
	api, err := sdk.NewClient(c.server, sdk.SetContext(ctx), sdk.SetHTTPClient(c.http), sdk.SetUserAgent("diffbot"),
		sdk.SetGiteaVersion("")) // asks for no version, since every call here is an old one
	if err != nil {
		var none T
		return none, err
	}
	result, response, err := request(api)
	return result, classify(response, err)
}

// read makes a request that is safe to repeat.
func read[T any](ctx context.Context, c *Client, request func(*sdk.Client) (T, *sdk.Response, error)) (T, error) {
	return forge.Retry(ctx, func() (T, error) { return call(ctx, c, request) })
}

func classify(response *sdk.Response, err error) error {
	if err == nil {
		return nil
	}
	if response == nil {
		return forge.NewError("Gitea", nil, err.Error())
	}
	failed := forge.NewError("Gitea", response.Response, err.Error())
	switch {
	case failed.Cause != forge.Forbidden:
	case strings.Contains(failed.Message, "required scope"):
		failed.Cause = forge.NoPermission
	case strings.Contains(failed.Message, "locked"):
		failed.Cause = forge.Locked
	}
	return failed
}
