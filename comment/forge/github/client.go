// Package github makes the few calls to GitHub that diffbot needs, through go-github.
//
// A [Client] reads the pull requests of one repository, and [Client.Thread] gives the comments of one.
package github

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	gh "github.com/google/go-github/v60/github"

	"github.com/org/diffbot/comment/forge"
)

const publicHost = "api.github.com"

// A Client calls the API for one repository.
type Client struct {
	http          *http.Client
	rest, graphQL *url.URL
	owner, name   string
}

// New returns a client for owner/name. An empty apiURL is github.com, and an empty graphQLURL
// is the one that belongs to apiURL.
func New(apiURL, graphQLURL, token, repository string) (*Client, error) {
	owner, name, err := forge.SplitName(repository)
	if err != nil {
		return nil, err
	}
	apiURL = strings.TrimRight(cmp.Or(apiURL, "https://"+publicHost), "/")
	rest, err := url.Parse(apiURL + "/")
	if err != nil {
		return nil, fmt.Errorf("GitHub's API address: %w", err)
	}
	graphQL, err := url.Parse(cmp.Or(graphQLURL, strings.TrimSuffix(apiURL, "/v3")+"/graphql"))
	if err != nil {
		return nil, fmt.Errorf("GitHub's GraphQL address: %w", err)
	}
	return &Client{forge.HTTPClient(nil, "Authorization", forge.Bearer(token), rest, graphQL), rest, graphQL, owner, name}, nil
}

// api is new for each call. A go-github client remembers a rate limit and then makes up refusals
// of its own, without the headers that say how long to wait.
func (c *Client) api() *gh.Client {
	api := gh.NewClient(c.http)
	api.BaseURL = c.rest
	api.UserAgent = "diffbot"
	return api
}
