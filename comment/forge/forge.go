// Package forge reads and writes the comments and labels of a pull request, on GitHub, GitLab or Gitea.
//
// A [Thread] is the comments of one pull request, and each subpackage has one. A call that fails gives
// an [Error], whose [Cause] says what to do next. The thread retries all but the writing of a comment.
// That is for the caller to [Retry], after a look at whether the last one landed.
package forge

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/org/diffbot/comment/markdown"
)

// A Thread is the comments and labels of one pull request, as one token sees them.
type Thread interface {
	// Dialect is the forge's Markdown, with the size of its longest comment.
	Dialect() markdown.Dialect
	// Head returns the commit that the pull request is at now.
	Head(ctx context.Context) (string, error)
	// Find returns the oldest comment that the token's user wrote and whose body matches, or nil.
	Find(ctx context.Context, matches func(body string) bool) (*Comment, error)
	// Create tries once to add a comment, and returns its address.
	Create(ctx context.Context, body string) (string, error)
	// Edit tries once to replace a comment's text, and returns its address.
	Edit(ctx context.Context, id int64, body string) (string, error)

	// Labels returns the names of the labels that the pull request has now.
	Labels(ctx context.Context) ([]string, error)
	// AddLabel adds a label, and creates it if the repository has none of that name.
	AddLabel(ctx context.Context, name string) error
	// RemoveLabel takes a label off the pull request, if it is there.
	RemoveLabel(ctx context.Context, name string) error
}

// A Comment is a comment on a pull request.
type Comment struct {
	ID        int64
	Body, URL string
}

// A PullRequest has the form that GitHub and Gitea give it, in their APIs and in events.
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

// SplitName returns the two parts of owner/name.
func SplitName(repository string) (owner, name string, err error) {
	owner, name, _ = strings.Cut(repository, "/")
	if owner == "" || name == "" {
		return "", "", fmt.Errorf("the repository %q is not of the form owner/name", repository)
	}
	return owner, name, nil
}
