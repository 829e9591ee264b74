// Package github makes the few calls that diffbot needs, through go-github.
//
// A [Client] reads pull requests, finds the token's own comment, and writes comments. Reads are
// retried. Writes are not, because only the caller can look whether one landed: it wraps the look
// and the write in [Retry]. [Refused] tells a refusal from a rate limit with the same status.
package github

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	gh "github.com/google/go-github/v60/github"
)

const requestTimeout = 30 * time.Second

// A Client calls the API for one repository.
type Client struct {
	http          *http.Client
	rest, graphQL *url.URL
	owner, name   string
}

// New returns a client for owner/name. An empty apiURL is github.com, and an empty graphQLURL
// is the one that belongs to apiURL.
func New(apiURL, graphQLURL, token, repository string) (*Client, error) {
	owner, name, _ := strings.Cut(repository, "/")
	if owner == "" || name == "" {
		return nil, fmt.Errorf("the repository %q is not of the form owner/name", repository)
	}
	apiURL = strings.TrimRight(cmp.Or(apiURL, "https://api.github.com"), "/")
	rest, err := url.Parse(apiURL + "/")
	if err != nil {
		return nil, fmt.Errorf("GitHub's API address: %w", err)
	}
	graphQL, err := url.Parse(cmp.Or(graphQLURL, strings.TrimSuffix(apiURL, "/v3")+"/graphql"))
	if err != nil {
		return nil, fmt.Errorf("GitHub's GraphQL address: %w", err)
	}
	transport := authorizer{token, [2]*url.URL{rest, graphQL}, &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: requestTimeout}}
	return &Client{&http.Client{Transport: transport, Timeout: requestTimeout}, rest, graphQL, owner, name}, nil
}

// api is new for each call. A go-github client remembers a rate limit and then makes up refusals
// of its own, without the headers that say how long to wait.
func (c *Client) api() *gh.Client {
	api := gh.NewClient(c.http)
	api.BaseURL, api.UserAgent = c.rest, "diffbot"
	return api
}

// authorizer gives the token only to GitHub. go-github's own would send it along any redirect.
type authorizer struct {
	token     string
	endpoints [2]*url.URL
	next      http.RoundTripper
}

func (a authorizer) RoundTrip(request *http.Request) (*http.Response, error) {
	for _, endpoint := range a.endpoints {
		if a.token != "" && request.URL.Scheme == endpoint.Scheme && request.URL.Host == endpoint.Host {
			request = request.Clone(request.Context())
			request.Header.Set("Authorization", "Bearer "+a.token)
			break
		}
	}
	return a.next.RoundTrip(request)
}
